"""Plans a random sample, and draws it. Neither is a holdout test."""

from collections import Counter
from dataclasses import dataclass
from math import inf
from statistics import median

import numpy as np

from analytics.correction.contenders import choose_contenders
from analytics.correction.outlooks import outlooks_of
from analytics.correction.plan import (
    ASSUMED_MINUTES,
    ConfigurationPlan,
    CorrectionPlan,
    PlanOptions,
)
from analytics.correction.plan_wording import configuration_note, sample_notes, summary_of
from analytics.correction.random_sample import (
    RandomSample,
    clinician_scores,
    random_sample,
    unrated_by_severity,
)
from analytics.correction.second_ratings import SecondRatings, second_ratings
from analytics.scoring.names import describe_configurations
from analytics.scoring.sample import benchmark_transcripts, load_sample
from analytics.stats.corrected import MIN_RATED
from analytics.stats.estimate import Mask
from analytics.stats.sample_size import Outlook, expected_margin
from annotate.effective_ratings import review_ratings
from annotate.progress import minutes_by_rater
from judges.models import Judge
from judges.versions import require_current_rubric
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.models import Study


@dataclass(frozen=True)
class PlannedDraw:
    plan: CorrectionPlan
    transcript_ids: list[int]
    rated_twice: list[int]


@computed_once
def plan_correction(study: Study, judge: Judge, options: PlanOptions | None = None) -> CorrectionPlan:
    return planned_draw(study, judge, options or PlanOptions()).plan


def planned_draw(study: Study, judge: Judge, options: PlanOptions) -> PlannedDraw:
    require_current_rubric(study, judge)
    board = load_sample(benchmark_transcripts(study, ()))
    if board is None:
        raise InputError("The study has no transcripts to draw a sample from.")
    sample, rated = random_sample(study, judge.version, board), clinician_scores(study, board)
    population, is_rated = sample.population, rated.raters > 0
    outlooks, seconds = (
        outlooks_of(study, judge.version, population, rated),
        second_ratings(study, population),
    )
    names, prospects = describe_configurations(study, board.configuration_ids), outlooks.by_configuration
    enough = np.array([own["overall"].vignettes >= MIN_RATED for own in prospects])
    # Transcripts with no model get no rank beside named ones.
    possible = enough & np.array([bool(each["model"]) or len(names) == 1 for each in names])
    drawn, done = board.count(sample.drawn), board.count(sample.drawn & is_rated)
    begun = board.count(sample.members | sample.set_aside) > 0
    asked = choose_contenders(
        names, options.configurations, options.top, outlooks.judge_scores, possible, begun
    )

    lost = board.count(sample.members & population.erased & ~is_rated)
    sizes = {each: _size(prospects[each], options) + int(lost[each]) for each in asked if enough[each]}
    wanted, twice = _extend(sample, sizes, seconds, may_grow=options.size is None)
    raters = np.where(twice | seconds.planned, 2, 1)
    # A review's ratings count once their transcript is drawn, and are not asked for again.
    reviewed = Counter(rating.transcript_id for rating in review_ratings(study))
    in_hand = rated.raters + np.array([reviewed[pk] for pk in board.ids.tolist()])
    ratings = np.maximum(raters - in_hand, 0) * (wanted & ~population.erased)
    minutes, notes = minutes_each(study, options)
    rows = [
        ConfigurationPlan(
            key=names[each]["key"],
            configuration=names[each]["configuration"],
            chosen=each in sizes,
            vignettes=prospects[each]["overall"].vignettes,
            drawn=int(drawn[each]),
            rated=int(done[each]),
            size=size,
            ratings=(count := int(ratings[board.owner == each].sum())),
            hours=round(count * minutes / 60, 1),
            margin=expected_margin(prospects[each]["overall"], size),
            risk_margin=expected_margin(prospects[each].get("risk"), size),
            judge_worth=prospects[each]["overall"].judge_worth(size) if size >= MIN_RATED else 0,
            note=configuration_note(prospects[each], size, options),
        )
        for each, size in enumerate(board.count(wanted).tolist())
    ]
    new = wanted & ~sample.drawn
    plan = CorrectionPlan(
        summary="",
        possible=bool(enough.any()),
        ratings=int(ratings.sum()),
        second_ratings=int(((ratings > 0) & (raters == 2)).sum()),
        hours=round(ratings.sum() * minutes / 60, 1),
        minutes_each=minutes,
        judge_worth=sum(row.judge_worth for row in rows),
        to_draw=int((new | twice).sum()),
        draws=sample.draws,
        configurations=sorted(rows, key=lambda row: row.configuration.casefold()),
        unrated=unrated_by_severity(study, sample, is_rated),
        notes=[
            *sample_notes(sample, seconds, twice if sizes else None, rated.partly_rated),
            *outlooks.assumptions,
            *notes,
        ],
    )
    plan.summary = summary_of(plan)
    return PlannedDraw(plan, board.ids[new].tolist(), board.ids[twice].tolist())


def _size(prospects: dict[str, Outlook], options: PlanOptions) -> int:
    sizes = (each.size_for(options.precision or inf) for each in prospects.values() if each.fewest)
    return options.size or max(sizes, default=MIN_RATED)


def _extend(
    sample: RandomSample, sizes: dict[int, int], seconds: SecondRatings, *, may_grow: bool
) -> tuple[Mask, Mask]:
    """The whole sample, and those that newly need two raters. It grows if it is too small to hold enough of those."""
    wanted, extra = sample.members, 0
    orders = {each: sample.population.order_of(each) for each in sizes}
    while True:
        for each, order in orders.items():
            wanted[order[: sizes[each] + extra]] = True
        twice = seconds.choose(wanted)
        if (
            not may_grow
            or seconds.suffice(twice | seconds.planned)
            or all(wanted[each].all() for each in orders.values())
        ):
            return wanted, twice
        extra += max(1, (seconds.min_transcripts - int((twice | seconds.planned).sum())) // len(orders))


def minutes_each(study: Study, options: PlanOptions) -> tuple[float, list[str]]:
    if options.minutes:
        return options.minutes, []
    if timed := [spent for own in minutes_by_rater(study).values() for spent in own]:
        return median(timed), [
            f"The hours are at this panel's median of {median(timed):.1f} minutes a rating."
        ]
    return ASSUMED_MINUTES, [
        f"No rating has been timed, so the hours assume {ASSUMED_MINUTES:.0f} minutes each."
    ]
