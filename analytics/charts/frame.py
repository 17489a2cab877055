"""Two axes laid over a rectangle. templates/charts/frame.svg draws their grid, ticks and titles."""

from collections.abc import Iterable
from dataclasses import dataclass

from analytics.charts.axes import Axis
from analytics.stats.estimate import Json


@dataclass(frozen=True)
class Frame:
    x: Axis
    y: Axis
    x_title: str
    y_title: str
    left: int
    right: int
    top: int
    bottom: int
    # Between the grid and its tick labels, where a mark on the edge overhangs.
    padding: int = 8

    def across(self, value: float) -> float:
        return self.x.position(value, self.left, self.right)

    def up(self, value: float) -> float:
        return self.y.position(value, self.bottom, self.top)

    def at(self, x: float, y: float) -> tuple[float, float]:
        return self.across(x), self.up(y)

    def polyline(self, points: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{self.across(x)},{self.up(y)}" for x, y in points)

    def whiskers(self, x: Json, y: Json) -> str:
        """A path through a point, along each of its two statistics that has an interval."""
        path = ""
        if x.get("low") is not None:
            path += f"M{self.across(x['low'])} {self.up(y['value'])}H{self.across(x['high'])}"
        if y.get("low") is not None:
            path += f"M{self.across(x['value'])} {self.up(y['low'])}V{self.up(y['high'])}"
        return path

    def drawing(self) -> Json:
        return {
            "x_ticks": self.x.labelled(self.across),
            "y_ticks": self.y.labelled(self.up),
            "below": self.bottom + self.padding,
            "beside": self.left - self.padding,
            "centre": ((self.left + self.right) // 2, (self.top + self.bottom) // 2),
        }
