"""Krippendorff's alpha. The package gives each value; the replicates come from subtracted totals."""

import krippendorff
import numpy as np

from analytics.stats.coefficients import between, observed_disagreement
from analytics.stats.distances import DistanceMetric
from analytics.stats.estimate import Floats
from analytics.stats.jackknife import divide
from analytics.stats.ratio import Ratio
from analytics.stats.units import Units, dot


def alpha(units: Units) -> Ratio:
    ratio = alpha_from_totals(units)
    shared = units.shared
    for item in np.flatnonzero(ratio.bottom[0] > 0):
        ratio.top[0, item] = ratio.bottom[0, item] * _from_package(
            shared.counts[shared.item == item], units.metric
        )
    return ratio


def alpha_from_totals(units: Units) -> Ratio:
    """Distances run from 0 to 1 on every scale, so that items can be pooled."""
    shared = units.shared
    if units.metric.level == "ordinal":
        observed, by_chance = _ordinal_disagreement(shared)
    else:
        distance = _fixed_distance(units.metric)
        observed = observed_disagreement(shared, distance)
        by_chance = between(shared.margins, distance, shared.margins)
    expected = divide(by_chance, shared.answers - 1, 0) * shared.varies
    return Ratio((expected - observed) * shared.varies, expected, shared.cells)


def _from_package(counts: Floats, metric: DistanceMetric) -> float:
    # The package holds cells x options x options in memory. Unused options do not affect alpha.
    used = counts.any(axis=0)
    return float(
        krippendorff.alpha(
            value_counts=counts[:, used].astype(int),
            value_domain=np.array(metric.values)[used],
            level_of_measurement=metric.level,
        )
    )


def _fixed_distance(metric: DistanceMetric) -> Floats:
    if metric.level == "nominal":
        return metric.unequal
    values = np.array(metric.values, dtype=float)
    size = values[:, None] + values if metric.level == "ratio" else np.ptp(values)
    return divide(values[:, None] - values, size, 0) ** 2


def _ordinal_disagreement(shared: Units) -> tuple[Floats, Floats]:
    """The ordinal distance is the squared gap between mid-ranks, which move with each cluster left out."""
    margins, tables = shared.margins, shared.coincidences
    # Mid-ranks are linear in the margins. Here they are measured from the first option's.
    size = shared.metric.size
    steps = np.triu(np.ones((size, size))) - np.eye(size) / 2
    ranks = (margins.reshape(-1, size) @ (steps - steps[:, :1])).reshape(margins.shape)
    ranks /= np.maximum(ranks[..., -1:], 0.5)

    # All cells at each replicate's ranks, less the left-out cluster's own cells at those ranks.
    crossed = (ranks.swapaxes(0, 1) @ tables).swapaxes(0, 1)
    everything = 2 * dot(ranks, ranks * margins[0] - crossed)
    at_own_ranks = _squared_gaps(shared.counts, shared.raters, ranks[1 + shared.cluster, shared.item])
    remaining = shared.total(at_own_ranks / (shared.raters - 1))
    return everything - (remaining[0] - remaining), _squared_gaps(margins, shared.answers, ranks)


def _squared_gaps(counts: Floats, answers: Floats, positions: Floats) -> Floats:
    """The squared gap between positions, summed over every ordered pair of answers."""
    return 2 * (answers * dot(counts * positions, positions) - dot(counts, positions) ** 2)
