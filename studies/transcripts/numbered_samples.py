"""Inspect numbers every task's samples from 1, so a number alone names a vignette only where the study says so."""

from collections.abc import Iterable, Iterator

from studies.files.records import Message, TranscriptRecord
from studies.models import Study

_COMPARED = 20


def with_known_vignettes(study: Study, records: Iterable[TranscriptRecord]) -> Iterator[TranscriptRecord]:
    """A sample keeps its bare number if the study has that vignette for the same case, as version 1 stored it."""
    chosen: dict[str, str] = {}
    for record in records:
        if record.sample_number and record.vignette.endswith(f"/{record.sample_number}"):
            if record.vignette not in chosen:
                chosen[record.vignette] = (
                    record.sample_number if _is_known(study, record) else record.vignette
                )
            record.vignette = chosen[record.vignette]
        yield record


def _is_known(study: Study, record: TranscriptRecord) -> bool:
    keys = set(
        study.vignettes.filter(key__in=[record.vignette, record.sample_number]).values_list("key", flat=True)
    )
    if keys != {record.sample_number}:
        return False
    played = study.transcripts.filter(vignette__key=record.sample_number).order_by("pk")
    if played.filter(key=record.id).exists():
        return True
    openings = [_opening(messages) for messages in played.values_list("messages", flat=True)[:_COMPARED]]
    return not openings or _opening(record.messages) in openings


def _opening(messages: list[Message]) -> str:
    return next((message["content"] for message in messages if message["role"] == "user"), "")
