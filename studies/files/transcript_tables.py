"""Tables of conversations, with a row for each conversation or a row for each turn."""

import unicodedata
from collections.abc import Iterator
from operator import itemgetter

from studies.errors import InputError
from studies.files.cells import read_id, read_whole_number
from studies.files.column_mapping import ColumnMapping
from studies.files.conversations import CONVERSATION_HEADINGS, DETAIL_FIELDS
from studies.files.grouping import grouped_on_disk
from studies.files.headings import ID_HEADINGS, fold
from studies.files.json_values import JsonObject
from studies.files.messages import CONTENT_HEADINGS, ROLE_HEADINGS
from studies.files.notes import quoted
from studies.files.records import Message
from studies.files.sides import SIDE_FIELDS, read_side
from studies.files.tables import Table, cell_at

_TURN_HEADINGS = ("turn", "turnindex", "turnnumber", "turnno", "messageindex", "position", "order")
# A row's place, turn number, speaker, text and details.
_Turn = tuple[str, int, str, str, dict[str, str]]


def is_header(cells: list[str]) -> bool:
    names = {fold(cell) for cell in cells}
    if has_turn(cells):
        return bool(names.intersection(ID_HEADINGS))
    conversation = next((name for name in CONVERSATION_HEADINGS if name in names), None)
    return bool(conversation and (names - {conversation}).intersection(ID_HEADINGS))


def has_turn(headings: list[str]) -> bool:
    names = {fold(heading) for heading in headings}
    return bool(names.intersection(ROLE_HEADINGS) and names.intersection(CONTENT_HEADINGS))


def conversations_in(
    table: Table, notes: list[str], mapping: ColumnMapping
) -> Iterator[tuple[str, JsonObject]]:
    """The place and the fields of each conversation."""
    names = (*DETAIL_FIELDS, *SIDE_FIELDS)
    details = {name: position for name in names if (position := table.take(name)) is not None}
    if has_turn(table.headings):
        yield from _gather_turns(table, details, notes, mapping)
        return
    columns = {"messages": table.take(*CONVERSATION_HEADINGS), "id": table.take(*ID_HEADINGS), **details}
    table.note_ignored(notes)
    for where, cells in table.rows:
        yield where, {name: cell_at(cells, position) for name, position in columns.items()}


def _gather_turns(
    table: Table, details: dict[str, int], notes: list[str], mapping: ColumnMapping
) -> Iterator[tuple[str, JsonObject]]:
    id_at, turn_at = table.take(*ID_HEADINGS), table.take(*_TURN_HEADINGS)
    role_at, content_at = table.take(*ROLE_HEADINGS), table.take(*CONTENT_HEADINGS)
    table.note_ignored(notes)

    def turns() -> Iterator[tuple[str, _Turn]]:
        for number, (where, cells) in enumerate(table.rows):
            turn = (
                number if turn_at is None else read_whole_number(cells[turn_at], "the turn's number", where)
            )
            given = {name: value for name, position in details.items() if (value := cells[position].strip())}
            yield (
                read_id(cell_at(cells, id_at), where),
                (where, turn, cell_at(cells, role_at), cell_at(cells, content_at), given),
            )

    # A sorted spreadsheet scatters a conversation's rows, so none is complete before the last row.
    for transcript, rows in grouped_on_disk(turns()):
        yield rows[0][0], {"id": transcript, "messages": _messages(rows, mapping), **_details(rows, notes)}


def _messages(rows: list[_Turn], mapping: ColumnMapping) -> list[Message]:
    seen = set()
    for where, number, speaker, _, _ in rows:
        role = mapping.read_role(speaker, where)
        # Some tables number exchanges, so that a question and its reply share a number.
        if (number, role) in seen:
            raise InputError(f"{where}: this id already has a turn {number} by the {role}.")
        seen.add((number, role))
    return [{"role": speaker, "content": text} for _, _, speaker, text, _ in sorted(rows, key=itemgetter(1))]


def _details(rows: list[_Turn], notes: list[str]) -> dict[str, str]:
    side = max(read_side(given.get("split"), given.get("unsealed"), notes) for *_, given in rows)
    details = side.as_fields()
    for where, *_, given in rows:
        for name, value in given.items():
            if name in SIDE_FIELDS or (earlier := details.setdefault(name, value)) == value:
                continue
            if unicodedata.normalize("NFC", earlier) != unicodedata.normalize("NFC", value):
                raise InputError(
                    f"{where}: `{name}` is {quoted(value)}, but {quoted(earlier)} in an earlier row with this id."
                )
    return details
