"""REDCap gives each box of a checkbox field a column, which holds 0 even if nobody opened the form."""

import re
from collections import defaultdict
from collections.abc import Callable

from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from studies.files.delimited import Row
from studies.files.notes import add_note, listed, quoted
from studies.files.redcap_dictionary import Dictionary
from studies.files.survey_exports import Export
from studies.files.value_mapping import loosen_answer
from studies.files.vocabulary import Vocabulary

# Each first looks at the heading's end, or it would fail there once for each place where it can be split.
_RAW = re.compile(r"(?=\w*\Z)(\w+?)___(\w+)")
_LABELLED = re.compile(r"(?=.*[)\uff09]\Z)(.*?)[(\uff08]choice=(.*)[)\uff09]", re.DOTALL | re.IGNORECASE)
_UNTICKED = {"", "0", "unchecked"}


def box_of(heading: str) -> tuple[str, str] | None:
    """The field, and the box's code or label."""
    found = _RAW.fullmatch(heading) or _LABELLED.fullmatch(heading)
    return (found[1].strip(), found[2]) if found else None


def read_checkboxes(
    export: Export,
    rows: list[Row],
    vocabulary: Vocabulary,
    dictionary: Dictionary,
    mapping: ColumnMapping,
    is_incomplete: Callable[[list[str], int], bool],
    notes: list[str],
) -> dict[int, bool]:
    """Makes one column of the boxes of a field that is an item. Returns each such column, and if it is coded."""
    fields: dict[str, dict[int, str]] = defaultdict(dict)
    for at, written in enumerate(export.written):
        if not (box := box_of(written)):
            continue
        if not mapping.has_column(written):
            fields[box[0]][at] = box[1]
            # Folded, `q1___1` would be taken for the item `q11`.
            export.headings[at] = f"{written} (a checkbox)"
        elif vocabulary.names_cell(export.headings[at]):
            _read_as_true_or_false(export, rows, at, is_incomplete, notes)
    merged = {}
    for name, boxes in fields.items():
        field = dictionary.find(name)
        names = [name, field.name, field.label] if field else [name]
        if heading := next(filter(None, map(vocabulary.heading_for, names)), None):
            at = min(boxes)
            merged[at] = is_coded = bool(_RAW.fullmatch(export.written[at]))
            # A column's name has `_` for a minus sign or a point, and no capitals.
            codes = {re.sub(r"\W", "_", code).lower(): code for code in field.choices} if field else {}
            choices = {box: codes.get(text, text) if is_coded else text for box, text in boxes.items()}
            _merge(export, rows, heading, choices)
    return merged


def _merge(export: Export, rows: list[Row], heading: str, choices: dict[int, str]) -> None:
    first, *others = choices
    export.headings[first] = heading
    for at in others:
        export.take_at(at)
    for where, cells in rows:
        ticked = [choice for at, choice in choices.items() if loosen_answer(cells[at]) not in _UNTICKED]
        if len(ticked) > 1:
            raise InputError(f"{where}: {quoted(heading)} takes one answer, and {listed(ticked)} are ticked.")
        cells[first] = "".join(ticked)


def _read_as_true_or_false(
    export: Export,
    rows: list[Row],
    at: int,
    is_incomplete: Callable[[list[str], int], bool],
    notes: list[str],
) -> None:
    for _, cells in rows:
        if loosen_answer(cells[at]) not in _UNTICKED:
            cells[at] = "true"
        elif cells[at].strip() and is_incomplete(cells, at):
            add_note(
                notes, f"{export.name}: an empty box on a form marked Incomplete was read as unanswered."
            )
            cells[at] = ""
        elif cells[at].strip():
            cells[at] = "false"
