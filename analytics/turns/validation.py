"""Which turn-by-turn results may be called validated."""

from analytics.models import Calibration
from analytics.panels import load_panel
from analytics.turns.event_checks import event_checks
from analytics.turns.figures import MEASURES, EventCheck, TurnFigures
from studies.holdout import thresholds_of
from studies.models import Study


def judge_checks(study: Study, calibration: Calibration | None) -> list[EventCheck]:
    """They were made with the calibration, so reading them is no further holdout test."""
    if not (calibration and study.rubric.events):
        return []
    return [EventCheck(**each) for each in calibration.detail.figures["events"]]


def clinician_checks(study: Study) -> list[EventCheck]:
    if not study.rubric.events:
        return []
    return [EventCheck(**each) for each in event_checks(load_panel(study).panel, thresholds_of(study))]


def marked(figures: TurnFigures, checks: list[EventCheck], is_scorer_validated: bool) -> TurnFigures:
    passed = {check.event for check in checks if check.holds and is_scorer_validated}
    return figures.model_copy(
        update={
            name: timing.model_copy(update={"validated": passed >= set(MEASURES[name].events)})
            for name, timing in figures.timings.items()
        }
    )
