"""A panel laid out for the formulas: its items grouped by scale, so that each group is one array pass."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self, TypeVar

import numpy as np

from analytics.stats.consensus import consensus, count_answers
from analytics.stats.distances import DistanceMetric
from analytics.stats.estimate import Integers, Mask
from analytics.stats.jackknife import number_clusters
from analytics.stats.panel import Panel
from analytics.stats.ratio import Ratio
from analytics.stats.units import Units
from studies.rubrics.codes import UNANSWERED, Codes
from studies.rubrics.rubric import Rubric

Formula = Callable[[Units], Ratio]
T = TypeVar("T")


@dataclass(frozen=True)
class ScaleGroup:
    """The items that share a ruler."""

    metric: DistanceMetric
    items: list[int]  # their positions in the rubric
    cells: Integers
    item_of_cell: Integers  # counted within the group


def group_items(
    rubric: Rubric, metric: DistanceMetric | None = None, only: list[int] | None = None
) -> list[ScaleGroup]:
    """With `metric`, one group of every item, for answers that have been recoded on to it."""
    metrics = {key: metric or DistanceMetric.of(scale) for key, scale in rubric.scales.items()}
    members = defaultdict(list)
    for position, item in enumerate(rubric.items.values()):
        if only is None or position in only:
            members[metrics[item.scale]].append(position)
    cells_of = list(rubric.cells_of.values())
    groups = []
    for shared, items in members.items():
        pairs = [(cell.index, number) for number, item in enumerate(items) for cell in cells_of[item]]
        groups.append(ScaleGroup(shared, items, *np.array(pairs).T))
    return groups


def scored_items(rubric: Rubric) -> list[int]:
    """The items that are pooled: the scored ones or, in a rubric that scores none, all."""
    return [position for position, key in enumerate(rubric.items) if key in rubric.pooled]


def cells_by_item(rubric: Rubric) -> Mask:
    """Cells x items: which item each cell belongs to."""
    positions = {key: position for position, key in enumerate(rubric.items)}
    return np.eye(len(positions), dtype=bool)[[positions[cell.item.key] for cell in rubric.cells]]


def scored_cells(rubric: Rubric) -> Mask:
    return np.array([cell.item.key in rubric.pooled for cell in rubric.cells])


@dataclass(frozen=True, eq=False)
class Tally:
    groups: list[ScaleGroup]
    units: list[Units]
    _measured: dict[Formula, Ratio] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        panel: Panel,
        cells: Mask | None = None,
        outcomes: Codes | None = None,
        items: list[int] | None = None,
    ) -> Self:
        """`cells` (C, or T x C) and `items` keep only some. Pass `outcomes` if the consensus is known."""
        outcomes = consensus(panel) if outcomes is None else outcomes
        groups = group_items(panel.rubric, only=items)
        return cls.of_codes(groups, panel.clusters, panel.answers, panel.judge, outcomes, cells)

    @classmethod
    def of_codes(
        cls,
        groups: list[ScaleGroup],
        clusters: Integers,
        clinicians: Codes,
        judge: Codes | None = None,
        outcomes: Codes | None = None,
        cells: Mask | None = None,
    ) -> Self:
        blank = np.full((len(clusters), clinicians.shape[2]), UNANSWERED, dtype=np.int8)
        judge = blank if judge is None else judge
        outcomes = blank if outcomes is None else outcomes
        keep = (clinicians >= 0).any(axis=1) | (outcomes >= 0)
        if cells is not None:
            keep &= cells
        numbers, cluster_count = number_clusters(clusters)
        units = []
        for group in groups:
            rows, columns = np.nonzero(keep[:, group.cells])
            chosen = group.cells[columns]
            answers = clinicians[rows, :, chosen][:, :, None]
            units.append(
                Units(
                    group.metric,
                    (cluster_count, len(group.items)),
                    numbers[rows],
                    group.item_of_cell[columns],
                    count_answers(answers, group.metric.size)[:, 0].astype(float),
                    judge[rows, chosen],
                    outcomes[rows, chosen],
                )
            )
        return cls(groups, units)

    def measure(self, formula: Formula) -> Ratio:
        """The formula for every item kept, in the rubric's order."""
        if formula not in self._measured:
            self._measured[formula] = Ratio.join([formula(units) for units in self.units], self._order)
        return self._measured[formula]

    def per_item(self, describe: Callable[[Units], list[T]]) -> list[T]:
        described = [entry for units in self.units for entry in describe(units)]
        return [described[position] for position in self._order]

    @property
    def _order(self) -> Integers:
        return np.argsort([item for group in self.groups for item in group.items])
