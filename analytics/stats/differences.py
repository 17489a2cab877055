"""Differences between configurations: over the vignettes that both have, or unpaired where there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.stats.contrasts import difference
from analytics.stats.estimate import Estimate, Floats, Integers, Mask
from analytics.stats.jackknife import NEGLIGIBLE, divide
from analytics.stats.means import t_quantile
from analytics.stats.scores import mean_of_known

NONE_IN_COMMON = "No vignette has this score for both."


@dataclass(frozen=True, eq=False)
class Differences:
    scores: Floats
    known: Mask  # K x V
    centred: Floats  # K x V, and 0 where unknown
    # The rest are K x K.
    gaps: Floats  # the row's less the column's
    errors: Floats
    shared: Integers  # vignettes in common, with each one's own on the diagonal

    @classmethod
    def of(cls, means: Floats) -> Self:
        known, scores = ~np.isnan(means), mean_of_known(means, axis=1)
        centred, present = np.where(known, means - scores[:, None], 0), known.astype(float)
        shared, totals, squares = present @ present.T, centred @ present.T, centred**2 @ present.T
        shift, separate = divide(totals - totals.T, shared, 0), squares + squares.T
        spread = separate - 2 * centred @ centred.T - shared * shift**2
        variances = divide(np.where(spread > 1e-12 * separate, spread, 0), shared * (shared - 1), 0)
        own = divide(squares.diagonal(), shared.diagonal() * (shared.diagonal() - 1), 0)
        errors = np.sqrt(np.where(shared > 0, variances, np.add.outer(own, own)))
        gaps = scores[:, None] - scores + shift
        return cls(scores, known, centred, gaps, errors * (errors > NEGLIGIBLE), shared.astype(int))

    @property
    def vignettes(self) -> Integers:
        """K x K: how many each difference rests on. Unpaired, that is the count of the side with fewer."""
        own = self.shared.diagonal()
        return np.where(self.shared > 0, self.shared, np.minimum.outer(own, own))

    @property
    def partial(self) -> Mask:
        """K x K: the pairs that share some of their vignettes, and not all."""
        own = self.shared.diagonal()
        return np.asarray((self.shared > 0) & (self.shared < np.maximum.outer(own, own)))

    def clear_order(self) -> Integers:
        """K x K: 1 or -1 where the 95% interval of a difference leaves out zero, and otherwise 0."""
        gaps, margins = np.nan_to_num(self.gaps), t_quantile(self.vignettes) * self.errors
        return np.asarray(np.sign(gaps) * (np.abs(gaps) > margins + NEGLIGIBLE), dtype=int)

    def score_beside(self, own: int, other: int) -> float:
        """One's score on the vignettes that the other has too."""
        return float(self.scores[own] + self.centred[own, self.known[own] & self.known[other]].mean())

    def shifts(self, first: int, others: Integers) -> Floats:
        """How far each paired difference is from the gap between the two scores."""
        return np.asarray(self.gaps[first, others] - (self.scores[first] - self.scores[others]))

    def residuals(self, first: int, others: Integers) -> Floats:
        """Others x V: each paired difference less their mean, and 0 on a vignette that is not shared."""
        residuals = self.centred[first] - self.centred[others]
        residuals -= self.shifts(first, others)[:, None]
        residuals *= self.known[first] & self.known[others]
        return np.asarray(residuals)

    def average(self, pairs: Sequence[tuple[int, int]], weights: Sequence[float]) -> Estimate:
        """A weighted sum of differences, each the first's less the second's. They may share vignettes."""
        firsts, seconds = np.array(pairs).T
        influence = np.array(weights) @ np.array([self._influence(*pair) for pair in pairs])
        value = float(np.array(weights) @ self.gaps[firsts, seconds])
        return difference(value, float(np.linalg.norm(influence)), int(self.vignettes[firsts, seconds].min()))

    def _influence(self, first: int, second: int) -> Floats:
        """What each vignette adds to a difference's error: the squares add up to its variance."""

        def scaled(values: Floats, count: int) -> Floats:
            return np.asarray(values / np.sqrt(max(count * (count - 1), 1)))

        if shared := self.shared[first, second]:
            return scaled(self.residuals(first, np.array([second]))[0], shared)
        one, other = (scaled(self.centred[side], self.shared[side, side]) for side in (first, second))
        return one - other
