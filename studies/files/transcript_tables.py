"""Tables of conversations, with a row for each conversation, each turn, or each prompt and its reply."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from studies.errors import InputError
from studies.files.cells import read_id
from studies.files.column_mapping import ColumnMapping
from studies.files.conversations import CONVERSATION_HEADINGS, DETAIL_FIELDS, MISREAD
from studies.files.grouping import grouped_on_disk
from studies.files.headings import ID_HEADINGS, fold
from studies.files.json_values import JsonObject
from studies.files.messages import CONTENT_HEADINGS, ROLE_HEADINGS
from studies.files.notes import add_note, quoted
from studies.files.records import Message, Misreading
from studies.files.replies import (
    HISTORY_HEADINGS,
    REPLY_HEADINGS,
    earlier_turns,
    exchange_headings,
    is_users_message,
    turns_in,
)
from studies.files.sides import SIDE_FIELDS, read_side
from studies.files.tables import Table, cell_at
from studies.files.threads import THREAD_HEADINGS, take_ids
from studies.files.times import TIME_HEADINGS
from studies.files.turn_order import LIKELY_TURN_HEADINGS, TURN_HEADINGS, Place, order_of

Conversations = Iterator[tuple[str, JsonObject]]


class _Row(NamedTuple):
    place: Place
    messages: list[Message]
    details: dict[str, str]
    message_id: str = ""
    history: str = ""


def is_header(cells: list[str]) -> bool:
    names = {fold(cell) for cell in cells}
    if has_turn(cells):
        return bool(names.intersection(ID_HEADINGS + THREAD_HEADINGS))
    if has_exchange(cells):
        return True
    conversation = next((name for name in CONVERSATION_HEADINGS if name in names), None)
    return bool(conversation and (names - {conversation}).intersection(ID_HEADINGS))


def has_turn(headings: list[str]) -> bool:
    names = {fold(heading) for heading in headings}
    return bool(names.intersection(ROLE_HEADINGS) and names.intersection(CONTENT_HEADINGS))


def has_exchange(headings: list[str]) -> bool:
    names = {fold(heading) for heading in headings}
    return not names.intersection(CONVERSATION_HEADINGS) and bool(exchange_headings(names))


def conversations_in(table: Table, notes: list[str], mapping: ColumnMapping) -> Conversations:
    """The place and the fields of each conversation."""
    if has_turn(table.headings):
        yield from _gather_turns(table, notes, mapping)
    elif has_exchange(table.headings):
        yield from _gather_exchanges(table, notes, mapping)
    else:
        columns = {"messages": table.take(*CONVERSATION_HEADINGS), "id": table.take(*ID_HEADINGS)}
        columns |= _take_details(table)
        if (reply_at := table.take(*REPLY_HEADINGS)) is not None:
            columns[table.headings[reply_at]] = reply_at
        table.note_ignored(notes)
        for where, cells in table.rows:
            yield where, {name: cell_at(cells, position) for name, position in columns.items()}


class _Columns:
    """Those that say where a row belongs in its conversation, and what the conversation is."""

    def __init__(self, table: Table) -> None:
        self.details = _take_details(table)
        self.turn = table.take(*TURN_HEADINGS)
        self.likely_turn, self.time, self.date = None, None, None
        if self.turn is None:
            self.likely_turn, self.time = table.take(*LIKELY_TURN_HEADINGS), table.take(*TIME_HEADINGS)
        if self.time is not None and fold(table.headings[self.time]) == "time":
            self.date = table.take("date")

    def place(self, where: str, role: str, cells: list[str]) -> Place:
        turn, likely, time = (
            None if at is None else cells[at] for at in (self.turn, self.likely_turn, self.time)
        )
        if time and self.date is not None:
            # A workbook may give a date the time of midnight.
            time = f"{cells[self.date].removesuffix(' 00:00:00')} {time}"
        return Place(where, role, turn, likely, time)

    def given(self, cells: list[str]) -> dict[str, str]:
        return {name: value for name, position in self.details.items() if (value := cells[position].strip())}


def _take_details(table: Table) -> dict[str, int]:
    return {name: at for name in (*DETAIL_FIELDS, *SIDE_FIELDS) if (at := table.take(name)) is not None}


def _gather_turns(table: Table, notes: list[str], mapping: ColumnMapping) -> Conversations:
    role_at, content_at = table.take(*ROLE_HEADINGS), table.take(*CONTENT_HEADINGS)
    (id_at, message_id_at), columns = take_ids(table, role_at), _Columns(table)
    table.note_ignored(notes)

    def turns() -> Iterator[tuple[str, _Row]]:
        for where, cells in table.rows:
            transcript, speaker = read_id(cell_at(cells, id_at), where), cell_at(cells, role_at)
            place = columns.place(where, mapping.read_role(speaker, where), cells)
            message = {"role": speaker, "content": cell_at(cells, content_at)}
            yield (
                transcript,
                _Row(place, [message], columns.given(cells), cell_at(cells, message_id_at).strip()),
            )

    # A sorted spreadsheet scatters a conversation's rows, so none is complete before the last row.
    for transcript, rows in grouped_on_disk(turns()):
        fields = {"id": transcript, **_fields(_in_order(rows, table, notes), notes)}
        if (first := rows[0]).message_id:
            alone = [{"role": first.place.role, "content": first.messages[0]["content"]}]
            fields[MISREAD] = Misreading("took each message for a conversation", first.message_id, alone)
        yield first.place.where, fields


def _gather_exchanges(table: Table, notes: list[str], mapping: ColumnMapping) -> Conversations:
    prompt, reply = exchange_headings({fold(heading) for heading in table.headings}) or ("", "")
    prompt_at, reply_at = table.take(prompt), table.take(reply)
    # Alpaca's form, in which `input` is what the instruction is about.
    input_at = table.take("input") if prompt == "instruction" else None
    system_at, history_at = table.take("systemprompt", "systemmessage"), table.take(*HISTORY_HEADINGS)
    (id_at, _), columns = take_ids(table, None), _Columns(table)
    table.note_ignored(notes)
    asked, answered = (quoted(cell_at(table.headings, at)) for at in (prompt_at, reply_at))
    add_note(notes, f"{table.name}: read {asked} as the user's turn, and {answered} as the chatbot's.")

    def exchanges() -> Iterator[tuple[str, _Row]]:
        for where, cells in table.rows:
            said = "\n\n".join(filter(None, (cell_at(cells, prompt_at), cell_at(cells, input_at))))
            messages = turns_in(said, "user", where, notes, mapping)
            messages += turns_in(cell_at(cells, reply_at), "assistant", where, notes, mapping)
            given = columns.given(cells)
            if system := cell_at(cells, system_at).strip():
                given["system"] = system
            key = where if id_at is None else read_id(cells[id_at], where)
            yield (
                key,
                _Row(
                    columns.place(where, "user", cells), messages, given, history=cell_at(cells, history_at)
                ),
            )

    for transcript, rows in grouped_on_disk(exchanges()):
        if len(rows) > 1:
            _check_is_one_conversation(rows)
            add_note(notes, f"{table.name}: rows that share an id were joined into one conversation.")
        rows = _in_order(rows, table, notes)
        fields = _fields(rows, notes)
        # A later row's history repeats the rows before it.
        fields["messages"][:0] = earlier_turns(rows[0].history, rows[0].place.where, notes, mapping)
        if id_at is not None:
            fields["id"] = transcript
        if system := fields.pop("system", None):
            fields["messages"].insert(0, {"role": "system", "content": system})
        yield rows[0].place.where, fields


def _check_is_one_conversation(rows: list[_Row]) -> None:
    if rows[0].place.turn is None and all(row.messages[0] == rows[0].messages[0] for row in rows):
        raise InputError(
            f"{rows[1].place.where}: the rows with this id all start with the same prompt. Give each its own id "
            "if they are separate replies, or add a `turn` column if they are one conversation."
        )


def _in_order(rows: list[_Row], table: Table, notes: list[str]) -> list[_Row]:
    rows = _each_turn_once(rows, table, notes)
    return [rows[at] for at in order_of([row.place for row in rows], table.name, notes)]


def _each_turn_once(rows: list[_Row], table: Table, notes: list[str]) -> list[_Row]:
    """A table of coded utterances repeats each numbered turn for every coder."""
    if rows[0].place.turn is None:
        return rows
    once: dict[object, _Row] = {}
    for row in rows:
        once.setdefault((row.place.turn, row.place.role, repr((row.messages, row.details))), row)
    if len(once) < len(rows):
        add_note(notes, f"{table.name}: rows with the same turn, speaker and text were read as one turn.")
    return list(once.values())


def _fields(rows: list[_Row], notes: list[str]) -> JsonObject:
    if len(prompts := {row.details["prompt"] for row in rows if "prompt" in row.details}) > 1:
        said = [{"role": row.place.role, "content": row.messages[0]["content"]} for row in rows]
        if all(is_users_message(prompt, said) for prompt in prompts):
            # One is enough to show that the column names no configuration.
            rows = [row._replace(details=row.details | {"prompt": min(prompts)}) for row in rows]
    return {"messages": [message for row in rows for message in row.messages], **_details(rows, notes)}


def _details(rows: list[_Row], notes: list[str]) -> dict[str, str]:
    side = max(read_side(row.details.get("split"), row.details.get("unsealed"), notes) for row in rows)
    details = side.as_fields()
    for row in rows:
        for name, value in row.details.items():
            if name in SIDE_FIELDS or (earlier := details.setdefault(name, value)) == value:
                continue
            if unicodedata.normalize("NFC", earlier) != unicodedata.normalize("NFC", value):
                raise InputError(
                    f"{row.place.where}: `{name}` is {quoted(value)}, but {quoted(earlier)} in an earlier row "
                    "with this id."
                )
    return details
