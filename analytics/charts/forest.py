"""A list of figures, each drawn with its interval on one axis."""

from dataclasses import dataclass

from analytics.charts.axes import Axis
from analytics.charts.labels import one_line
from analytics.stats.estimate import Json

LEFT, RIGHT, TOP, ROW = 500, 790, 76, 24


@dataclass(frozen=True)
class Entry:
    name: str
    figure: Json
    note: str = ""


@dataclass(frozen=True)
class Forest:
    title: str
    description: str
    entries: list[Entry]
    axis: Axis

    template = "charts/forest.svg"

    def drawing(self) -> Json:
        def across(value: float | None) -> float | None:
            return None if value is None else self.axis.position(value, LEFT, RIGHT)

        bottom = TOP + ROW * len(self.entries)
        return {
            "top": TOP,
            "bottom": bottom,
            "height": bottom + 56,
            "ticks": self.axis.labelled(across),
            "rows": [
                {"y": TOP + ROW * place + ROW // 2, "name": one_line(entry.name, 56), "entry": entry}
                | {part: across(entry.figure[part]) for part in ("value", "low", "high")}
                for place, entry in enumerate(self.entries)
            ],
        }
