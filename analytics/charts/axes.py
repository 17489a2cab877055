"""The axis of every chart, and ways to fit its ticks to the figures that it carries."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import ceil, floor, inf, log10
from typing import TypeVar

from analytics.stats.estimate import Json

SCORE = (0, 100)
_MOST_STEPS = 5

Place = TypeVar("Place")


def tick_text(value: float) -> str:
    return f"{value:z,.10f}".rstrip("0").rstrip(".").replace("-", "−")


@dataclass(frozen=True)
class Axis:
    """It runs from its first tick to its last, unless `ends` are given."""

    ticks: list[float]
    logarithmic: bool = False
    ends: tuple[float, float] | None = None
    label: Callable[[float], str] = tick_text

    def share(self, value: float) -> float:
        """How far along a value lies, from 0 to 1. One beyond the axis lies at its end."""
        low, high = self.ends or (self.ticks[0], self.ticks[-1])
        value = min(max(value, low), high)
        return log10(value / low) / log10(high / low) if self.logarithmic else (value - low) / (high - low)

    def position(self, value: float, start: float, end: float) -> float:
        """In a drawing where the axis runs from `start` to `end`."""
        return round(start + (end - start) * self.share(value), 1)

    def percentage(self, value: float) -> str:
        """In a drawing that stretches with its page."""
        return f"{self.share(value):.1%}"

    def labelled(self, place: Callable[[float], Place]) -> list[tuple[Place, str]]:
        return [(place(tick), self.label(tick)) for tick in self.ticks]

    @property
    def steps(self) -> int:
        return len(self.ticks) - 1


def extent(statistics: Iterable[Json]) -> list[float]:
    return [each[part] for each in statistics for part in ("value", "low", "high") if each[part] is not None]


def score_axis(statistics: Iterable[Json]) -> Axis:
    return linear_axis(extent(statistics) or list(SCORE), SCORE)


def share_axis(steps: int) -> Axis:
    return Axis([step / steps for step in range(steps + 1)], label="{:.0%}".format)


def difference_axis(statistics: Iterable[Json]) -> Axis:
    return linear_axis([0, *extent(statistics)])


def linear_axis(values: list[float], limits: tuple[float, float] = (-inf, inf)) -> Axis:
    low, high = min(values), max(values)
    if high - low < 1e-9:
        low, high = max(low - 1, limits[0]), min(high + 1, limits[1])
    power = 10.0 ** floor(log10((high - low) / _MOST_STEPS))
    step = next(power * size for size in (1, 2, 5, 10) if (high - low) / (power * size) <= _MOST_STEPS)
    first, last = floor(low / step + 1e-9), ceil(high / step - 1e-9)
    return Axis([round(count * step, 12) for count in range(first, last + 1)])


def cost_axis(costs: list[float]) -> Axis:
    """Logarithmic where costs differ tenfold, unless something is free."""
    if min(costs) <= 0 or max(costs) < 10 * min(costs):
        return linear_axis([0, *costs], (0, inf))
    return Axis([10.0**power for power in range(floor(log10(min(costs))), ceil(log10(max(costs))) + 1)], True)


def spaced_axis(values: list[int], most_steps: int = 8) -> Axis:
    """Ticks at the values themselves, which are in order, as far as there is room. The ends get a margin."""
    ticks, span = [values[0]], values[-1] - values[0]
    for value in values:
        if value - ticks[-1] >= span / most_steps:
            ticks.append(value)
    return Axis(list(ticks), ends=(values[0] - span / 20, values[-1] + span / 20))
