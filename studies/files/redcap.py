"""REDCap's exports of records, raw or labelled."""

import re
from collections import defaultdict

from studies.advice import Advice
from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from studies.files.delimited import Row
from studies.files.headings import ID_HEADINGS, fold
from studies.files.notes import add_note, listed, quoted
from studies.files.redcap_checkboxes import box_of, read_checkboxes
from studies.files.redcap_dictionary import Dictionary, Field
from studies.files.survey_codes import Codes
from studies.files.survey_exports import DOMAIN_HEADINGS, RATER_HEADINGS, Export
from studies.files.tables import Table, cell_at
from studies.files.value_mapping import is_number, loosen_answer
from studies.files.vocabulary import Vocabulary

_INSTANCE, _EVENT = ("redcaprepeatinstance", "repeatinstance"), ("redcapeventname", "eventname")
_OWN_COLUMNS = {*_INSTANCE, *_EVENT, "redcaprepeatinstrument", "repeatinstrument"}
_OWN_COLUMNS |= {"redcapdataaccessgroup", "dataaccessgroup", "redcapsurveyidentifier", "surveyidentifier"}
_STATUS = re.compile(r"(?!is_)\w+_complete|complete\?", re.IGNORECASE)
_INCOMPLETE = {"0", "incomplete"}
_STATUSES = {"", *_INCOMPLETE, "1", "unverified", "2", "complete"}
_NO_DICTIONARY = (
    "REDCap's codes need not be the rubric's keys. Adding the project's data dictionary to the files, or "
    "exporting labels, needs no mapping."
)


def has_own_columns(headings: list[str], dictionary: Dictionary) -> bool:
    if "record_id" in headings[:1] or dictionary.starts(headings):
        return True
    # Other tables have an `event name` too.
    marks = _OWN_COLUMNS - {"eventname"}
    return any(fold(name) in marks or box_of(name) or _STATUS.fullmatch(name.strip()) for name in headings)


def is_export(table: Table, vocabulary: Vocabulary, dictionary: Dictionary) -> bool:
    """Other tables have columns that end in `_complete` too."""
    statuses = _status_columns(table, vocabulary)
    if has_own_columns([name for name in table.written if not _STATUS.fullmatch(name)], dictionary):
        return True
    if not statuses:
        return False
    table.rows = list(table.rows)
    return all(loosen_answer(cells[at]) in _STATUSES for _, cells in table.rows for at in statuses)


def read_export(
    table: Table, vocabulary: Vocabulary, dictionary: Dictionary, mapping: ColumnMapping, notes: list[str]
) -> Export:
    rows = list(table.rows)
    export, statuses = Export(table, rows), _status_columns(table, vocabulary)
    for at, written in enumerate(table.written):
        if (at in statuses or fold(written) in _OWN_COLUMNS) and not mapping.has_column(written):
            export.take_at(at)
    fields = {at: each for at, name in enumerate(table.written) if (each := dictionary.find(name))}
    dictionary.is_used |= bool(fields)
    is_raw = _is_raw(export, rows, statuses, fields)

    def is_incomplete(cells: list[str], at: int) -> bool:
        """A form's status is the last of its columns."""
        status_at = next((status for status in statuses if status > at), max(statuses, default=None))
        return loosen_answer(cell_at(cells, status_at)) in _INCOMPLETE

    names = {at: [each.name, each.label] for at, each in fields.items()}
    boxes = read_checkboxes(export, rows, vocabulary, dictionary, mapping, is_incomplete, notes)
    export.name_columns(names, vocabulary, mapping, notes)
    # The record's id comes first, whatever it is called, unless the columns were rearranged.
    record_at = next((at for at, name in enumerate(export.written) if fold(name) == "recordid"), 0)
    if export.position(*ID_HEADINGS) is None:
        _take_records_as_transcripts(export, rows, record_at)
    identities = export.positions(ID_HEADINGS, RATER_HEADINGS, DOMAIN_HEADINGS)
    answers = [at for at, heading in export.untaken() if vocabulary.names_cell(heading)]
    for at, heading in export.untaken():
        if boxes.get(at, is_raw and not box_of(export.written[at])):
            field = dictionary.find(box[0]) if (box := box_of(export.written[at])) else fields.get(at)
            if at in answers or fold(heading) == "answer":
                export.codes[at] = _codes(export, rows, at, field, notes)
            elif field and field.choices:
                _label(rows, at, field, is_required=at in identities)
    _fill_in(export, rows, identities, record_at)
    if answers:
        export.rows = [row for row in rows if any(row[1][at].strip() for at in answers)]
    unsure = [where for where, cells in rows if any(cells[at] and is_incomplete(cells, at) for at in answers)]
    if unsure:
        places = listed(where.removeprefix(f"{table.name}, ") for where in unsure)
        add_note(notes, f"{table.name}: forms marked Incomplete count as far as they go: {places}.")
    return export


def _status_columns(table: Table, vocabulary: Vocabulary) -> list[int]:
    return [
        at
        for at, name in enumerate(table.written)
        if _STATUS.fullmatch(name) and not vocabulary.names_cell(name)
    ]


def _is_raw(export: Export, rows: list[Row], statuses: list[int], fields: dict[int, Field]) -> bool:
    if status := next((cells[at] for _, cells in rows for at in statuses if cells[at].strip()), None):
        return is_number(status)
    if {"repeatinstance", "eventname"} & set(map(fold, export.written)) or "Record ID" in export.written:
        return False
    given = {(at, cells[at].strip()) for at in fields for _, cells in rows}
    codes = {(at, code) for at, field in fields.items() for code in field.choices}
    labels = {(at, label) for at, field in fields.items() for label in field.choices.values()}
    return bool(given & (codes - labels)) or not given & (labels - codes)


def _take_records_as_transcripts(export: Export, rows: list[Row], at: int) -> None:
    record = export.written[at]
    if record != export.headings[at] or fold(record) in _OWN_COLUMNS:
        return
    if any(is_number(cells[at]) for _, cells in rows):
        raise InputError(
            Advice(
                f"{export.name}: no column names the transcript. {quoted(record)} holds numbers, which REDCap "
                "may have given to the records in the order that they were made.",
                "Head the column that names the transcript `transcript`.",
                command=f"Say which column does, as in --column {quoted(f'{record}=id')}.",
                preview="Say under Columns which holds the transcript’s id.",
            )
        )
    export.headings[at] = "transcript_id"


def _codes(export: Export, rows: list[Row], at: int, field: Field | None, notes: list[str]) -> Codes:
    if field:
        doubt = f"The dictionary has no such code for {quoted(field.name)}." if field.choices else ""
        return Codes(field.choices, doubt)
    given = {loosen_answer(cells[at]) for _, cells in rows}
    if any(map(is_number, given)):
        add_note(
            notes,
            f"{export.name}: with no dictionary, REDCap's codes were read as the rubric's keys, and 1 as yes, "
            "unless they were mapped. Add the project's data dictionary to the files to have them checked.",
        )
    return Codes(doubt=_NO_DICTIONARY, first=0 if "0" in given else 1)


def _label(rows: list[Row], at: int, field: Field, *, is_required: bool) -> None:
    codes = Codes(field.choices)
    for where, cells in rows:
        label = codes.label(cells[at])
        if label is None and is_required and cells[at].strip():
            raise InputError(
                f"{where}: the dictionary has no code {quoted(cells[at])} for {quoted(field.name)}."
            )
        cells[at] = label or cells[at]


def _fill_in(export: Export, rows: list[Row], identities: list[int], record_at: int) -> None:
    """A repeating form's rows lack the fields of the forms that do not repeat, and an event's those of others."""
    instance_at, event_at = export.position(*_INSTANCE), export.position(*_EVENT)
    id_at = export.position(*ID_HEADINGS)
    for at in identities:
        known: dict[tuple[str, str | None], set[str]] = defaultdict(set)
        for _, cells in rows:
            if cells[at].strip() and not cell_at(cells, instance_at).strip():
                for event in (cell_at(cells, event_at), None):
                    known[cells[record_at], event].add(cells[at])
        for _, cells in rows:
            # Each event may be another rater's.
            values = known[cells[record_at], cell_at(cells, event_at)] or (
                at == id_at and known[cells[record_at], None]
            )
            if not cells[at].strip() and values and len(values) == 1:
                [cells[at]] = values
