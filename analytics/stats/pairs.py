"""Cohen's kappa between each two clinicians."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from analytics.stats.estimate import Json
from analytics.stats.figures import Figure, by_item
from analytics.stats.judged import cross_kappa
from analytics.stats.panel import Panel
from analytics.stats.ratio import Ratio
from analytics.stats.tally import Tally, group_items
from analytics.stats.units import Units

NOTHING_IN_COMMON = "These two raters never answered the same question on the same transcript."


def cohen_kappa(units: Units) -> Ratio:
    return cross_kappa(units, units.metric.unequal, NOTHING_IN_COMMON)


def cohen_kappa_linear(units: Units) -> Ratio:
    return cross_kappa(units, units.metric.linear, NOTHING_IN_COMMON)


def cohen_kappa_quadratic(units: Units) -> Ratio:
    return cross_kappa(units, units.metric.quadratic, NOTHING_IN_COMMON)


def headline_kappa(units: Units) -> Ratio:
    return cross_kappa(units, units.metric.headline, NOTHING_IN_COMMON)


PAIR_FIGURES: dict[str, Figure] = {
    "kappa": cohen_kappa,
    "kappa_linear": cohen_kappa_linear,
    "kappa_quadratic": cohen_kappa_quadratic,
}


def pair_tallies(panel: Panel) -> Iterator[tuple[list[str], Tally]]:
    """For each two clinicians who rated anything, their common cells, with the first in the judge's place."""
    rated, groups = panel.rated, group_items(panel.rubric)
    for first, second in combinations(np.flatnonzero(rated.any(axis=0)), 2):
        rows = rated[:, first] & rated[:, second]
        left, right = panel.clinicians[rows, first], panel.clinicians[rows, second]
        tally = Tally.of_codes(groups, panel.clusters[rows], right[:, None], left, cells=left >= 0)
        yield [panel.raters[first], panel.raters[second]], tally


def pairs_by_item(panel: Panel) -> list[list[Json]]:
    items: list[list[Json]] = [[] for _ in panel.rubric.items]
    for raters, tally in pair_tallies(panel):
        for pairs, figures in zip(items, by_item(tally, PAIR_FIGURES), strict=True):
            pairs.append({"raters": list(raters), **figures})
    return items
