"""A flat list of cells that share a scale. Every agreement formula is a sum over one of these."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from analytics.stats.distances import DistanceMetric
from analytics.stats.estimate import Floats, Integers, Mask
from analytics.stats.jackknife import leave_one_out, sums


def dot(left: np.ndarray, right: np.ndarray) -> Floats:
    """Along the options. On so short an axis, einsum is several times faster than `sum`."""
    return np.asarray(np.einsum("...c,...c->...", left, right))


@dataclass(frozen=True, eq=False)
class Units:
    metric: DistanceMetric
    shape: tuple[int, int]  # how many clusters and items there are, with or without a unit
    cluster: Integers
    item: Integers
    counts: Floats  # units x options: how many clinicians gave each answer
    judge: Integers  # negative where there is no substantive answer
    consensus: Integers  # likewise

    def where(self, keep: Mask) -> Self:
        if keep.all():
            return self
        kept = np.flatnonzero(keep)
        return replace(
            self,
            cluster=self.cluster[kept],
            item=self.item[kept],
            counts=self.counts.take(kept, axis=0),
            judge=self.judge[kept],
            consensus=self.consensus[kept],
        )

    def total(self, values: np.ndarray) -> Floats:
        """Sums per item, over all clusters and then without each: (1 + clusters) x items x ..."""
        per_cluster = sums(self._slots, values, self.shape[0] * self.shape[1])
        return leave_one_out(per_cluster.reshape(*self.shape, *values.shape[1:]))

    def one_hot(self, codes: Integers) -> Floats:
        return np.eye(self.metric.size).take(codes, axis=0)

    @cached_property
    def raters(self) -> Floats:
        return np.einsum("nc->n", self.counts)

    @cached_property
    def cells(self) -> Floats:
        return self.total(np.ones(len(self.item)))

    @cached_property
    def answers(self) -> Floats:
        return self.total(self.raters)

    @cached_property
    def varies(self) -> Mask:
        """Whether more than one option was used."""
        return dot(self.margins, self.margins) < self.answers**2

    @cached_property
    def mean_shares(self) -> Floats:
        """Each option's share of a cell's answers, averaged over the cells that have any."""
        rated = self.rated
        return rated.total(rated.counts / rated.raters[:, None]) / np.maximum(rated.cells, 1)[..., None]

    @cached_property
    def coincidences(self) -> Floats:
        """Items x options x options, for shared cells: each ordered pair of answers, weighing 1/(m-1)."""
        weighted = self.counts / (self.raters[:, None] - 1)
        rows = [
            sums(self.item, weighted[:, [option]] * (self.counts - itself), self.shape[1])
            for option, itself in enumerate(np.eye(self.metric.size))
        ]
        return np.stack(rows, axis=1)

    @cached_property
    def margins(self) -> Floats:
        return self.total(self.counts)

    @cached_property
    def judge_margins(self) -> Floats:
        """The judge's answers, each counted once for every clinician that it is compared with."""
        return self.total(self.one_hot(self.judge) * self.raters[:, None])

    @cached_property
    def shared(self) -> Self:
        """The cells that two or more clinicians answered."""
        return self.where(self.raters >= 2)

    @cached_property
    def judged(self) -> Self:
        """The shared cells that the judge answered too."""
        return self.shared.where(self.shared.judge >= 0)

    @cached_property
    def rated(self) -> Self:
        """The cells that any clinician answered."""
        return self.where(self.raters >= 1)

    @cached_property
    def rated_and_judged(self) -> Self:
        return self.rated.where(self.rated.judge >= 0)

    @cached_property
    def eligible(self) -> Self:
        return self.where(self.consensus >= 0)

    @cached_property
    def judge_and_consensus(self) -> Self:
        """The judge and the consensus as a panel of two."""
        both = self.eligible.where(self.eligible.judge >= 0)
        return replace(both, counts=both.one_hot(both.judge) + both.one_hot(both.consensus))

    @cached_property
    def _slots(self) -> Integers:
        return self.cluster * self.shape[1] + self.item
