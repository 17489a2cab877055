"""The delete-one-cluster jackknife, for many figures at once.

Arrays here have 1 + G rows. Row 0 uses all the data and row 1 + g leaves out cluster g, so one pass of
a formula gives an estimate and all its replicates. Each column is a separate figure.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan, prod
from typing import Self

import numpy as np

from analytics.stats.estimate import DECIMALS, Estimate, Floats, Integers
from analytics.stats.special import stdtrit

MIN_CLUSTERS = 30
# Taking a cluster from a total can leave rounding error where the true remainder is zero.
NEGLIGIBLE = 1e-9

SHARE = (0.0, 1.0)
COEFFICIENT = (-1.0, 1.0)
UNBOUNDED = (-np.inf, np.inf)

NO_SHARED_CELLS = "No question was answered by two clinicians on the same transcript."
NO_VARIATION = "Every answer was the same, so agreement beyond chance cannot be measured."


def number_clusters(clusters: Integers) -> tuple[Integers, int]:
    """Clusters renumbered from 0, and how many there are."""
    names, numbers = np.unique(clusters, return_inverse=True)
    return numbers, len(names)


def sums(slots: Integers, values: np.ndarray, size: int) -> Floats:
    """Adds each row of `values` into its slot."""
    width = prod(values.shape[1:])
    if width != 1:
        slots = (slots[:, None] * width + np.arange(width)).ravel()
    totals = np.bincount(slots, values.ravel(), size * width)
    return totals.reshape(size, *values.shape[1:]).astype(float, copy=False)


def leave_one_out(per_cluster: Floats) -> Floats:
    totals = np.empty((1 + len(per_cluster), *per_cluster.shape[1:]))
    totals[0] = per_cluster.sum(axis=0)
    np.subtract(totals[0], per_cluster, out=totals[1:])
    return totals


def divide(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.abs(bottom) > NEGLIGIBLE, top / bottom, otherwise)


@dataclass(frozen=True, eq=False)
class Replicates:
    values: Floats
    cells: Floats  # how many observations stand behind each value
    limits: tuple[float, float] = COEFFICIENT
    if_empty: str = NO_SHARED_CELLS
    if_undefined: str = NO_VARIATION

    def __sub__(self, other: Self) -> Self:
        """A paired difference. Both figures must come from the same cells."""
        limits = (self.limits[0] - other.limits[1], self.limits[1] - other.limits[0])
        return replace(self, values=self.values - other.values, limits=limits)

    @cached_property
    def clusters(self) -> Integers:
        """How many clusters hold a usable cell."""
        return np.asarray((self.cells[1:] < self.cells[0]).sum(axis=0))

    @cached_property
    def error(self) -> Floats:
        """The standard error, or NaN if the figure is undefined without some cluster."""
        shifts = self.values[1:] - self.values[0]
        # A cluster with no usable cell can still move a figure, as single ratings move Gwet's chance term.
        counted = (self.cells[1:] < self.cells[0]) | (np.abs(shifts) > NEGLIGIBLE)
        count = counted.sum(axis=0)
        centre = divide(shifts.sum(axis=0, where=counted), count)
        return np.sqrt(divide(count - 1, count) * ((shifts - centre) ** 2).sum(axis=0, where=counted))

    def estimates(self, min_clusters: int = MIN_CLUSTERS, quantile: float = 0.975) -> list[Estimate]:
        """One per column. With a quantile of 0.95, `low` is the one-sided 95% bound."""
        value = self.values[0]
        margin = stdtrit(np.maximum(self.clusters - 1, 1), quantile) * self.error
        low = np.minimum(np.maximum(value - margin, self.limits[0]), value)
        high = np.maximum(np.minimum(value + margin, self.limits[1]), value)
        figures = np.round([value, low, high], DECIMALS).tolist()
        columns = zip(*figures, self.cells[0].astype(int).tolist(), self.clusters.tolist(), strict=True)
        return [self._explain(max(min_clusters, 2), *column) for column in columns]

    def estimate(self, min_clusters: int = MIN_CLUSTERS, quantile: float = 0.975) -> Estimate:
        (only,) = self.estimates(min_clusters, quantile)
        return only

    def _explain(self, needed: int, value: float, low: float, high: float, n: int, clusters: int) -> Estimate:
        if n == 0:
            return Estimate.missing(self.if_empty)
        if isnan(value):
            return Estimate.missing(self.if_undefined, n)
        if clusters < needed:
            reason = f"An interval needs {needed} clusters, and this figure rests on {clusters}."
        elif isnan(low):
            reason = "All the variation comes from one cluster, so there is no interval."
        else:
            return Estimate(value, low, high, n)
        return Estimate(value, None, None, n, reason)


def clustered_mean(values: Floats, clusters: Integers, if_empty: str) -> Replicates:
    """The mean of the values that are not NaN. With one value a cluster, this is the usual t interval."""
    known = ~np.isnan(values)
    numbers, count = number_clusters(np.asarray(clusters)[known])
    totals = leave_one_out(sums(numbers, np.column_stack([values[known], np.ones(len(numbers))]), count))
    return Replicates(divide(totals[:, :1], totals[:, 1:]), totals[:, 1:], UNBOUNDED, if_empty)
