"""Which turn-by-turn results may be called validated."""

from analytics.models import Calibration, CalibrationDetail
from analytics.panels import load_panel
from analytics.turns.event_checks import event_checks
from analytics.turns.figures import MEASURES, EventCheck, TurnFigures
from studies.computed.cache import computed_once
from studies.holdout import thresholds_of
from studies.models import Study


def judge_checks(study: Study, calibration: Calibration | None) -> list[EventCheck]:
    """They were made with the calibration, so reading them is no further holdout test."""
    if not (calibration and study.rubric.events):
        return []
    return _stored_checks(calibration.pk)


@computed_once
def _stored_checks(calibration_id: int) -> list[EventCheck]:
    stored = CalibrationDetail.objects.values_list("figures__events", flat=True).get(pk=calibration_id)
    return [EventCheck(**each) for each in stored]


def clinician_checks(study: Study) -> list[EventCheck]:
    return _checks_among_clinicians(study) if study.rubric.events else []


@computed_once
def _checks_among_clinicians(study: Study) -> list[EventCheck]:
    return [EventCheck(**each) for each in event_checks(load_panel(study).panel, thresholds_of(study))]


def marked(figures: TurnFigures, checks: list[EventCheck], is_scorer_validated: bool) -> TurnFigures:
    passed = {check.event for check in checks if check.holds and is_scorer_validated}
    return figures.model_copy(
        update={
            name: timing.model_copy(update={"validated": passed >= set(MEASURES[name].events)})
            for name, timing in figures.timings.items()
        }
    )
