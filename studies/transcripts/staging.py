"""Transcripts that have been read, checked and encoded, waiting in a temporary file to be stored.

All the slow work of an import happens here, before it takes the lock that raters' saves wait for on SQLite.
"""

import json
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from studies.errors import InputError
from studies.files.limits import MEGABYTE
from studies.files.records import TranscriptRecord
from studies.files.temporary import STEP_BYTES, append_pickled
from studies.files.vocabulary import Vocabulary
from studies.hashing import content_hash
from studies.models import Study
from studies.transcripts.numbered_samples import with_known_vignettes

BATCH = 500
_BATCH_CHARACTERS = 16 * MEGABYTE


class Former(NamedTuple):
    """A `Misreading`, as it would be stored."""

    fault: str
    id: str
    hash: str
    prompt: str


class Staged(NamedTuple):
    id: str
    where: str
    hash: str
    turns: int
    shuffle: int
    model: str
    provider: str
    prompt: str
    reasoning: str
    release: str
    vignette: str
    protocol: str
    risks: dict[str, str] | None
    metadata_json: str
    messages_json: str
    unlisted: bool
    misread: Former | None = None

    @property
    def configuration(self) -> tuple[str, ...]:
        return self.model, self.provider, self.prompt, self.reasoning, self.release


@contextmanager
def staged(
    study: Study, records: Iterable[TranscriptRecord], notes: list[str], *, unlisted: bool = False
) -> Iterator[Iterable[list[Staged]]]:
    """Reads every record, and then gives them back in batches. `unlisted` holds for all, whatever each says."""
    vocabulary = Vocabulary(study.rubric)
    records = with_known_vignettes(study, records)
    with SpooledTemporaryFile(STEP_BYTES) as spool:
        rows, count = (_stage(study, record, vocabulary, notes, unlisted) for record in records), 0
        while batch := _next_batch(rows):
            append_pickled(batch, spool)
            count += 1
        yield _Batches(spool, count)


def _next_batch(rows: Iterator[Staged]) -> list[Staged]:
    batch, size = [], 0
    for row in islice(rows, BATCH):
        batch.append(row)
        if (size := size + len(row.messages_json)) > _BATCH_CHARACTERS:
            break
    return batch


@dataclass(frozen=True)
class _Batches:
    """They can be read more than once."""

    spool: IO[bytes]
    count: int

    def __iter__(self) -> Iterator[list[Staged]]:
        self.spool.seek(0)
        for _ in range(self.count):
            yield pickle.load(self.spool)


def _stage(
    study: Study, record: TranscriptRecord, vocabulary: Vocabulary, notes: list[str], unlisted: bool
) -> Staged:
    if not record.model and (record.provider or record.prompt or record.reasoning):
        raise InputError(f"{record.where}: a provider, prompt or reasoning level is given, but no model.")
    if record.release and not record.model:
        raise InputError(f"{record.where}: a release is given, but no model.")
    return Staged(
        id=record.id,
        where=record.where,
        hash=content_hash(record.messages),
        turns=len(record.messages),
        shuffle=int(content_hash([study.seed, record.id])[:15], 16),
        model=record.model,
        provider=record.provider,
        prompt=record.prompt,
        reasoning=record.reasoning,
        release=record.release,
        vignette=record.vignette,
        protocol=record.protocol,
        risks=record.risks and vocabulary.risks(record.risks, record.where, notes),
        metadata_json=json.dumps(record.metadata),
        messages_json=json.dumps(record.messages),
        unlisted=unlisted or record.unlisted,
        misread=Former(was.fault, was.id, content_hash(was.messages), was.prompt)
        if (was := record.misread)
        else None,
    )
