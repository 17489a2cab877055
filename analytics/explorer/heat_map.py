"""Failure rates, item by configuration, with intervals that treat a vignette as one observation."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from analytics.explorer.exploration import Exploration
from analytics.explorer.findings import scored_items
from analytics.explorer.selection import Selection
from analytics.stats.estimate import Estimate, Integers, Mask
from analytics.stats.jackknife import divide
from analytics.stats.means import share_estimates
from studies.rubrics.definition import Item
from studies.templatetags.figures import figure

SHADES = 5
NOT_SCORED = "It was scored in none of these conversations."


@dataclass(frozen=True)
class Rate:
    estimate: Estimate
    failures: int
    selection: Selection  # lists exactly those failures

    @property
    def shade(self) -> int:
        return ceil(SHADES * (self.estimate.value or 0))

    @property
    def figure(self) -> str:
        return figure(self.estimate.value, "percent")

    @property
    def interval(self) -> str:
        low, high = self.estimate.low, self.estimate.high
        return "No interval" if low is None else f"{figure(low, 'percent')} to {figure(high, 'percent')}"

    @property
    def share(self) -> str:
        return f"{self.failures:,} of {self.estimate.n:,}"


@dataclass(frozen=True)
class HeatMapRow:
    item: Item | None  # None for any critical failure
    rates: list[Rate]


def worst_configurations(exploration: Exploration, chosen: Mask) -> Integers:
    """The positions of those with a score: by critical failure rate, and then by overall score."""
    found, sample = exploration.findings, exploration.catalogue.sample
    scored = chosen & ~np.isnan(found.scores[:, 0])
    counts = sample.count(scored)
    critical = divide(sample.count(scored & (found.critical_failure == 1)), counts)
    overall = divide(np.bincount(sample.owner[scored], found.scores[scored, 0], len(counts)), counts)
    order = np.lexsort([overall, -critical])
    return order[counts[order] > 0]


def heat_map(
    exploration: Exploration, selection: Selection, chosen: Mask, owners: list[int]
) -> list[HeatMapRow]:
    """`chosen` are the selection's transcripts, and `owners` the configurations to give a column."""
    items: list[Item | None] = [None, *scored_items(exploration.rubric)]
    rows, keys = [HeatMapRow(item, []) for item in items], list(exploration.catalogue.configurations)
    for owner in owners:
        figures = _rates(exploration, np.flatnonzero(chosen & (exploration.catalogue.sample.owner == owner)))
        for row, (estimate, failures) in zip(rows, figures, strict=True):
            failing = {"item": row.item.key} if row.item else {"critical": "yes"}
            row.rates.append(Rate(estimate, failures, selection.but(configuration=keys[owner], **failing)))
    return rows if any(item and item.critical for item in items) else rows[1:]


def _rates(exploration: Exploration, positions: Integers) -> list[tuple[Estimate, int]]:
    found, cluster = exploration.findings, exploration.catalogue.sample.cluster
    positions = positions[np.argsort(cluster[positions], kind="stable")]
    starts = np.flatnonzero(np.diff(cluster[positions], prepend=-1))
    critical = found.critical_failure[positions]
    hits, trials = (
        np.add.reduceat(np.column_stack(parts), starts, dtype=float).T
        for parts in (
            (critical == 1, found.item_failed[positions]),
            (~np.isnan(critical), found.item_scored[positions]),
        )
    )
    return list(
        zip(share_estimates(hits, trials, NOT_SCORED), hits.sum(axis=1).astype(int).tolist(), strict=True)
    )
