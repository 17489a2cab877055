"""How far apart two answers are, from 0 to 1."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from analytics.stats.estimate import Floats
from studies.rubrics.definition import Scale

Level = Literal["nominal", "ordinal", "interval", "ratio"]


@dataclass(frozen=True)
class DistanceMetric:
    """A scale as the formulas see it. Only alpha uses `values`; the rest go by position."""

    level: Level
    values: tuple[float, ...]

    @classmethod
    def of(cls, scale: Scale) -> Self:
        numbers = _as_numbers(scale.keys) if scale.level == "interval" else None
        return cls(scale.level, numbers or tuple(range(len(scale.options))))

    @property
    def size(self) -> int:
        return len(self.values)

    @property
    def unequal(self) -> Floats:
        return 1 - np.eye(self.size)

    @property
    def linear(self) -> Floats:
        positions = np.arange(self.size)
        return np.asarray(np.abs(positions[:, None] - positions) / (self.size - 1))

    @property
    def quadratic(self) -> Floats:
        return self.linear**2

    @property
    def headline(self) -> Floats:
        return self.unequal if self.level == "nominal" else self.linear


def _as_numbers(keys: list[str]) -> tuple[float, ...] | None:
    try:
        numbers = tuple(map(float, keys))
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() and len(set(numbers)) == len(numbers) else None
