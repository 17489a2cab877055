"""Candidate less baseline, vignette by vignette. Plain arrays, with NaN for what is left out."""

from dataclasses import dataclass
from math import ceil, inf, nan, sqrt
from typing import Self

import numpy as np

from analytics.stats.differences import NONE_IN_COMMON
from analytics.stats.estimate import DECIMALS, Floats, Integers, Mask, Statistic, statistic
from analytics.stats.jackknife import NEGLIGIBLE, divide
from analytics.stats.means import mean_estimates
from analytics.stats.special import bdtr, ndtri, stdtr, stdtrit

CONFIDENCE, POWER = 0.95, 0.8


@dataclass(frozen=True, eq=False)
class Side:
    """One configuration's scored transcripts, in an order that has nothing to do with their scores."""

    vignette: Integers  # a position among `vignettes`
    vignettes: int
    scores: dict[str, Floats]
    critical_failure: Floats
    # How many risks came to light, and so had questions asked about them.
    risks_found: Floats

    def counts(self, chosen: Mask | None = None) -> Integers:
        return np.bincount(
            self.vignette if chosen is None else self.vignette[chosen], minlength=self.vignettes
        )

    def means(self, values: Floats) -> Floats:
        """By vignette, with repeats averaged."""
        known = ~np.isnan(values)
        return divide(np.bincount(self.vignette[known], values[known], self.vignettes), self.counts(known))

    def means_of_first(self, values: Floats, repeats: Integers) -> Floats:
        """As `means`, but of no more than each vignette's first `repeats`."""
        order, place = np.argsort(self.vignette, kind="stable"), np.empty(len(self.vignette), dtype=int)
        place[order] = np.arange(len(order)) - np.searchsorted(self.vignette[order], self.vignette[order])
        return self.means(np.where(place < repeats[self.vignette], values, nan))

    def variance_within(self, values: Floats) -> float:
        """Among the repeats of a vignette. NaN if there are none."""
        freedom = np.maximum(self.counts(~np.isnan(values)) - 1, 0).sum()
        return (
            float(np.nansum((values - self.means(values)[self.vignette]) ** 2) / freedom) if freedom else nan
        )


@dataclass(frozen=True, eq=False)
class Paired:
    """One score on the vignettes that have it for both."""

    shared: Mask
    before: Floats
    after: Floats

    @classmethod
    def of(cls, before: Floats, after: Floats) -> Self:
        shared = ~np.isnan(before) & ~np.isnan(after)
        return cls(shared, before[shared], after[shared])

    @property
    def n(self) -> int:
        return len(self.before)

    @property
    def value(self) -> float:
        return round(float((self.after - self.before).mean()), DECIMALS) if self.n else nan

    @property
    def deviation(self) -> float:
        return float((self.after - self.before).std(ddof=1)) if self.n > 1 else nan

    @property
    def bounds(self) -> tuple[float, float]:
        """Each is one-sided. NaN below two vignettes, and so neither above nor below any margin."""
        reach = stdtrit(self.n - 1, CONFIDENCE) * self.deviation / sqrt(self.n) if self.n > 1 else nan
        low, high = np.round(np.clip([self.value - reach, self.value + reach], -100, 100), DECIMALS).tolist()
        return low, high

    @property
    def p_value(self) -> float:
        """Two-sided, against no difference."""
        if self.n < 2 or abs(self.value) < NEGLIGIBLE:
            return 1.0
        ratio = abs(self.value) * sqrt(self.n) / self.deviation if self.deviation else inf
        return float(2 * stdtr(self.n - 1, -ratio))

    def as_statistic(self) -> Statistic:
        return statistic(mean_estimates((self.after - self.before)[None], NONE_IN_COMMON, (-100, 100))[0])

    def vignettes_to_settle(self, margin: float) -> float:
        """If it stays as it is: for its bound to clear the margin or, beyond the margin, to leave out 0."""
        room = self.value + margin if self.value >= -margin else -self.value
        if self.n < 2 or room < NEGLIGIBLE:
            return inf
        return ceil(((ndtri(CONFIDENCE) + ndtri(POWER)) * self.deviation / room) ** 2)


@dataclass(frozen=True)
class SignTest:
    """On the vignettes where the two differ: is the candidate's figure the higher more often?"""

    higher: int
    lower: int

    @classmethod
    def of(cls, before: Floats, after: Floats) -> Self:
        return cls(int((after > before + NEGLIGIBLE).sum()), int((after < before - NEGLIGIBLE).sum()))

    @classmethod
    def on_equal_repeats(cls, baseline: Side, before: Floats, candidate: Side, after: Floats) -> Self:
        """The side with more repeats has more chances of a rare event, which would tilt the signs."""
        repeats = np.minimum(baseline.counts(), candidate.counts())
        return cls.of(baseline.means_of_first(before, repeats), candidate.means_of_first(after, repeats))

    @property
    def p_value(self) -> float:
        """Exact, and one-sided."""
        return float(bdtr(self.lower, self.higher + self.lower, 0.5)) if self.higher else 1.0


def repeats_to_settle(baseline: Side, candidate: Side, score: str, paired: Paired, vignettes: float) -> float:
    """The repeats of each that would do as well as so many vignettes. With no repeats to go by, all the spread is
    taken for chance between conversations, which gives the fewest that could do."""
    sides = (baseline, candidate)
    within = np.array([side.variance_within(side.scores[score]) for side in sides])
    within[np.isnan(within)] = paired.deviation**2 / 2 if np.isnan(within).all() else np.nanmean(within)
    counts = [side.counts(~np.isnan(side.scores[score]))[paired.shared] for side in sides]
    chance = sum(variance * (1 / count).mean() for variance, count in zip(within, counts, strict=True))
    room = paired.deviation**2 * paired.n / vignettes - max(0, paired.deviation**2 - chance)
    return ceil(within.sum() / room) if room > NEGLIGIBLE else inf
