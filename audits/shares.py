"""Shares of cases that come in clusters, such as the twelve prompts of one instance."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from analytics.stats.estimate import Estimate
from analytics.stats.means import as_estimates
from analytics.stats.wilson import ALPHA, clustered_wilson

# A cluster, and how many hits there were in how many trials.
Count = tuple[Hashable, float, int]
_ONE_CLUSTER = "An interval needs 2 instances, scenarios or vignettes, and this figure rests on 1."


def share(counts: Iterable[Count], if_empty: str, alpha: float = ALPHA) -> Estimate:
    return mean_share([counts], if_empty, alpha)


def mean_share(groups: Sequence[Iterable[Count]], if_empty: str, alpha: float = ALPHA) -> Estimate:
    """The mean of the groups' shares, each group weighing the same. `n` counts trials."""
    tables = [_by_cluster(counts) for counts in groups]
    hits, trials = np.zeros((2, 1, len(tables), max(map(len, tables), default=0)))
    for group, table in enumerate(tables):
        for cluster, totals in enumerate(table):
            hits[0, group, cluster], trials[0, group, cluster] = totals
    return as_estimates(clustered_wilson(hits, trials, alpha), if_empty, _ONE_CLUSTER)[0]


def _by_cluster(counts: Iterable[Count]) -> list[list[float]]:
    totals: dict[Hashable, list[float]] = {}
    for cluster, hits, trials in counts:
        total = totals.setdefault(cluster, [0, 0])
        total[0] += hits
        total[1] += trials
    return list(totals.values())
