"""The transcripts that a leaderboard rests on, as arrays. Their text is never read."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from math import inf, nan

import numpy as np
from django.db.models import QuerySet
from django.db.models.fields.json import KT

from analytics.stats.estimate import Floats, Integers, Mask
from analytics.stats.ranks import vignette_means
from studies.editions import of_this_edition
from studies.models import Study
from studies.transcripts.models import Transcript


@dataclass(frozen=True, eq=False)
class Sample:
    """Arrays have an entry per transcript. `owner` and `cluster` are positions in the two lists of ids."""

    ids: Integers
    owner: Integers
    cluster: Integers
    vignette_ids: Integers  # 0 for none
    protocols: list[str]
    costs: Floats
    configuration_ids: list[int]  # 0 for transcripts that name no model
    cluster_ids: list[int]
    hash: str

    def means(self, values: Floats) -> Floats:
        """Configurations x vignettes, with repeats averaged."""
        return vignette_means(values, self.owner, self.cluster, *self._shape)

    def totals(self, values: Floats | Mask) -> Floats:
        """Configurations x vignettes, with repeats added up."""
        slots = np.ravel_multi_index((self.owner, self.cluster), self._shape)
        return np.bincount(slots, values, self._shape[0] * self._shape[1]).reshape(self._shape).astype(float)

    def count(self, chosen: Mask) -> Integers:
        """How many of each configuration's transcripts are chosen."""
        return np.bincount(self.owner[chosen], minlength=len(self.configuration_ids))

    def protocols_among(self, chosen: Mask) -> list[str]:
        return sorted({self.protocols[position] for position in np.flatnonzero(chosen).tolist()})

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.configuration_ids), len(self.cluster_ids)


def benchmark_transcripts(study: Study, hidden: Collection[int]) -> QuerySet[Transcript]:
    return of_this_edition(study).listed().exclude(configuration__in=hidden)


def load_sample(transcripts: QuerySet[Transcript]) -> Sample | None:
    fields = ("pk", "configuration", "cluster", "vignette", "protocol", "hash")
    rows = list(transcripts.order_by("pk").values_list(*fields, KT("metadata__cost_usd")))
    if not rows:
        return None
    ids, configurations, clusters, vignettes, protocols, hashes, costs = zip(*rows, strict=True)
    configuration_ids, owner = np.unique([pk or 0 for pk in configurations], return_inverse=True)
    cluster_ids, cluster = np.unique(clusters, return_inverse=True)
    return Sample(
        ids=np.array(ids),
        owner=owner,
        cluster=cluster,
        vignette_ids=np.array([pk or 0 for pk in vignettes]),
        protocols=list(protocols),
        costs=np.array([nan if cost is None else _dollars(cost) for cost in costs]),
        configuration_ids=configuration_ids.tolist(),
        cluster_ids=cluster_ids.tolist(),
        hash=hashlib.sha256("".join(hashes).encode()).hexdigest(),
    )


def _dollars(cost: str | float) -> float:
    """Imported metadata can hold anything. What is no price counts as not measured."""
    try:
        dollars = float(cost)
    except ValueError:
        return nan
    return dollars if 0 <= dollars < inf else nan
