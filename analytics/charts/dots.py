"""A few points with their intervals, for a page that gives the caption and the colours."""

from dataclasses import dataclass, field

from analytics.charts.axes import Axis
from analytics.charts.frame import Frame
from analytics.stats.estimate import Json

LEFT, RIGHT, TOP, BOTTOM = 84, 536, 20, 300


@dataclass(frozen=True)
class Dot:
    x: Json
    y: Json
    number: int | str | None = None
    hollow: bool = False


@dataclass(frozen=True)
class DotPlot:
    title: str
    dots: list[Dot]
    x: Axis
    y: Axis
    x_title: str
    y_title: str
    crosses: list[tuple[float, float]] = field(default_factory=list)
    line: list[tuple[float, float]] = field(default_factory=list)
    marks_zero: bool = False

    template = "charts/dots.svg"

    def drawing(self) -> Json:
        frame = Frame(self.x, self.y, self.x_title, self.y_title, LEFT, RIGHT, TOP, BOTTOM, padding=14)
        return {
            "frame": frame,
            "zero": frame.up(0),
            "line": frame.polyline(self.line),
            "crosses": sorted({frame.at(x, y) for x, y in self.crosses}),
            "whiskers": " ".join(frame.whiskers(dot.x, dot.y) for dot in self.dots),
            "dots": [(*frame.at(dot.x["value"], dot.y["value"]), dot) for dot in self.dots],
        }
