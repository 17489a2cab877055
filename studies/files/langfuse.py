"""Langfuse's traces and observations, as its tables export them, its pages download them and its API lists them."""

from collections.abc import Iterable, Iterator
from typing import Any

from studies.errors import InputError
from studies.files.calls import CALL, Call
from studies.files.cells import cell_text, read_id
from studies.files.conversations import has_conversation
from studies.files.headings import fold
from studies.files.json_values import JsonObject
from studies.files.notes import add_note
from studies.files.records import MISSING_VALUES
from studies.files.sources import Source
from studies.files.tables import Table

# Folded: the API writes `sessionId`, and exports to blob storage `session_id`.
_OF_TRACES = {"sessionid", "userid", "projectid", "tags", "environment", "release", "public", "bookmarked"}
_OF_OBSERVATIONS = {"id", "traceid", "starttime", "type"}
_LISTS = ("data", "traces", "observations")
_THE_TRACE = "\0trace"


def _has_headings(headings: Iterable[str]) -> bool:
    names = set(map(fold, headings))
    if not names & {"input", "output", "bookmarked", "parentobservationid"}:
        return False
    return names >= _OF_OBSERVATIONS or (names >= {"id", "timestamp"} and len(names & _OF_TRACES) > 3)


def is_export(fields: JsonObject) -> bool:
    if has_conversation(fields):
        return False
    is_session = "projectId" in fields and isinstance(fields.get("traces"), list)
    return is_session or any(_has_headings(row) for row in (fields, *_rows_in(fields)[:1]))


def is_table(table: Table) -> bool:
    """Not if a column holds the turns, or the user says that one does."""
    return _has_headings(table.written) and not has_conversation(dict.fromkeys(table.headings))


def read_table(source: Source, table: Table, notes: list[str]) -> Iterator[tuple[str, JsonObject]]:
    if table.headings != table.written:
        add_note(
            notes, f"{table.name}: Langfuse's columns are read by their own names, so no mapping applies."
        )
    rows = ((where, dict(zip(table.written, cells, strict=True))) for where, cells in table.rows)
    return read_export(source, rows, notes)


def read_export(
    source: Source, objects: Iterable[tuple[str, JsonObject]], notes: list[str]
) -> Iterator[tuple[str, JsonObject]]:
    add_note(notes, "Joined Langfuse's traces by their session id, and ignored scores, tags and metadata.")
    for where, fields in objects:
        if isinstance(paging := fields.get("meta"), dict) and (
            paging.get("cursor") or paging.get("totalPages") not in (None, 0, 1)
        ):
            add_note(
                notes, "Langfuse's list has several pages. Import them together, or turns will be missing."
            )
        session = cell_text(fields.get("id")) if "traces" in fields else ""
        rows = [(f"{where}, item {number}", row) for number, row in enumerate(_rows_in(fields), 1)]
        if not fields.keys() & {*_LISTS, "trace"} or _has_headings(fields):
            rows.insert(0, (where, fields))
        for place, row in rows:
            yield place, {CALL: _read_call(row, place, session, source)}


def _rows_in(fields: JsonObject) -> list[JsonObject]:
    lists = [[fields.get("trace")], *(fields.get(key) for key in _LISTS)]
    # In a list of traces, `observations` holds only ids.
    return [row for each in lists if isinstance(each, list) for row in each if isinstance(row, dict)]


def _read_call(row: JsonObject, where: str, session: str, source: Source) -> Call:
    fields = {fold(key): None if _is_missing(value) else value for key, value in row.items()}

    def text(*names: str) -> str:
        # Some releases write each cell of a CSV file as JSON.
        return next(filter(None, (cell_text(fields.get(name)).strip().strip('"') for name in names)), "")

    if not text("id"):
        raise InputError(f"{where}: this trace or observation of Langfuse's has no `id`.")
    is_trace, is_generation = not text("traceid"), text("type").upper() == "GENERATION"
    session = text("sessionid") or session
    call = Call(
        where,
        trace=read_id(text("traceid", "id"), where),
        id=_THE_TRACE if is_trace else text("id"),
        parent="" if is_trace else text("parentobservationid") or _THE_TRACE,
        conversation=session and read_id(session, where),
        time=text("timestamp", "starttime"),
        name=text("name") if is_trace else text("tracename"),
        model=text("providedmodelname", "model"),
        expects_messages=is_trace or is_generation,
    )
    is_root = call.parent == _THE_TRACE or text("isrootobservation").lower() == "true"
    # The input and output of a retriever or a tool may be text too, but nobody said it.
    if call.expects_messages or (is_root and text("type").upper() in ("SPAN", "AGENT", "CHAIN")):
        given, returned = (_said(row, name) for name in ("input", "output"))
        call.read(given, returned, source.mapping)
    return call


def _said(row: JsonObject, name: str) -> Any:
    """A user may well say "None"."""
    value = next((value for key, value in row.items() if fold(key) == name), None)
    return None if value in ("null", "\\N") else value


def _is_missing(value: Any) -> bool:
    return isinstance(value, str) and value in MISSING_VALUES
