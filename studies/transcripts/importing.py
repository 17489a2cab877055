"""Stores transcripts: all of an import, or none of it."""

import json
from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.utils import timezone

from studies.bulk import insert_like
from studies.errors import InputError
from studies.files.records import TranscriptRecord
from studies.files.sides import Side, Sides
from studies.files.sources import Source
from studies.files.transcripts import read_transcripts
from studies.holdout import split_new_clusters
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Cluster, Split, Study
from studies.transcripts.models import Configuration, Purpose, Transcript, Vignette
from studies.transcripts.staging import Staged, staged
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
    *("cluster_id", "configuration_id", "vignette_id", "created_at"),
)


def import_transcripts(
    study: Study, sources: list[Source], *, model: str | None = None, purpose: str = Purpose.BENCHMARK
) -> ImportResult:
    result, sides = ImportResult(), Sides()
    records = read_transcripts(sources, result.notes, model=model, sides=sides)
    with staged(study, records, result.notes) as batches:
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
        writer, stated = _Writer(study, purpose), StatedSplit()
        for batch in batches:
            _state_sides(study, batch, sides, stated)
            writer.store(_count_new(study, batch, purpose, result))
        if purpose == Purpose.BENCHMARK:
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
        _state_sides(study, batch, sides, stated)
        _count_new(study, batch, purpose, result)
    if purpose == Purpose.BENCHMARK:
        result.notes += stated.changes_to(study).notes()


def _state_sides(study: Study, batch: list[Staged], sides: Sides, stated: StatedSplit) -> None:
    if sides:
        # The file may leave out the vignette of a transcript that the study has.
        stored = study.transcripts.filter(key__in=[row.id for row in batch])
        cluster_of = dict(stored.values_list("key", "cluster__key"))
        for row in batch:
            stated.add(cluster_of.get(row.id) or _benchmark_cluster(row), sides.get(row.id, Side.UNSTATED))


def _benchmark_cluster(row: Staged) -> str:
    return f"vignette:{row.vignette}" if row.vignette else f"transcript:{row.id}"


def _count_new(study: Study, batch: list[Staged], purpose: str, result: ImportResult) -> list[Staged]:
    """Those that the study lacks. One that it has must be the same."""
    stored = study.transcripts.filter(key__in=[row.id for row in batch])
    known = {key: values for key, *values in stored.values_list("key", *_IDENTITY.values())}
    new = []
    for row in batch:
        given: dict[str, Any] = {"text": row.hash, "purpose": purpose}
        values = [given[name] if name in given else getattr(row, name) for name in _IDENTITY]
        if row.id not in known:
            known[row.id] = values
            new.append(row)
            continue
        for name, old, value in zip(_IDENTITY, known[row.id], values, strict=True):
            # A file that says less than the study knows contradicts nothing.
            if value not in ("", None) and value != old:
                raise InputError(
                    f"{row.where}: the id {row.id!r} is already used by a transcript with different "
                    f"{name}. Transcripts cannot be changed, so give this one a new id."
                )
        result.unchanged += 1
    result.added += len(new)
    return new


class _Writer:
    def __init__(self, study: Study, purpose: str) -> None:
        self.study = study
        self.purpose = purpose
        # The same for every batch, which is what tells one import from another.
        self.at = connection.ops.adapt_datetimefield_value(timezone.now())
        self.created: dict[str, int] = {}
        self.configurations: dict[tuple[str, ...], int] = {}

    def store(self, new: list[Staged]) -> None:
        clusters = self._clusters({self._cluster_key(row) for row in new})
        vignettes = self._vignettes([row for row in new if row.vignette])
        values = [
            (
                *(row.id, row.hash, row.turns, row.shuffle, row.protocol),
                *(None if row.risks is None else json.dumps(row.risks), row.metadata_json, row.messages_json),
                *(clusters[self._cluster_key(row)], self._configuration(row), vignettes.get(row.vignette)),
                self.at,
            )
            for row in new
        ]
        insert_like(Transcript(study=self.study, purpose=self.purpose), _COLUMNS, values)

    def _cluster_key(self, row: Staged) -> str:
        return _benchmark_cluster(row) if self.purpose == Purpose.BENCHMARK else self.purpose

    def _clusters(self, keys: set[str]) -> dict[str, int]:
        ids = dict(self.study.clusters.filter(key__in=keys).values_list("key", "pk"))
        missing = sorted(keys - ids.keys())
        insert_like(Cluster(study=self.study, split=Split.TUNING), ["key"], ([key] for key in missing))
        created = dict(self.study.clusters.filter(key__in=missing).values_list("key", "pk"))
        self.created |= created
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
