"""What this particular snapshot leaves out, in sentences."""

from analytics.scoring import Rankings
from analytics.scoring.coverage import MIN_COVERAGE
from analytics.stats.jackknife import MIN_CLUSTERS
from leaderboard.content import ClinicianScorer, JudgeScorer
from leaderboard.validation import Validation
from studies.thresholds import Thresholds


def limitations_of(rankings: Rankings, validation: Validation) -> list[str]:
    scorer = validation.scorer
    incomplete = sum(row.coverage.value < MIN_COVERAGE for row in rankings.rows)
    lacking = sum(row.coverage.lacks_high_risk for row in rankings.rows)
    limitations = [
        (
            rankings.withheld,
            f"This draft leaves out the verdicts on sealed holdout transcripts ({rankings.withheld:,}), as no "
            "calibration is current. Publishing makes a holdout test and counts them, so the figures will move.",
        ),
        (
            not rankings.share_vignettes,
            "The configurations were not all scored on the same vignettes, so their scores are not like for like. "
            "Differences and rank ranges use the vignettes that each two share, or are unpaired if they share none.",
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
            isinstance(scorer, JudgeScorer) and any(entry.late_change for entry in scorer.holdout_log),
            "The gate's thresholds were changed after the holdout was first seen.",
        ),
        (validation.mixed_verdicts, validation.mixed_verdicts),
    ]
    lowered = _lowered_for_clinicians(scorer) if isinstance(scorer, ClinicianScorer) else []
    return [*lowered, *(sentence for applies, sentence in limitations if applies)]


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
