"""A scatter plot with intervals, labelled as far as there is room."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import dist
from string import ascii_uppercase
from typing import Self

from analytics.charts.axes import Axis
from analytics.charts.frame import Frame
from analytics.charts.labels import one_line
from analytics.stats.estimate import Json

LEFT, TOP, BOTTOM, MARGIN = 58, 66, 386, 24
WIDE, NARROW = 560, 340
# Beyond this many points, only the marked ones get a label and an interval.
CROWD = 16
_LETTER, _LINE, _NEAR = 6, 13, 15

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Point:
    name: str
    x: Json
    y: Json
    marked: bool = False


@dataclass(frozen=True)
class Scatter:
    title: str
    description: str
    points: list[Point]
    x: Axis
    y: Axis
    x_title: str
    y_title: str
    marked_means: str
    line: list[tuple[float, float]] = field(default_factory=list)
    line_means: str = ""
    width: int = WIDE

    template = "charts/scatter.svg"

    def for_phone(self) -> Self:
        """Drawn narrower, so that its text is not scaled down. Its points get letters, and are named in a key."""
        return replace(self, width=NARROW)

    @property
    def is_narrow(self) -> bool:
        return self.width == NARROW

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.x, self.y, self.x_title, self.y_title, LEFT, self.width - MARGIN, TOP, BOTTOM)

    def drawing(self) -> Json:
        shown = [point for point in self.points if point.marked or len(self.points) <= CROWD]
        return {
            "line": self.frame.polyline(self.line),
            "whiskers": " ".join(self.frame.whiskers(point.x, point.y) for point in shown),
            "marks": [
                {"at": self._centre(point), "name": one_line(point.name, 200), "marked": point.marked}
                for point in sorted(self.points, key=lambda point: point.marked)
            ],
            "labels": self._labels(sorted(shown, key=lambda point: not point.marked)),
            "any_marked": any(point.marked for point in self.points),
        }

    def _centre(self, point: Point) -> tuple[float, float]:
        return self.frame.at(point.x["value"], point.y["value"])

    def _labels(self, points: list[Point]) -> list[Json]:
        """Each goes in the first free corner of its point. One with no free corner is left to the table."""
        centres = list(map(self._centre, self.points))
        taken: list[Box] = [(x - 4, y - 4, x + 4, y + 4) for x, y in centres]
        labels: list[Json] = []
        for point in points[: len(ascii_uppercase) if self.is_narrow else None]:
            (x, y), name = self._centre(point), one_line(point.name, 44)
            text = ascii_uppercase[len(labels)] if self.is_narrow else name
            width = _LETTER * len(text) + 4 * self.is_narrow
            for side, top in [(-1, y - 5 - _LINE), (1, y + 5), (1, y - 5 - _LINE), (-1, y + 5)]:
                left = x + 6 if side > 0 else x - 6 - width
                box = (left, top, left + width, top + _LINE)
                inside = box[0] >= LEFT and box[2] <= self.width - 4 and TOP - _LINE <= top <= BOTTOM - _LINE
                # A label that starts as near to another point could be read as that one's.
                start = x + 6 * side, top + _LINE / 2
                rivals = sum(dist(start, centre) < _NEAR for centre in centres) - 1
                if inside and not rivals and not any(_overlap(box, other) for other in taken):
                    taken.append(box)
                    at = round(x + 6 * side, 1), round(top + _LINE - 3, 1)
                    anchor = "start" if side > 0 else "end"
                    labels.append({"at": at, "text": text, "anchor": anchor, "name": point.name})
                    break
        return labels


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
