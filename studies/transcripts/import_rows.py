"""Writes a planned import's rows: to the study itself, under its lock, or to a hidden one, in steps."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db import connection
from django.db.models import Max, Min, Model
from django.utils import timezone

from studies.bulk import batches_of, insert_like
from studies.committed_imports import commit_import
from studies.hidden import Discarded, Hidden
from studies.holdout import stop_waiting
from studies.lifecycle import locked
from studies.models import Cluster, Split
from studies.steps import Steps
from studies.transcripts.import_plan import ImportPlan
from studies.transcripts.imports import imported_into
from studies.transcripts.models import Configuration, Transcript, Vignette
from studies.transcripts.name_search import read_again_from
from studies.transcripts.staging import BATCH

_COLUMNS = (
    *("key", "hash", "turns", "shuffle", "protocol", "risks", "metadata", "messages"),
    *("cluster_id", "configuration_id", "vignette_id", "created_at", "unlisted"),
)
_NAMES = ("model", "provider", "prompt", "reasoning", "release")


class ImportRows:
    def __init__(self, plan: ImportPlan, hidden: Hidden | None = None) -> None:
        self.plan, self.study, self.hidden = plan, plan.study, hidden
        self.owner = hidden.study if hidden else plan.study
        # The same for every row, which is what tells one import from another.
        self.at = timezone.now()
        # The import's number, if it adds anything.
        self.first_id: int | None = None
        # The clusters that need a side, and those that it made for unlisted transcripts alone.
        self.created: dict[str, int] = {}
        self.waiting: dict[str, int] = {}
        # Those of its transcripts, by id: whether it made them.
        self.configurations: dict[int, bool] = {}
        # The study's, before it was looked at for what it lacks.
        self._last_ids: dict[type[Model], int] = {}

    def write(self) -> None:
        if not self.plan.added:
            return
        for table in (Cluster, Vignette) if self.hidden else ():
            own = table._base_manager.filter(study=self.study)
            self._last_ids[table] = own.aggregate(last=Max("pk", default=0))["last"]
        before = self.owner.transcripts.aggregate(last=Max("pk", default=0))["last"]
        batches = self._transcripts(self._clusters(), self._configurations(), self._vignettes())
        insert = self._inserter(Transcript(study=self.owner, purpose=self.plan.purpose), _COLUMNS)
        for rows in batches:
            insert(rows)
        self.first_id = self.owner.transcripts.filter(pk__gt=before).aggregate(first=Min("pk"))["first"]

    @contextmanager
    def committing(self) -> Iterator[None]:
        """The transaction after which the hidden rows can only move to the study. Its configurations move at once.

        Raises `Discarded` or `IntegrityError` if the study has gained any of their keys.
        """
        assert self.hidden
        with locked(self.study), self.hidden.step():
            assert self.first_id
            last = self.owner.transcripts.aggregate(last=Max("pk"))["last"]
            # The explorer takes an import to be a range of ids.
            in_between = imported_into(self.study).filter(pk__range=(self.first_id, last))
            if in_between.exists() or not self.plan.is_current() or self._has_lost_a_key():
                raise Discarded
            self.at = timezone.now()
            self.owner.configurations.update(study=self.study)
            read_again_from(self.study, self.first_id)
            yield
            commit_import(self.study, self.owner, self.at)

    def _has_lost_a_key(self) -> bool:
        return any(
            table._base_manager.filter(
                study=self.owner,
                key__in=table._base_manager.filter(study=self.study, pk__gt=last).values("key"),
            ).exists()
            for table, last in self._last_ids.items()
        )

    def update_existing(self) -> None:
        """Under the study's lock."""
        waited = _among(self.study.clusters.filter(awaits_split=True), self.plan.listed_clusters)
        for ids in batches_of(list(waited.values()), BATCH):
            self.created |= stop_waiting(self.study.clusters.filter(pk__in=ids))
        # Or a file that is imported into a new edition would be ranked without its rated transcripts.
        for keys in batches_of(self.plan.adopted, BATCH):
            self.study.transcripts.inherited().filter(key__in=keys).update(adopted_at=self.at)

    def _inserter(self, blank: Model, columns: Sequence[str]) -> Callable[[Sequence[Any]], None]:
        insert = partial(insert_like, blank, columns)
        return partial(Steps(self.hidden.step).write, write=insert) if self.hidden else insert

    def _transcripts(
        self, clusters: dict[str, int], configurations: dict[tuple[str, ...], int], vignettes: dict[str, int]
    ) -> Iterator[list[tuple[Any, ...]]]:
        plan, at = self.plan, connection.ops.adapt_datetimefield_value(self.at)
        for batch, places in zip(plan.batches, plan.new, strict=True):
            yield [
                (
                    *(row.id, row.hash, row.turns, row.shuffle, row.protocol, _as_json(row.risks)),
                    *(row.metadata_json, row.messages_json, clusters[plan.cluster_of(row)]),
                    *(configurations.get(row.configuration), vignettes.get(row.vignette)),
                    *(at, plan.is_unlisted(row)),
                )
                for row in (batch[place] for place in places)
            ]

    def _clusters(self) -> dict[str, int]:
        wanted, listed = self.plan.clusters, self.plan.listed_clusters
        ids = _among(self.study.clusters, wanted)
        missing = {key: key not in listed for key in wanted if key not in ids}
        insert = self._inserter(Cluster(study=self.owner, split=Split.TUNING), ["key", "awaits_split"])
        insert(list(missing.items()))
        created = self._made(self.owner.clusters, missing)
        for key, pk in created.items():
            (self.created if key in listed else self.waiting)[key] = pk
        return ids | created

    def _vignettes(self) -> dict[str, int]:
        ids = _among(self.study.vignettes, self.plan.vignettes)
        missing = {key: _as_json(risks) for key, risks in self.plan.vignettes.items() if key not in ids}
        self._inserter(Vignette(study=self.owner), ["key", "risks"])(list(missing.items()))
        return ids | self._made(self.owner.vignettes, missing)

    def _made(self, rows: Any, keys: Collection[str]) -> dict[str, int]:
        if len(made := _among(rows, keys)) < len(keys):
            raise Discarded
        return made

    def _configurations(self) -> dict[tuple[str, ...], int]:
        wanted = self.plan.configurations
        known = {row[1:]: row[0] for row in self.study.configurations.values_list("pk", *_NAMES)}
        self._inserter(Configuration(study=self.owner), _NAMES)(
            [each for each in wanted if each not in known]
        )
        ids = {row[1:]: row[0] for row in self.owner.configurations.values_list("pk", *_NAMES)} | known
        self.configurations = {pk: names not in known for names, pk in ids.items() if names in wanted}
        return ids


def _as_json(risks: dict[str, str] | None) -> str | None:
    return None if risks is None else json.dumps(risks)


def _among(rows: Any, keys: Collection[str]) -> dict[str, int]:
    """By key, the ids of those that have these keys. Reading all of a study's is quicker than naming many."""
    chosen = rows.filter(key__in=list(keys)) if len(keys) <= BATCH else rows
    return {key: pk for key, pk in chosen.values_list("key", "pk") if key in keys}
