"""Interval plots, drawn inside the rows of the table that gives their numbers."""

from typing import Any

from analytics.charts.axes import Axis, share_axis
from analytics.stats.estimate import Json

# Fixed, so that rows can be compared from one table to the next.
AXES = {
    "kappa": Axis([0, 0.5, 1], ends=(-0.25, 1)),
    "share": share_axis(2),
    "gap": Axis([-0.5, 0, 0.5]),
    "bias": Axis([-40, 0, 40]),
    "points": Axis([-20, 0, 20]),
}


def row_marks(axis: Axis, statistics: dict[str, Any]) -> list[Json]:
    """One under another. A statistic with no value keeps its place, so each kind is at one height in every row."""
    given = [(kind, statistic) for kind, statistic in statistics.items() if statistic]
    marks = [
        {"kind": kind, "y": f"{(at + 1) / (len(given) + 1):.0%}"}
        | {
            end: axis.percentage(statistic[end])
            for end in ("value", "low", "high")
            if statistic[end] is not None
        }
        for at, (kind, statistic) in enumerate(given)
    ]
    return [mark for mark in marks if "value" in mark]
