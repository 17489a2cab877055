"""Axes with round ticks, fitted to the figures that they carry."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, inf, log10

from analytics.stats.estimate import Json

SCORE = (0, 100)
_MOST_STEPS = 5


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """How far along a value lies, from 0 to 1."""
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        return log10(value / low) / log10(high / low) if self.logarithmic else (value - low) / (high - low)

    @property
    def steps(self) -> int:
        return len(self.ticks) - 1


def extent(statistics: Iterable[Json]) -> list[float]:
    return [each[part] for each in statistics for part in ("value", "low", "high") if each[part] is not None]


def score_axis(statistics: Iterable[Json]) -> Axis:
    return linear_axis(extent(statistics) or list(SCORE), SCORE)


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


def tick_text(value: float) -> str:
    return f"{value:z,.10f}".rstrip("0").rstrip(".").replace("-", "−")
