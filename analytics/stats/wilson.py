"""Wilson's interval for a share of trials that come in clusters. benchmarks/stats_shares.py has its coverage."""

import numpy as np

from analytics.stats.estimate import DECIMALS, Floats
from analytics.stats.jackknife import divide
from analytics.stats.special import stdtrit

ALPHA = 0.05


def clustered_wilson(hits: Floats, trials: Floats, alpha: float = ALPHA) -> Floats:
    """From K x strata x clusters, K x 4: the mean of the strata's shares, its interval and the number of trials.

    The interval is taken at the effective sample size: the number of independent trials that would vary as much
    as the clusters do. Unlike a t interval it keeps its width at 0 and 1. It is NaN below two clusters.
    """
    totals, clusters = trials.sum(axis=2), (trials > 0).sum(axis=2)
    total, cluster_count, strata = totals.sum(axis=1), clusters.sum(axis=1), (totals > 0).sum(axis=1)
    shares = divide(hits.sum(axis=2), totals, 0)
    share = np.round(divide(shares.sum(axis=1), strata), DECIMALS)
    spread = share * (1 - share)

    residuals = ((hits - shares[..., None] * trials) ** 2).sum(axis=2)
    variances = divide(residuals * clusters, totals**2 * (clusters - 1), 0)
    # A lone cluster shows nothing of its stratum's variance, so it counts as a single trial.
    variance = divide(np.where(clusters == 1, spread[:, None], variances).sum(axis=1), strata**2)
    with np.errstate(divide="ignore", invalid="ignore"):
        # At 0 and 1 nothing shows that the trials of a cluster are independent.
        size = np.where(spread == 0, cluster_count, np.minimum(spread / variance, total))

    freedom = cluster_count - np.maximum((clusters > 1).sum(axis=1), 1)
    weight = divide(stdtrit(freedom, 1 - alpha / 2) ** 2, size)
    centre = (share + weight / 2) / (1 + weight)
    margin = np.sqrt(weight * spread + weight**2 / 4) / (1 + weight)
    return np.column_stack(
        [share, np.clip(centre - margin, 0, share), np.clip(centre + margin, share, 1), total]
    )
