"""Why corrected scores may be trusted, or the objections to them. They need no pass of the gate."""

from django.utils.text import get_text_list

from analytics.calibration import current_calibration
from analytics.charts.labels import one_line
from analytics.correction.plan_wording import partly_rated_note
from analytics.correction.random_sample import MIN_RATED_SHARE
from analytics.correction.rankings import CorrectedRankings
from analytics.scoring.answers import SCORES
from analytics.stats.corrected import MIN_RATED
from judges.models import Judge
from leaderboard.content import ClinicianScorer, JudgeScorer, PublishedCorrection, Slopes
from leaderboard.validation import Validation, clinician_validation, judge_validation
from studies.accounts.models import User
from studies.advice import Advice
from studies.models import Study

_MOST_NAMED = 5


def nothing_to_correct(rankings: CorrectedRankings) -> str | None:
    """Not even a provisional snapshot can go out then."""
    if rankings.correctable:
        return None
    most = max(row.rated or 0 for row in rankings.rows)
    few = f"A corrected score needs {MIN_RATED} rated vignettes of one configuration's random sample"
    partly = f" {partly_rated_note(rankings.partly_rated)}" * bool(rankings.partly_rated)
    if rankings.declared:
        aside = int(rankings.random_sample.set_aside.sum())
        fitted = f" Set aside, because the judge was fitted or tuned on some: {aside:,}." * bool(aside)
        return f"{few}, and the most that any has among the imported ratings is {most}.{partly}{fitted}"
    if rankings.random_sample.draws:
        return Advice(
            f"{few}, and the most that any has is {most}.{partly}",
            "The page Corrected scores shows what is left to draw and rate.",
            command="`calibrant sample plan` shows what is left to draw and rate.",
        )
    return Advice(
        "No random sample has been drawn, and other ratings cannot correct a score.",
        "Draw one under Corrected scores or, if the imported ratings are a random sample, declare that.",
        command="Draw one with `calibrant sample draw` or, if the imported ratings are one, add --random-sample.",
    )


def corrected_validation(
    study: Study, judge: Judge, rankings: CorrectedRankings, partner: User | None
) -> Validation:
    """The objections rest on no verdict, so a refusal or a draft gives nothing of the holdout away.

    The gate's objections and drift do not apply: the correction holds whatever the judge's verdicts are.
    """
    judged, panel = judge_validation(study, judge, None, partner), clinician_validation(study)
    assert isinstance(judged.scorer, JudgeScorer) and isinstance(panel.scorer, ClinicianScorer)
    sample, figures, gate = rankings.random_sample, rankings.figures, current_calibration(study, judge)
    correction = PublishedCorrection(
        sample="declared" if rankings.declared else "drawn",
        draws=sample.draws,
        sampled=sum(row.sampled or 0 for row in rankings.rows),
        rated=sum(row.rated or 0 for row in rankings.rows),
        unrated=rankings.unrated,
        left_out=int(sample.population.training.sum()),
        set_aside=int(sample.set_aside.sum()),
        slope=Slopes(**{name: figures.slope(name) if figures else None for name in SCORES}),
        judge_worth=figures.judge_worth if figures else None,
        clinicians=panel.scorer,
        gate_decision=gate.decision if gate else None,
        uncorrected=["critical_failure_rate", "risk_surfaced", "surfaces_less_risk", "slices"]
        + ["turns"] * bool(rankings.details.turns),
    )
    scorer = judged.scorer.model_copy(update={"corrected": True, "correction": correction})
    objections = [str(each) for each in (nothing_to_correct(rankings), _too_little_rated(rankings)) if each]
    return Validation(scorer, objections + panel.objections, mixed_verdicts=judged.mixed_verdicts)


def _too_little_rated(rankings: CorrectedRankings) -> str | None:
    """Each configuration's sample is its own. Unranked ones count too, or a poor one could be left unrated."""
    short = [
        f"{one_line(row.configuration, 200)} ({row.rated:,} of {row.sampled:,})"
        for row in sorted(rankings.rows, key=lambda row: row.configuration)
        if row.sampled and (row.rated or 0) / row.sampled < MIN_RATED_SHARE
    ]
    if not short:
        return None
    if len(short) > _MOST_NAMED:
        short = [*short[: _MOST_NAMED - 1], f"{len(short) - _MOST_NAMED + 1} others"]
    due = int(rankings.random_sample.due.sum())
    undrawn = (
        f" Transcripts that belong in it and have yet to be drawn, such as later imports: {due:,}."
        * bool(due)
    )
    partly = f" {partly_rated_note(rankings.partly_rated)}" * bool(rankings.partly_rated)
    named = get_text_list(list(short), "and")
    return f"Under {MIN_RATED_SHARE:.0%} of the random sample is rated for {named}.{undrawn}{partly}"
