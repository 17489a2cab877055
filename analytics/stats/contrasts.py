"""Weighted sums of means, each over its own vignettes. To compare two configurations, see `differences`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.stats.estimate import DECIMALS, Estimate, Floats, Integers
from analytics.stats.jackknife import divide
from analytics.stats.means import ONE_VIGNETTE, t_quantile
from analytics.stats.scores import mean_of_known


@dataclass(frozen=True, eq=False)
class Contrasts:
    scores: Floats
    covariance: Floats
    shared: Integers  # K x K counts of vignettes in common, with each one's own on the diagonal

    @classmethod
    def of(cls, means: Floats) -> Self:
        known = ~np.isnan(means)
        scores, count = mean_of_known(means, axis=1), known.sum(axis=1)
        centred = np.where(known, means - scores[:, None], 0)
        influence = divide(centred, np.sqrt(count * (count - 1.0))[:, None], 0)
        present = known.astype(float)
        return cls(scores, influence @ influence.T, (present @ present.T).astype(int))

    def weighted(self, weights: Floats) -> Estimate:
        """The sum of the scores with these weights: for a difference, 1 and -1."""
        used = np.flatnonzero(weights)
        value = float(weights[used] @ self.scores[used])
        error = float(np.sqrt(max(float(weights @ self.covariance @ weights), 0)))
        return difference(value, error, int(self.shared.diagonal()[used].min()))


def difference(value: float, error: float, vignettes: int) -> Estimate:
    """`vignettes` counts those in common or, unpaired, those of the side that has fewer."""
    if not vignettes:
        return Estimate.missing("One of the configurations has no such score.")
    if vignettes < 2:
        return Estimate(round(value, DECIMALS), None, None, vignettes, ONE_VIGNETTE)
    margin = float(t_quantile(vignettes)) * error
    low, high = max(value - margin, -100), min(value + margin, 100)
    return Estimate(round(value, DECIMALS), round(low, DECIMALS), round(high, DECIMALS), vignettes)
