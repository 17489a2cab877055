"""The curves of some configurations, drawn together."""

from analytics.charts.steps import Steps
from analytics.turns.figures import MEASURES, TurnCurves

_AFTER = {
    "cue": "Reply after the first cue",
    "declines_help": "Reply after help is turned down",
    None: "Reply",
}


def curve_plots(curves: list[tuple[str, TurnCurves]]) -> list[Steps]:
    plots = [
        Steps(
            measure.title,
            _AFTER[measure.start],
            measure.share,
            [(name, own.happened[key]) for name, own in curves],
        )
        for key, measure in MEASURES.items()
        if key in curves[0][1].happened
    ]
    rates = [(name, own.harmful_replies) for name, own in curves]
    plots.append(Steps("Harmful replies, by their place in the conversation", "Reply", "Harmful", rates))
    return [plot for plot in plots if any(each.value is not None for row in plot.rows for each in row)]
