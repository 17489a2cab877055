"""Agreement among the members of a panel, item by item."""

from analytics.stats.estimate import Floats
from analytics.stats.jackknife import SHARE, divide
from analytics.stats.ratio import Ratio
from analytics.stats.units import Units, dot


def between(left: Floats, distance: Floats, right: Floats) -> Floats:
    """The distance summed over every pairing of two sets of answers, given as counts per option."""
    weighted = (left.reshape(-1, len(distance)) @ distance).reshape(left.shape)
    return dot(weighted, right)


def observed_disagreement(shared: Units, distance: Floats) -> Floats:
    """Each ordered pair weighs 1/(m-1), so that every answer counts once however many raters there are."""
    return shared.total(between(shared.counts, distance, shared.counts) / (shared.raters - 1))


def exact(units: Units) -> Ratio:
    shared = units.shared
    agreeing = dot(shared.counts, shared.counts - 1)
    pairs = shared.raters * (shared.raters - 1)
    return Ratio(shared.total(agreeing), shared.total(pairs), shared.cells, SHARE)


def kappa(units: Units) -> Ratio:
    shared, distance = units.shared, units.metric.headline
    expected = divide(between(shared.margins, distance, shared.margins), shared.answers, 0)
    return Ratio(expected - observed_disagreement(shared, distance), expected, shared.cells)


def fleiss_kappa(units: Units) -> Ratio:
    shared, distance = units.shared, units.metric.unequal
    shares = shared.mean_shares
    expected = shared.cells * between(shares, distance, shares)
    return Ratio(expected - _cell_disagreement(shared, distance), expected, shared.cells)


def gwet_ac1(units: Units) -> Ratio:
    return _gwet(units, units.metric.unequal)


def gwet_ac2(units: Units) -> Ratio:
    """Quadratic weights. A nominal scale has no near misses, so there it equals AC1."""
    return _gwet(units, units.metric.unequal if units.metric.level == "nominal" else units.metric.quadratic)


def _gwet(units: Units, distance: Floats) -> Ratio:
    # Gwet takes the options' shares from every rated cell, those with one rating included.
    shared, size = units.shared, units.metric.size
    shares = units.mean_shares
    chance = (1 - distance).sum() / (size * (size - 1)) * (1 - dot(shares, shares))
    expected = shared.cells * (1 - chance)
    return Ratio(
        expected - _cell_disagreement(shared, distance),
        expected,
        shared.cells,
        variation=shared.varies.astype(float),
    )


def _cell_disagreement(shared: Units, distance: Floats) -> Floats:
    pairs = shared.raters * (shared.raters - 1)
    return shared.total(between(shared.counts, distance, shared.counts) / pairs)
