"""Answers whose transcript is given by a number, which may be another tool's count of its rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from studies.advice import Advice
from studies.errors import InputError
from studies.files.answer_tables import AnswerRow
from studies.files.conversations import CONVERSATION_HEADINGS
from studies.files.headings import ID_HEADINGS, fold
from studies.files.sources import Source
from studies.files.speakers import UnknownSpeaker
from studies.files.tables import Table
from studies.files.transcripts import read_transcripts
from studies.hashing import content_hash


def with_conversations(rows: Iterable[AnswerRow], table: Table, file: Source) -> Iterator[AnswerRow]:
    """Adds the hash of each row's conversation, as an import of this file's transcripts would store it."""
    names = set(map(fold, table.headings))
    is_bare_id = next((name for name in ID_HEADINGS if name in names), None) == "id"
    # Label Studio's `id` is the task's, in the order in which its project was filled.
    is_task_number = is_bare_id and {"annotationid", "annotator"} <= names
    if is_task_number:
        table.take("annotationid")
    elif not is_bare_id or not names.intersection(CONVERSATION_HEADINGS):
        yield from rows
        return
    hashes = None
    for row in rows:
        if not row.transcript.isdigit():
            yield row
            continue
        if hashes is None:
            hashes = _hashes(file, is_task_number)
        if is_task_number and row.transcript not in hashes:
            raise not_identified(row.where, row.transcript, "its conversation cannot be read from this file")
        yield replace(row, text_hash=hashes.get(row.transcript, ""), is_task_number=is_task_number)


def not_identified(where: str, task: str, cause: str) -> InputError:
    return InputError(
        Advice(
            f"{where}: {task} is only Label Studio's number for the task, and {cause}.",
            "Give the tasks a `transcript_id`.",
            command="Say which field holds the transcript's id, as in --column case=id.",
            preview="Say under Columns which holds the transcript’s id.",
        )
    )


def _hashes(file: Source, are_needed: bool) -> dict[str, str]:
    try:
        return {record.id: content_hash(record.messages) for record in read_transcripts([file], [])}
    except InputError as error:
        if are_needed and isinstance(error, UnknownSpeaker):
            raise
        return {}
