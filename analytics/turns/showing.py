"""What templates/turns/results.html needs."""

from typing import NamedTuple

from analytics.stats.estimate import Json
from analytics.turns.figures import EventCheck, TurnCurves, TurnFigures
from analytics.turns.plots import curve_plots
from analytics.turns.tables import groups_of


class Shown(NamedTuple):
    name: str
    figures: TurnFigures
    curves: TurnCurves


def results_context(shown: list[Shown], checks: list[EventCheck]) -> Json:
    if not shown:
        return {}
    return {
        "turn_names": [each.name for each in shown],
        "turn_groups": groups_of([each.figures for each in shown]),
        "turn_plots": curve_plots([(each.name, each.curves) for each in shown]),
        "turns_unanswered": [
            (each.name, each.figures.unanswered) for each in shown if each.figures.unanswered
        ],
        "turn_checks": checks,
    }
