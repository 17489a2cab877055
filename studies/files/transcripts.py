"""Reading transcripts from any supported file, folder or ZIP."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import fields as fields_of
from dataclasses import replace
from itertools import chain

from studies.advice import Advice
from studies.errors import InputError
from studies.files import label_studio, label_studio_chats, langfuse, transcript_tables
from studies.files.calls import CALL, Call, CallLog
from studies.files.cells import read_name
from studies.files.column_mapping import AS_NAMED, other_headings
from studies.files.conversations import has_conversation, read_conversation
from studies.files.json_values import OBJECT_SUFFIXES, read_objects
from studies.files.limits import MAX_ROWS_ABOVE_HEADER
from studies.files.notes import add_note, listed, quoted
from studies.files.records import MISSING_VALUES, TranscriptRecord
from studies.files.sides import Sides
from studies.files.sources import OtherContent, Source
from studies.files.tables import TABLE_SUFFIXES, read_tables, table_of_objects
from studies.files.text import read_text
from studies.files.transcript_formats import FILE_FORMATS, Conversations, json_format_of
from studies.files.transcript_tables import has_exchange, has_turn
from studies.files.unpacking import read_each
from studies.files.vera_mh import is_vera_mh, read_vera_mh
from studies.hashing import content_hash

_TEXT_SUFFIXES = {".txt", ".md"}
SUFFIXES = OBJECT_SUFFIXES | TABLE_SUFFIXES | _TEXT_SUFFIXES | set(FILE_FORMATS)
_COMPARED = [field.name for field in fields_of(TranscriptRecord) if field.compare]


def read_transcripts(
    sources: Iterable[Source], notes: list[str], *, model: str | None = None, sides: Sides | None = None
) -> Iterator[TranscriptRecord]:
    """Each transcript once. An error may come after some were yielded, so store them in a transaction.

    `sides` hears of repeats too, since a repeat may be the one that says that a transcript was open to tuning.
    """
    sources = list(sources)
    model = read_name(model, "the name", "The model given")
    seen: dict[str, tuple[int, str]] = {}
    repeats, blank = 0, []
    for record in _read_files(sources, notes):
        _check_names(record)
        if model and record.model not in ("", model):
            raise InputError(
                f"{record.where}: the file says that the model is {quoted(record.model)}, "
                f"but {quoted(model)} was given."
            )
        record.model = record.model or model
        if (misread := record.misread) and not record.id:
            before = replace(record, messages=misread.messages, prompt=misread.prompt or record.prompt)
            record.misread = misread._replace(id=_made_id(before))
        record.id = record.id or _made_id(record)
        if sides is not None:
            sides.state(record.id, record.side)
        fingerprint = int(_digest(record)[:15], 16)
        if record.id not in seen:
            seen[record.id] = fingerprint, record.where
            if not any(message["content"].strip() for message in record.messages):
                blank.append(record.id)
            yield record
            continue
        earlier, place = seen[record.id]
        if earlier != fingerprint:
            raise InputError(
                f"{record.where}: the id {quoted(record.id)} was already used for a transcript with "
                f"different text or details, at {place}."
            )
        repeats += 1
    if blank:
        add_note(
            notes, f"Every turn is empty in {listed(blank)}. Check that the right column holds the text."
        )
    if repeats:
        add_note(notes, f"Exact repeats of a transcript were read once ({repeats:,} in all).")
    if not seen:
        raise InputError(f"No transcripts were found in {listed(source.name for source in sources)}.")


def _check_names(record: TranscriptRecord) -> None:
    """Each of these joins the transcripts that share it."""
    for name in ("id", "vignette", "model"):
        if (value := getattr(record, name)) in MISSING_VALUES:
            problem = (
                f"{record.where}: the {name} is {quoted(value)}, which programs write for a missing value, "
                "so unrelated conversations would share it."
            )
            if name == "id":
                raise InputError(f"{problem} Give it an id.")
            pair = f"{name}:{value}=ignore"
            raise InputError(
                Advice(
                    problem,
                    f"Leave it empty, or give the {name} another name.",
                    command=f"Leave it out with --value '{pair}', or give the {name} another name.",
                    preview=f"To leave it out, write {pair} in “Values to read as others”.",
                )
            )


def _made_id(record: TranscriptRecord) -> str:
    return "t-" + _digest(record)[:16]


def _digest(record: TranscriptRecord) -> str:
    """A release counts only if it is set, so that an id made from a transcript without one stays the same."""
    return content_hash(
        {name: getattr(record, name) for name in _COMPARED if name != "release" or record.release}
    )


def _read_files(sources: list[Source], notes: list[str]) -> Iterator[TranscriptRecord]:
    with closing(CallLog()) as calls:
        yield from read_each(sources, SUFFIXES, lambda file: _read_file(file, calls, notes), notes)
        for where, fields in calls.conversations(notes):
            record = read_conversation(fields, where, notes, AS_NAMED)
            calls.mapping.map_values(record)
            yield record


def _read_file(source: Source, calls: CallLog, notes: list[str]) -> Iterator[TranscriptRecord]:
    has_ids = None
    for where, fields in _conversations_in(source, notes):
        if isinstance(call := fields.get(CALL), Call):
            calls.add(call, source)
            has_ids = True
            continue
        record = read_conversation(fields, where, notes, source.mapping)
        source.mapping.map_values(record)
        if has_ids is None:
            has_ids = bool(record.id)
            if not has_ids:
                add_note(notes, f"{source.name} has no ids, so each was made from the transcript's content.")
        if has_ids != bool(record.id):
            raise InputError(f"{where}: some transcripts in this file have an `id`, and some have none.")
        yield record
    if has_ids is None:
        raise OtherContent(f"{source.name}: there are no transcripts in this file.")


def _conversations_in(source: Source, notes: list[str]) -> Conversations:
    if source.suffix in OBJECT_SUFFIXES:
        return _from_json(source, notes)
    if source.suffix in FILE_FORMATS:
        return FILE_FORMATS[source.suffix](source, notes)
    if is_vera_mh(source):
        return iter([(source.name, read_vera_mh(source, notes))])
    if is_dialogue(source, notes):
        return iter([(source.name, {"id": source.stem, "messages": read_text(source, notes)})])
    return _from_tables(source, notes)


def is_dialogue(source: Source, notes: list[str]) -> bool:
    if source.suffix not in _TEXT_SUFFIXES:
        return False
    # Spreadsheets save tab-separated tables as .txt.
    lines = read_text(source, notes).split("\n", MAX_ROWS_ABOVE_HEADER + 1)[: MAX_ROWS_ABOVE_HEADER + 1]
    rows = (source.mapping.headings(re.split("[,;\t]", line)) for line in lines)
    return not any(map(transcript_tables.is_header, rows))


def _from_tables(source: Source, notes: list[str]) -> Conversations:
    table = None
    for table in read_tables(source, transcript_tables.is_header, notes):
        if langfuse.is_table(table):
            yield from langfuse.read_table(source, table, notes)
        else:
            yield from transcript_tables.conversations_in(table, notes, source.mapping)
    if table is None:
        raise OtherContent(
            other_headings(
                f"{source.name}: no row has the headings of transcripts: `id` and `conversation`; "
                "`id`, `role` and `content`; or `prompt` and `response`."
            )
        )


def _from_json(source: Source, notes: list[str]) -> Conversations:
    def mapped(objects: Conversations) -> Conversations:
        return (
            (where, label_studio.with_mapping(fields, where, source.mapping)) for where, fields in objects
        )

    objects = read_objects(source, notes)
    if not (first := next(objects, None)):
        return
    objects = chain([first], objects)
    if (other := json_format_of(first[1])) and not source.mapping.heading_given_for("conversation"):
        yield from other.read(source, objects, notes)
        return
    where, fields = next(mapped(iter([first])))
    objects, headings = mapped(objects), list(fields)
    if "messages" not in fields and (has_turn(headings) or has_exchange(headings)):
        table = table_of_objects(source.name, lambda: mapped(read_objects(source, notes)))
        if transcript_tables.is_header(table.headings):
            yield from transcript_tables.conversations_in(table, notes, source.mapping)
        else:
            yield source.name, {"id": source.stem, "messages": [message for _, message in objects]}
    elif has_conversation(fields) or label_studio.is_task(fields):
        for where, fields in objects:
            if label_studio.is_task(fields):
                yield from label_studio_chats.conversations_of(fields, where, notes)
            else:
                yield where, fields
    else:
        # Only a file with no conversation at all may be passed over.
        error = InputError if any(has_conversation(later) for _, later in objects) else OtherContent
        raise error(f"{where}: `messages` is missing.")
