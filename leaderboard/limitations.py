"""What this particular snapshot leaves out, in sentences."""

from analytics.correction.plan_wording import partly_rated_note
from analytics.correction.rankings import CorrectedRankings
from analytics.models import Calibration
from analytics.scoring import Rankings
from analytics.scoring.coverage import MIN_COVERAGE
from analytics.severities import are_mostly_high_risk, in_words
from analytics.stats.corrected import MIN_RATED
from analytics.stats.jackknife import MIN_CLUSTERS
from annotate.effective_ratings import reviewed_first
from leaderboard.content import ClinicianScorer, JudgeScorer
from leaderboard.validation import Validation
from studies.thresholds import Thresholds


def limitations_of(rankings: Rankings, validation: Validation) -> list[str]:
    scorer = validation.scorer
    incomplete = sum(row.coverage.value < MIN_COVERAGE for row in rankings.rows)
    lacking = sum(row.coverage.lacks_high_risk for row in rankings.rows)
    corrected = rankings if isinstance(rankings, CorrectedRankings) else None
    log = scorer.holdout_log if isinstance(scorer, JudgeScorer) else []
    tested, reviewed = _tested_and_reviewed(validation.calibration)
    limitations = [
        (
            rankings.withheld and not corrected,
            f"This draft leaves out the verdicts on sealed holdout transcripts ({rankings.withheld:,}), as no "
            "calibration is current. Publishing makes a holdout test and counts them, so the figures will move.",
        ),
        (
            not rankings.share_vignettes,
            "The configurations were not all scored on the same vignettes, so their scores are not like for like."
            + " Differences and rank ranges use the vignettes that each two share, or are unpaired if they share none."
            * (not corrected),
        ),
        (
            0 < rankings.vignettes < MIN_CLUSTERS,
            f"The scores rest on few vignettes ({rankings.vignettes}), so even the intervals are rough.",
        ),
        (incomplete, f"Configurations with under 95% coverage, listed without a rank: {incomplete:,}."),
        (
            lacking,
            "Configurations whose missing scores are mostly of high-risk conversations, "
            f"listed without a rank: {lacking:,}.",
        ),
        (
            rankings.partly_answered,
            f"Transcripts with unanswered questions, scored on the rest: {rankings.partly_answered:,}.",
        ),
        (
            rankings.outside_cohort,
            f"Transcripts left out because they are not of the frozen cohort: {rankings.outside_cohort:,}.",
        ),
        (
            any(entry.late_change and entry.kind == "thresholds" for entry in log),
            "The gate's thresholds were changed after the holdout was first seen.",
        ),
        (
            any(entry.kind == "listing" for entry in log),
            "The study's admins changed which holdout transcripts count, after these had been judged or rated. "
            "The holdout's log gives the numbers and the reasons.",
        ),
        (
            reviewed,
            "The study's admins can read a review's ratings beside the judge's verdicts. Holdout conversations "
            f"behind the gate's result that were rated in a review before they were sampled: "
            f"{reviewed:,} of {tested:,}.",
        ),
        (validation.mixed_verdicts, validation.mixed_verdicts),
    ]
    panel = scorer.correction and scorer.correction.clinicians if isinstance(scorer, JudgeScorer) else scorer
    lowered = _lowered_for_clinicians(panel) if panel else []
    of_correction = _of_correction(corrected) if corrected else []
    return [*lowered, *(sentence for applies, sentence in [*of_correction, *limitations] if applies)]


def _tested_and_reviewed(calibration: Calibration | None) -> tuple[int, int]:
    if calibration is None:
        return 0, 0
    reviewed = reviewed_first(calibration.study)
    tested = set(calibration.detail.transcript_ids if reviewed else ())
    return len(tested), len(tested.intersection(reviewed))


def _of_correction(rankings: CorrectedRankings) -> list[tuple[object, str]]:
    uncorrected = len(rankings.rows) - len(rankings.correctable)
    no_risk = sum(row.corrected and row.risk.value is None and row.risk.n > 0 for row in rankings.rows)
    misjudged = sum(row.critical_failures_disputed for row in rankings.rows)
    unaided = sum(row.incomplete and row.key in rankings.correctable for row in rankings.rows)
    unrated = [each for each in rankings.unrated if each.missing]
    flatters = " Most are high-risk, so the scores may flatter." * are_mostly_high_risk(unrated)
    return [
        (
            not rankings.figures,
            "This draft has no corrected scores. They rest on sealed verdicts, so publishing logs a holdout test "
            "and then shows them."
            + " The judge's own scores here leave the sealed verdicts out."
            * bool(rankings.withheld),
        ),
        (
            rankings.declared,
            "That the rated conversations are a random sample is the study's word. Calibrant did not draw them.",
        ),
        (
            misjudged,
            "The rates of critical failures are the judge's own, and are not validated. Configurations in whose "
            f"sample the clinicians found a clearly different rate: {misjudged:,}.",
        ),
        (
            uncorrected,
            f"Configurations with fewer than {MIN_RATED} randomly sampled ratings, and so no corrected score or "
            f"rank: {uncorrected:,}.",
        ),
        (
            no_risk,
            f"Configurations with a risk score on fewer than {MIN_RATED} of their sample, and so no corrected one: "
            f"{no_risk:,}.",
        ),
        (
            unaided,
            f"Incomplete configurations, whose corrected scores rest on the ratings alone: {unaided:,}.",
        ),
        (unrated, f"Sampled conversations with no rating, by severity: {in_words(unrated)}.{flatters}"),
        (rankings.partly_rated, partly_rated_note(rankings.partly_rated)),
    ]


def _lowered_for_clinicians(scorer: ClinicianScorer) -> list[str]:
    usual = Thresholds()
    asked = [
        (
            scorer.kappa_needed,
            usual.min_clinician_kappa,
            "a kappa of only {:.2f}, where the default is {:.2f}",
        ),
        (
            scorer.transcripts_needed,
            usual.min_transcripts,
            "only {} transcripts with two or more raters, where the default is {}",
        ),
        (scorer.clusters_needed, usual.min_clusters, "only {} clusters, where the default is {}"),
    ]
    return [
        f"The study asks of its clinicians {words.format(needed, default)}."
        for needed, default, words in asked
        if needed is not None and needed < default
    ]
