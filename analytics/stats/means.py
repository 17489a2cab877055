"""Means and shares with their intervals, for every configuration at once. Arrays are K x V, as for ranks."""

import numpy as np

from analytics.stats.estimate import DECIMALS, Estimate, Floats, Integers, Mask
from analytics.stats.jackknife import UNBOUNDED, divide
from analytics.stats.scores import mean_of_known
from analytics.stats.special import stdtrit
from analytics.stats.wilson import clustered_wilson

SCORE = (0.0, 100.0)
ONE_VIGNETTE = "An interval needs 2 vignettes, and this figure rests on 1."


def t_quantile(vignettes: Integers | Floats | int) -> Floats:
    """For a 95% interval, or NaN below two vignettes. The function is slow, and few counts are distinct."""
    if np.ndim(vignettes) == 0:
        return np.asarray(stdtrit(vignettes - 1.0, 0.975))
    distinct, positions = np.unique(vignettes, return_inverse=True)
    return np.asarray(stdtrit(distinct - 1.0, 0.975)[positions]).reshape(np.shape(vignettes))


def group_means(means: Floats, groups: Mask, limits: tuple[float, float] = SCORE) -> Floats:
    """K x G x 4: the mean, the ends of its t interval and the count, within each of V x G groups."""
    known, members = ~np.isnan(means), groups.astype(float)
    # Centred first, so that the sum of squares keeps its precision.
    centre = mean_of_known(means, axis=1)[:, None]
    centred = np.where(known, means - centre, 0)
    count = known.astype(float) @ members
    shift = divide(centred @ members, count)
    spread = np.maximum(centred**2 @ members - count * shift**2, 0)
    margin = t_quantile(count) * np.sqrt(divide(spread, count * (count - 1)))
    value = centre + shift
    return np.stack([value, np.clip(value - margin, *limits), np.clip(value + margin, *limits), count], -1)


def mean_estimates(means: Floats, if_empty: str, limits: tuple[float, float] = UNBOUNDED) -> list[Estimate]:
    return as_estimates(group_means(means, np.ones((means.shape[1], 1), dtype=bool), limits)[:, 0], if_empty)


def share_estimates(hits: Floats, trials: Floats, if_empty: str) -> list[Estimate]:
    return as_estimates(clustered_wilson(hits[:, None], trials[:, None]), if_empty)


def as_estimates(figures: Floats, if_empty: str, if_single: str = ONE_VIGNETTE) -> list[Estimate]:
    """From K x 4: the value, the ends of its interval and the count."""
    estimates = []
    for value, low, high, count in np.round(figures, DECIMALS).tolist():
        if not count:
            estimates.append(Estimate.missing(if_empty))
        elif np.isnan(low):
            estimates.append(Estimate(value, None, None, int(count), if_single))
        else:
            estimates.append(Estimate(value, low, high, int(count)))
    return estimates
