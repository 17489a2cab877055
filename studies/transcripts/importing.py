"""Stores transcripts: all of an import, or none of it."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from django.db import connection
from django.utils import timezone

from studies.bulk import insert_like
from studies.files.notes import add_note
from studies.files.records import MISSING_VALUES, TranscriptRecord
from studies.files.sides import Side, Sides
from studies.files.sources import Source
from studies.files.transcripts import read_transcripts
from studies.holdout import split_new_clusters, stop_waiting
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Cluster, Split, Study
from studies.transcripts.differences import check_not_misread, contradiction
from studies.transcripts.import_warnings import watched
from studies.transcripts.models import Configuration, Purpose, Transcript, Vignette
from studies.transcripts.staging import BATCH, Staged, staged
from studies.transcripts.stated_split import StatedSplit

# What must match for a known id to be the same transcript, by the name that a user knows it by.
_IDENTITY = {
    "text": "hash",
    "model": "configuration__model",
    "provider": "configuration__provider",
    "prompt": "configuration__prompt",
    "reasoning": "configuration__reasoning",
    "release": "configuration__release",
    "vignette": "vignette__key",
    "protocol": "protocol",
    "risks": "risks",
    "purpose": "purpose",
}
_COLUMNS = (
    *("key", "hash", "turns", "shuffle", "protocol", "risks", "metadata", "messages"),
    *("cluster_id", "configuration_id", "vignette_id", "created_at", "unlisted"),
)
_ARE_UNLISTED = (
    "Unlisted transcripts stay out of the gate and of every public figure until an admin lists them."
)
_STAY = "Some of these are in the study already, and stay {}. An import does not list or unlist a transcript."


def import_transcripts(
    study: Study,
    sources: list[Source],
    *,
    model: str | None = None,
    purpose: str = Purpose.BENCHMARK,
    unlisted: bool = False,
) -> ImportResult:
    result, sides = ImportResult(), Sides()
    records = read_transcripts(sources, result.notes, model=model, sides=sides)
    records = watched(study, records, result.warnings, is_ranked=purpose == Purpose.BENCHMARK)
    with staged(study, records, result.notes, unlisted=unlisted) as batches:
        store_staged(study, batches, purpose, sides, result)
    return result


def store_transcripts(
    study: Study, records: Iterable[TranscriptRecord], purpose: str = Purpose.BENCHMARK
) -> ImportResult:
    result = ImportResult()
    with staged(study, records, result.notes) as batches:
        store_staged(study, batches, purpose, Sides(), result)
    return result


def store_staged(
    study: Study, batches: Iterable[list[Staged]], purpose: str, sides: Sides, result: ImportResult
) -> None:
    with locked(study):
        writer, stated, of_unlisted = _Writer(study, purpose), StatedSplit(), StatedSplit()
        for batch in batches:
            _state_sides(study, batch, sides, stated, of_unlisted)
            writer.store(_count_new(study, batch, purpose, result))
            writer.adopt(batch)
        if purpose == Purpose.BENCHMARK:
            # An unlisted transcript can give a side to a cluster that it brings, as in an export, and moves no other.
            for key in writer.settle(of_unlisted.sides):
                stated.sides[key] |= of_unlisted.sides[key]
            changes = stated.changes_to(study, writer.created)
            result.notes += changes.notes()
            changes.store()
            split_new_clusters(study, [pk for key, pk in writer.created.items() if key not in stated.sides])


def check_staged(
    study: Study, batches: Iterable[list[Staged]], purpose: str, sides: Sides, result: ImportResult
) -> None:
    """What `store_staged` would report, without its lock."""
    stated = StatedSplit()
    for batch in batches:
        _state_sides(study, batch, sides, stated, StatedSplit())
        _count_new(study, batch, purpose, result)
    if purpose == Purpose.BENCHMARK:
        result.notes += stated.changes_to(study).notes()


def _state_sides(
    study: Study, batch: list[Staged], sides: Sides, stated: StatedSplit, of_unlisted: StatedSplit
) -> None:
    if sides:
        # The file may leave out the vignette of a transcript that the study has.
        stored = study.transcripts.filter(key__in=[row.id for row in batch])
        known = {row[0]: row[1:] for row in stored.values_list("key", "cluster__key", "unlisted")}
        for row in batch:
            cluster, unlisted = known.get(row.id) or (_benchmark_cluster(row), row.unlisted)
            (of_unlisted if unlisted or row.unlisted else stated).add(
                cluster, sides.get(row.id, Side.UNSTATED)
            )


def _benchmark_cluster(row: Staged) -> str:
    return f"vignette:{row.vignette}" if row.vignette else f"transcript:{row.id}"


def _count_new(study: Study, batch: list[Staged], purpose: str, result: ImportResult) -> list[Staged]:
    """Those that the study lacks. One that it has must be the same."""
    check_not_misread(study, batch)
    stored = study.transcripts.filter(key__in=[row.id for row in batch])
    known = {key: values for key, *values in stored.values_list("key", *_IDENTITY.values())}
    unlisted = set(stored.filter(unlisted=True).values_list("key", flat=True)) if known else set()
    new = []
    for row in batch:
        given: dict[str, Any] = {"text": row.hash, "purpose": purpose}
        values = [given[name] if name in given else getattr(row, name) for name in _IDENTITY]
        if row.id not in known:
            known[row.id] = values
            new.append(row)
            if row.unlisted and purpose == Purpose.BENCHMARK:
                unlisted.add(row.id)
                add_note(result.notes, _ARE_UNLISTED)
            continue
        for name, old, value in zip(_IDENTITY, known[row.id], values, strict=True):
            # A file that says less than the study knows contradicts nothing, unless what it knows is "NA".
            if value != old and (value not in ("", None) or (name == "vignette" and old in MISSING_VALUES)):
                raise contradiction(study, row, name, old, value)
        result.unchanged += 1
        if row.unlisted != (row.id in unlisted) and purpose == Purpose.BENCHMARK:
            add_note(result.notes, _STAY.format("listed" if row.unlisted else "unlisted"))
    result.added += len(new)
    return new


class _Writer:
    def __init__(self, study: Study, purpose: str) -> None:
        self.study = study
        self.purpose = purpose
        # The same for every batch, which is what tells one import from another.
        self.now = timezone.now()
        self.at = connection.ops.adapt_datetimefield_value(self.now)
        # The clusters that need a side, and those that it made for unlisted transcripts alone.
        self.created: dict[str, int] = {}
        self.waiting: dict[str, int] = {}
        self.configurations: dict[tuple[str, ...], int] = {}

    def store(self, new: list[Staged]) -> None:
        listed = {self._cluster_key(row) for row in new if not self._is_unlisted(row)}
        clusters = self._clusters({self._cluster_key(row) for row in new}, listed)
        vignettes = self._vignettes([row for row in new if row.vignette])
        values = [
            (
                *(row.id, row.hash, row.turns, row.shuffle, row.protocol),
                *(None if row.risks is None else json.dumps(row.risks), row.metadata_json, row.messages_json),
                *(clusters[self._cluster_key(row)], self._configuration(row), vignettes.get(row.vignette)),
                *(self.at, self._is_unlisted(row)),
            )
            for row in new
        ]
        insert_like(Transcript(study=self.study, purpose=self.purpose), _COLUMNS, values)

    def settle(self, keys: Collection[str]) -> list[str]:
        """Those of these clusters that the import made. None of them waits any longer."""
        waiting = {key: pk for key, pk in self.waiting.items() if key in keys}
        ids = list(waiting.values())
        for start in range(0, len(ids), BATCH):
            self.study.clusters.filter(pk__in=ids[start : start + BATCH]).update(awaits_split=False)
        self.created |= waiting
        return [key for key in keys if key in self.created]

    def _is_unlisted(self, row: Staged) -> bool:
        return row.unlisted and self.purpose == Purpose.BENCHMARK

    def adopt(self, batch: list[Staged]) -> None:
        """Or a file that is imported into a new edition would be ranked without its rated transcripts."""
        if self.study.edition > 1:
            keys = [row.id for row in batch if not row.unlisted]
            self.study.transcripts.inherited().filter(key__in=keys).update(adopted_at=self.now)

    def _cluster_key(self, row: Staged) -> str:
        return _benchmark_cluster(row) if self.purpose == Purpose.BENCHMARK else self.purpose

    def _clusters(self, keys: set[str], listed: set[str]) -> dict[str, int]:
        rows = list(self.study.clusters.filter(key__in=keys).values_list("key", "pk", "awaits_split"))
        ids = {key: pk for key, pk, _ in rows}
        if waited := [pk for key, pk, waits in rows if waits and key in listed]:
            self.created |= stop_waiting(self.study.clusters.filter(pk__in=waited))
        missing = sorted(keys - ids.keys())
        insert_like(
            Cluster(study=self.study, split=Split.TUNING),
            ["key", "awaits_split"],
            ([key, key not in listed] for key in missing),
        )
        created = dict(self.study.clusters.filter(key__in=missing).values_list("key", "pk"))
        for key, pk in created.items():
            (self.created if key in listed else self.waiting)[key] = pk
        return ids | created

    def _vignettes(self, rows: list[Staged]) -> dict[str, int]:
        risks = {row.vignette: row.risks for row in reversed(rows)}
        ids = dict(self.study.vignettes.filter(key__in=risks).values_list("key", "pk"))
        created = Vignette.objects.bulk_create(
            Vignette(study=self.study, key=key, risks=risks[key]) for key in sorted(risks.keys() - ids.keys())
        )
        return ids | {vignette.key: vignette.pk for vignette in created}

    def _configuration(self, row: Staged) -> int | None:
        parts = (row.model, row.provider, row.prompt, row.reasoning, row.release)
        if row.model and parts not in self.configurations:
            fields: dict[str, Any] = dict(
                zip(("model", "provider", "prompt", "reasoning", "release"), parts, strict=True)
            )
            self.configurations[parts] = Configuration.objects.get_or_create(study=self.study, **fields)[0].pk
        return self.configurations.get(parts)
