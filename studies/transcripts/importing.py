"""Stores transcripts: all of an import, or none of it.

Files are read, staged and compared with the study before the lock is taken. Under it, rows are only written, in
one transaction, so a crash leaves nothing behind and no reader sees part of an import.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import connection
from django.utils import timezone

from studies.bulk import insert_like
from studies.files.notes import add_note
from studies.files.records import TranscriptRecord
from studies.files.sides import Sides
from studies.files.sources import Source
from studies.files.transcripts import read_transcripts
from studies.holdout import split_new_clusters, stop_waiting
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Cluster, Split, Study
from studies.transcripts.import_plan import ImportPlan
from studies.transcripts.import_warnings import watched
from studies.transcripts.models import Configuration, Purpose, Transcript, Vignette
from studies.transcripts.staging import BATCH, staged

_COLUMNS = (
    *("key", "hash", "turns", "shuffle", "protocol", "risks", "metadata", "messages"),
    *("cluster_id", "configuration_id", "vignette_id", "created_at", "unlisted"),
)
_NAMES = ("model", "provider", "prompt", "reasoning", "release")


def import_transcripts(
    study: Study,
    sources: list[Source],
    *,
    model: str | None = None,
    purpose: str = Purpose.BENCHMARK,
    unlisted: bool = False,
) -> ImportResult:
    result = ImportResult()
    with planned_import(study, sources, result, model=model, purpose=purpose, unlisted=unlisted) as plan:
        store_planned(plan, result)
    return result


@contextmanager
def planned_import(
    study: Study,
    sources: list[Source],
    result: ImportResult,
    *,
    model: str | None = None,
    purpose: str = Purpose.BENCHMARK,
    unlisted: bool = False,
) -> Iterator[ImportPlan]:
    """For a caller that has more to do in the import's transaction, and must not begin it before this."""
    sides = Sides()
    records = read_transcripts(sources, result.notes, model=model, sides=sides)
    records = watched(study, records, result.warnings, is_ranked=purpose == Purpose.BENCHMARK)
    with staged(study, records, result.notes, unlisted=unlisted) as batches:
        yield ImportPlan(study, batches, purpose, sides)


def store_transcripts(
    study: Study, records: Iterable[TranscriptRecord], purpose: str = Purpose.BENCHMARK
) -> ImportResult:
    result = ImportResult()
    with staged(study, records, result.notes) as batches:
        store_planned(ImportPlan(study, batches, purpose, Sides()), result)
    return result


def store_planned(plan: ImportPlan, result: ImportResult) -> None:
    study = plan.study
    with locked(study):
        if not plan.is_current():
            plan = ImportPlan(study, plan.batches, plan.purpose, plan.sides)
        _report(plan, result)
        writer = _Writer(plan)
        writer.store()
        if plan.purpose == Purpose.BENCHMARK:
            stated, of_unlisted = plan.stated, plan.stated_of_unlisted
            # An unlisted transcript can give a side to a cluster that it brings, as in an export, and moves no other.
            for key in writer.settle(of_unlisted.sides):
                stated.sides[key] |= of_unlisted.sides[key]
            changes = stated.changes_to(study, writer.created)
            result.notes += changes.notes()
            changes.store()
            split_new_clusters(study, [pk for key, pk in writer.created.items() if key not in stated.sides])


def check_planned(plan: ImportPlan, result: ImportResult) -> None:
    """What `store_planned` would report, without its lock."""
    _report(plan, result)
    if plan.purpose == Purpose.BENCHMARK:
        result.notes += plan.stated.changes_to(plan.study).notes()


def _report(plan: ImportPlan, result: ImportResult) -> None:
    result.added += plan.added
    result.unchanged += plan.unchanged
    for note in plan.notes:
        add_note(result.notes, note)


class _Writer:
    def __init__(self, plan: ImportPlan) -> None:
        self.plan, self.study = plan, plan.study
        # The clusters that need a side, and those that it made for unlisted transcripts alone.
        self.created: dict[str, int] = {}
        self.waiting: dict[str, int] = {}

    def store(self) -> None:
        # The same for every row, which is what tells one import from another.
        now = timezone.now()
        if self.plan.added:
            rows = self._rows(self._clusters(), self._configurations(), self._vignettes(), now)
            insert_like(Transcript(study=self.study, purpose=self.plan.purpose), _COLUMNS, rows)
        # Or a file that is imported into a new edition would be ranked without its rated transcripts.
        for keys in _in_batches(self.plan.adopted):
            self.study.transcripts.inherited().filter(key__in=keys).update(adopted_at=now)

    def settle(self, keys: Collection[str]) -> list[str]:
        """Those of these clusters that the import made. None of them waits any longer."""
        waiting = {key: pk for key, pk in self.waiting.items() if key in keys}
        for ids in _in_batches(list(waiting.values())):
            self.study.clusters.filter(pk__in=ids).update(awaits_split=False)
        self.created |= waiting
        return [key for key in keys if key in self.created]

    def _rows(
        self,
        clusters: dict[str, int],
        configurations: dict[tuple[str, ...], int],
        vignettes: dict[str, int],
        now: datetime,
    ) -> Iterator[tuple[Any, ...]]:
        plan, at = self.plan, connection.ops.adapt_datetimefield_value(now)
        for batch, places in zip(plan.batches, plan.new, strict=True):
            for row in (batch[place] for place in places):
                risks = None if row.risks is None else json.dumps(row.risks)
                yield (
                    *(row.id, row.hash, row.turns, row.shuffle, row.protocol),
                    *(risks, row.metadata_json, row.messages_json, clusters[plan.cluster_of(row)]),
                    *(configurations.get(row.configuration), vignettes.get(row.vignette)),
                    *(at, plan.is_unlisted(row)),
                )

    def _clusters(self) -> dict[str, int]:
        wanted, listed = self.plan.clusters, self.plan.listed_clusters
        rows = _among(self.study.clusters, wanted, "awaits_split")
        ids = {key: pk for key, pk, _ in rows}
        for waited in _in_batches([pk for key, pk, waits in rows if waits and key in listed]):
            self.created |= stop_waiting(self.study.clusters.filter(pk__in=waited))
        missing = {key: key not in listed for key in wanted if key not in ids}
        insert_like(Cluster(study=self.study, split=Split.TUNING), ["key", "awaits_split"], missing.items())
        created = dict(_among(self.study.clusters, missing))
        for key, pk in created.items():
            (self.created if key in listed else self.waiting)[key] = pk
        return ids | created

    def _vignettes(self) -> dict[str, int]:
        ids = dict(_among(self.study.vignettes, self.plan.vignettes))
        missing = {key: risks for key, risks in self.plan.vignettes.items() if key not in ids}
        rows = ((key, None if risks is None else json.dumps(risks)) for key, risks in missing.items())
        insert_like(Vignette(study=self.study), ["key", "risks"], rows)
        return ids | dict(_among(self.study.vignettes, missing))

    def _configurations(self) -> dict[tuple[str, ...], int]:
        stored = self.study.configurations.values_list("pk", *_NAMES)
        known = {row[1:] for row in stored}
        missing = [names for names in self.plan.configurations if names not in known]
        insert_like(Configuration(study=self.study), _NAMES, missing)
        return {row[1:]: row[0] for row in stored.all()}


def _among(rows: Any, keys: Collection[str], *more: str) -> list[Any]:
    """The key and id of those that have these keys. Reading all of a study's is quicker than naming many."""
    chosen = rows.filter(key__in=list(keys)) if len(keys) <= BATCH else rows
    return [row for row in chosen.values_list("key", "pk", *more) if row[0] in keys]


def _in_batches(values: list[Any]) -> Iterator[list[Any]]:
    return (values[start : start + BATCH] for start in range(0, len(values), BATCH))
