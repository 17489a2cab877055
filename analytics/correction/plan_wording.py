"""What a plan for corrected scores says in words."""

from analytics.correction.plan import CorrectionPlan, PlanOptions
from analytics.correction.random_sample import RandomSample
from analytics.correction.second_ratings import SecondRatings
from analytics.stats.corrected import MIN_RATED
from analytics.stats.estimate import Mask
from analytics.stats.sample_size import Outlook, expected_margin

NONE_CHOSEN = f"None of the chosen configurations has {MIN_RATED} vignettes that can be drawn."


def configuration_note(prospects: dict[str, Outlook], size: int, options: PlanOptions) -> str | None:
    if prospects["overall"].vignettes < MIN_RATED:
        return f"It has fewer than {MIN_RATED} vignettes to draw from, so it cannot be corrected."
    if size and "risk" in prospects and expected_margin(prospects["risk"], size) is None:
        return f"Fewer than {MIN_RATED} of its sample are likely to have a risk score, so that will not be corrected."
    margins = [expected_margin(each, size) or 0 for each in prospects.values()]
    if options.precision and size == prospects["overall"].vignettes and max(margins) > options.precision:
        return "It has too few vignettes for that precision."
    return None


def partly_rated_note(count: int) -> str:
    return (
        "Sampled transcripts whose ratings leave a scored question open, as after a change to the rubric, and so "
        f"count as unrated: {count:,}."
    )


def sample_notes(
    sample: RandomSample, seconds: SecondRatings, twice: Mask | None, partly_rated: Mask
) -> list[str]:
    notes = [
        ((partly_rated & sample.drawn).any(), partly_rated_note(int((partly_rated & sample.drawn).sum()))),
        (
            sample.due.any(),
            f"Transcripts that belong in the sample and could not be drawn at the time, such as later imports: "
            f"{sample.due.sum():,}. They count as unrated until they are drawn and rated.",
        ),
        (
            sample.set_aside.any(),
            "This judge was fitted on part of a draw, so only that draw's holdout side counts. Drawn transcripts "
            f"set aside: {sample.set_aside.sum():,}.",
        ),
        (
            twice is not None and not seconds.suffice(twice | seconds.planned),
            f"The clinicians' reliability needs {seconds.min_transcripts} transcripts with two raters, in "
            f"{seconds.min_clusters} clusters. This sample is too small for that, so its scores would be provisional.",
        ),
    ]
    return [note for applies, note in notes if applies]


def summary_of(plan: CorrectionPlan) -> str:
    if not plan.possible:
        return f"No configuration has {MIN_RATED} vignettes that can be drawn, so none can be corrected."
    if not (count := sum(row.size >= MIN_RATED for row in plan.configurations)):
        return NONE_CHOSEN
    subject = f"Corrected scores for {count:,} configuration{'s' * (count != 1)}"
    worth = f" The judge is worth about {plan.judge_worth:,} more." if plan.judge_worth else ""
    if not plan.ratings:
        return f"{subject} need no more ratings{', once the sample is drawn' * bool(plan.to_draw)}."
    seconds = f", including {plan.second_ratings:,} by a second rater" * bool(plan.second_ratings)
    ratings = f"{plan.ratings:,} more rating{'s' * (plan.ratings != 1)}"
    return f"{subject} need {ratings}{seconds}: about {plan.hours:,.1f} hours.{worth}"
