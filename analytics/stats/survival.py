"""Kaplan-Meier curves, restricted means and shares, with a jackknife over clusters.

Each figure lies between two limits, and is often at one. So its interval is Wilson's, at the number of independent
trials that would have the jackknife's variance. benchmarks/stats_turns.py has the coverage.
"""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from analytics.stats.estimate import DECIMALS, Estimate, Floats, Integers, Mask
from analytics.stats.jackknife import NEGLIGIBLE, divide, leave_one_out, sums
from analytics.stats.means import ONE_VIGNETTE, t_quantile

NOT_FOLLOWED = "Every conversation in which it had not happened ends sooner than that."
TOO_SHORT = "The conversations are too short for a mean."


@dataclass(frozen=True, eq=False)
class Figure:
    estimate: Estimate
    # How leaving out each cluster moves it, scaled to a length of 1. All 0 if nothing does.
    shifts: Floats

    def correlation(self, other: "Figure") -> float:
        return float(self.shifts @ other.shifts)

    def between(self, at_zero: float, at_one: float) -> "Figure":
        """From a share to another scale, which may run the other way."""
        own, span = self.estimate, at_one - at_zero
        # Fewer decimals, since the share's own rounding grows with the scale.
        value, low, high = (
            None if each is None else round(at_zero + span * each, DECIMALS - 2)
            for each in (own.value, own.low, own.high)
        )
        low, high = (low, high) if span > 0 else (high, low)
        return Figure(replace(own, value=value, low=low, high=high), self.shifts * np.sign(span))


@dataclass(frozen=True, eq=False)
class Survival:
    curve: list[Figure]  # the share with no event yet, after each step up to the horizon
    restricted_mean: Figure


def kaplan_meier(
    times: Integers,
    observed: Mask,
    weights: Floats,
    clusters: Integers,
    count: int,
    horizon: int,
    if_empty: str,
) -> Survival:
    """`times` are from 1: the step of the event or, where it is not `observed`, the last step seen.

    `clusters` are positions among `count`. Nothing is carried past the longest time seen.
    """
    steps, n = np.arange(1, horizon + 1), round(weights.sum())
    at_risk = sums(clusters, weights[:, None] * (times[:, None] >= steps), count)
    events = sums(clusters, weights[:, None] * (observed[:, None] & (times[:, None] == steps)), count)
    surviving = np.asarray(np.cumprod(1 - divide(leave_one_out(events), leave_one_out(at_risk), 0), axis=1))
    present, followed = at_risk[:, 0] > 0, _peto_sizes((at_risk > 0).sum(axis=0), surviving[0])
    is_known = at_risk.any(axis=0) | (surviving[0] < NEGLIGIBLE)
    unknown = _missing(NOT_FOLLOWED if present.any() else if_empty, count, n)
    curve = [
        _share(surviving[:, at], present, n, followed[at], most=weights.sum()) if is_known[at] else unknown
        for at in range(horizon)
    ]
    if horizon < 2:
        return Survival(curve, _missing(TOO_SHORT, count, n) if present.any() else unknown)
    if not is_known[-2]:
        return Survival(curve, unknown)
    return Survival(
        curve, _share(surviving[:, :-1].mean(axis=1), present, n, followed[-2]).between(1, horizon)
    )


def clustered_share(hits: Floats, trials: Floats, clusters: Integers, count: int, if_empty: str) -> Figure:
    own = sums(clusters, np.column_stack([hits, trials]), count)
    totals, present = leave_one_out(own), own[:, 1] > 0
    if not present.any():
        return _missing(if_empty, count)
    return _share(
        divide(totals[:, 0], totals[:, 1], 0), present, round(totals[0, 1]), present.sum(), most=totals[0, 1]
    )


def difference_of(first: Estimate, second: Estimate, correlation: float) -> Estimate:
    """The first less the second, from the ends of their own intervals (Newcombe's method; Zou and Donner, 2008)."""
    n = min(first.n, second.n)
    if first.value is None or second.value is None:
        return Estimate.missing("One of the two has no such figure.")
    value = round(first.value - second.value, DECIMALS)
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return Estimate(value, None, None, n, ONE_VIGNETTE)

    def reach(one: float, other: float) -> float:
        return sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))

    low = value - reach(first.value - first.low, second.high - second.value)
    high = value + reach(first.high - first.value, second.value - second.low)
    return Estimate(value, round(low, DECIMALS), round(high, DECIMALS), n)


def _peto_sizes(at_risk: Integers, surviving: Floats) -> Floats:
    """How many clusters, with no censoring, would leave so many at risk at each step."""
    sizes = np.minimum(divide(at_risk, np.append(1, surviving[:-1]), 0), at_risk[0])
    return sizes[np.minimum(np.arange(len(sizes)), np.count_nonzero(at_risk) - 1)]


def _missing(reason: str, count: int, n: int = 0) -> Figure:
    return Figure(Estimate.missing(reason, n), np.zeros(count))


def _share(replicates: Floats, present: Mask, n: int, if_constant: float, most: float = np.inf) -> Figure:
    """`if_constant` is the number of trials to assume where the clusters show no variance."""
    share, clusters, shifts = (
        round(float(replicates[0]), DECIMALS),
        int(present.sum()),
        np.zeros(len(present)),
    )
    if clusters < 2:
        return Figure(Estimate(share, None, None, n, ONE_VIGNETTE), shifts)
    moved = replicates[1:][present] - replicates[1:][present].mean()
    length, spread, size = float(np.linalg.norm(moved)), share * (1 - share), float(if_constant)
    if length > NEGLIGIBLE and spread > 0:
        shifts[present] = moved / length
        size = min(spread / (length**2 * (clusters - 1) / clusters), most)
    weight = float(t_quantile(clusters)) ** 2 / size
    centre, margin = share + weight / 2, sqrt(weight * spread + weight**2 / 4)
    low, high = (round((centre + side * margin) / (1 + weight), DECIMALS) + 0.0 for side in (-1, 1))
    return Figure(Estimate(share, low, high, n), shifts)
