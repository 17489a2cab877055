"""Shares by reply: a line of steps for each series, with its intervals as a band."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from analytics.charts.axes import Axis, linear_axis
from analytics.charts.frame import Frame
from analytics.stats.estimate import Json, Statistic

WIDTH, HEIGHT = 360, 250


@dataclass(frozen=True)
class Steps:
    title: str
    x_title: str
    y_title: str
    series: list[tuple[str, list[Statistic]]]

    template = "charts/steps.svg"

    @cached_property
    def frame(self) -> Frame:
        """Each reply's step is centred on its number."""
        last = max(len(points) for _, points in self.series)
        x = Axis(list(range(1, last + 1, ceil(last / 10))), ends=(0.5, last + 0.5))
        top = max(point.high or point.value or 0 for _, points in self.series for point in points)
        y = Axis(linear_axis([0, max(top, 0.05)]).ticks, label="{:.0%}".format)
        return Frame(x, y, self.x_title, self.y_title, 66, WIDTH - 10, 12, HEIGHT - 48)

    def drawing(self) -> list[Json]:
        def steps(points: list[Statistic], part: str) -> list[tuple[float, float]]:
            known = [
                (at, value)
                for at, point in enumerate(points, 1)
                if (value := getattr(point, part)) is not None
            ]
            return [(at + side, value) for at, value in known for side in (-0.5, 0.5)]

        return [
            {
                "name": name,
                "line": self.frame.polyline(steps(points, "value")),
                "band": self.frame.polyline(steps(points, "high") + steps(points, "low")[::-1]),
            }
            for name, points in self.series
        ]

    @property
    def rows(self) -> list[tuple[Statistic, ...]]:
        return list(zip(*(points for _, points in self.series), strict=True))
