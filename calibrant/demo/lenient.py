"""A judge that fails the gate, and two ways on from it: a jury, and corrected scores."""

from analytics.calibration import calibrate
from analytics.correction.drawing import draw_random_sample, still_to_rate
from analytics.correction.planning import plan_correction
from analytics.juries.making import make_jury
from judges.juries.stored import Method
from judges.models import Judge
from leaderboard.models import Snapshot
from leaderboard.publish import publish
from studies.models import Study

JURY = "sandbox-jury"


def draw_sample(study: Study, lenient: Judge) -> set[str]:
    """The ids of the drawn transcripts that are yet to be rated."""
    if plan_correction(study, lenient).possible:
        draw_random_sample(study, lenient)
    return {str(row["transcript"]) for row in still_to_rate(study)}


def show_ways_on(study: Study, judge: Judge, lenient: Judge) -> None:
    calibrate(study, lenient, once=True)
    is_sampled = bool(plan_correction(study, lenient).draws)
    jury = make_jury(study, JURY, [judge.name, lenient.name], Method.FITTED if is_sampled else Method.VOTE)
    calibrate(study, jury.judge, once=True)
    if is_sampled and not corrected_snapshot(study):
        publish(study, lenient, corrected=True)


def corrected_snapshot(study: Study) -> Snapshot | None:
    return study.snapshots.filter(correction__isnull=False).order_by("pk").first()
