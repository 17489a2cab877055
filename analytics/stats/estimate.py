"""A figure with its 95% interval, or the reason that it has none."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, Self

import numpy as np
import numpy.typing as npt
from pydantic import BaseModel, Field

Floats = npt.NDArray[np.float64]
Integers = npt.NDArray[np.integer[Any]]
Mask = npt.NDArray[np.bool_]
Json = dict[str, Any]

# Figures are rounded here, so that rounding error never decides a comparison with a threshold.
DECIMALS = 12


def plain(number: float | None) -> float | None:
    """A number that JSON can hold. Adding zero turns -0.0 into 0.0."""
    return float(number) + 0.0 if number is not None and isfinite(number) else None


class Statistic(BaseModel):
    """A figure with its 95% interval, as it is stored and published."""

    value: float | None
    low: float | None = Field(description="Lower end of the 95% interval.")
    high: float | None = Field(description="Upper end of the 95% interval.")
    n: int = Field(description="How many observations it was computed from.")
    reason: str | None = Field(description="Why the value or its interval is null.")


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    reason: str | None = None

    @classmethod
    def missing(cls, reason: str, n: int = 0) -> Self:
        return cls(None, None, None, n, reason)

    def as_json(self) -> Json:
        return {
            "value": plain(self.value),
            "low": plain(self.low),
            "high": plain(self.high),
            "n": int(self.n),
            "reason": self.reason,
        }


def statistic(estimate: Estimate) -> Statistic:
    return Statistic(**estimate.as_json())
