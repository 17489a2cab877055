"""Qualtrics' responses. Under the columns' names come their questions and, except in a workbook, their import ids."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from studies.advice import Advice
from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from studies.files.delimited import Row
from studies.files.headings import ID_HEADINGS, fold
from studies.files.notes import add_note, listed, quoted
from studies.files.options import TRUTH
from studies.files.survey_codes import Codes
from studies.files.survey_exports import RATER_HEADINGS, Export
from studies.files.tables import Table, cell_at
from studies.files.value_mapping import is_number, loosen_answer
from studies.files.vocabulary import Vocabulary

_OWN_COLUMNS = {
    *("startdate", "enddate", "status", "ipaddress", "progress", "durationinseconds", "finished"),
    *("recordeddate", "responseid", "recipientlastname", "recipientfirstname", "recipientemail"),
    *("externalreference", "locationlatitude", "locationlongitude", "distributionchannel", "userlanguage"),
}
_IMPORT_ID = re.compile(r"\{\W*ImportId\W+(\w+)")
_DEFAULT_NAME = re.compile(r"Q[\d_.]+")
_REAL = {"", "0", "4", "16", "32", "36", "ipaddress", "imported", "offline", "ex"}
_LEFT_OUT = {
    "previews": {"1", "9", "17", "preview", "surveypreview", "previewspam", "offlinepreview"}
    | {"surveypreviewspam", "offlinesurveypreview"},
    "test responses": {"2", "test", "surveytest"},
    "responses marked as spam": {"8", "12", "spam", "importedspam"},
}
_FINISHED = TRUTH | {"1": True, "0": False, "": True}
_CODES = "Qualtrics numbers a question's choices in any order, and this export does not say how."


def has_own_columns(headings: list[str]) -> bool:
    names = set(map(fold, headings))
    return ("finished" in names and "status" in names) or {"responseid", "startdate"} <= names


def is_export(table: Table) -> bool:
    rows = iter(table.rows)
    opening = list(islice(rows, 3))
    table.rows = chain(opening, rows)
    if any(_is_import_ids(cells) for _, cells in opening):
        return True
    # Other tables have a `status` too.
    cells = {_key(cell) for _, row in opening for cell in row}
    is_known = bool(cells & {"ipaddress", "surveypreview", "surveytest", "responsetype"})
    return has_own_columns(table.written) and (is_known or "responseid" in map(fold, table.written))


def read_export(table: Table, vocabulary: Vocabulary, mapping: ColumnMapping, notes: list[str]) -> Export:
    rows = list(table.rows)
    export = Export(table, rows)
    own = {fold(name): at for at, name in enumerate(table.written) if fold(name) in _OWN_COLUMNS}
    for at in own.values():
        if not mapping.has_column(table.written[at]) and not vocabulary.names_cell(table.headings[at]):
            export.take_at(at)
    import_ids = next((cells for _, cells in rows if _is_import_ids(cells)), [])
    questions = rows[0][1] if _starts_with_questions(rows, own) else []
    rows = [row for row in rows if row[1] not in (questions, import_ids)]
    names = {
        at: _names_of(question, vocabulary)
        for at, question in enumerate(questions)
        # One column to a choice is a question with several answers, or the order in which they were shown.
        if not (import_ids and "choiceId" in import_ids[at])
    }
    _check_default_names(export, questions, vocabulary, mapping, notes)
    export.name_columns(names, vocabulary, mapping, notes)
    rows = list(_real(table.name, rows, own, notes))
    if _is_coded(rows, own):
        _mark_codes(export, rows, import_ids, own)
    export.rows = list(_with_revisions(export, rows, own.get("finished"), notes))
    return export


def _key(text: str) -> str:
    return str(int(float(loosen_answer(text)))) if is_number(text) else fold(text)


def _is_import_ids(cells: list[str]) -> bool:
    return any(_IMPORT_ID.match(cell) for cell in cells if cell.startswith("{"))


def _starts_with_questions(rows: list[Row], own: dict[str, int]) -> bool:
    if not rows or _is_import_ids(first := rows[0][1]):
        return False
    if "responseid" in own:
        return not first[own["responseid"]].strip().startswith("R_")
    if len(rows) > 1 and _is_import_ids(rows[1][1]):
        return True
    return _key(cell_at(first, own.get("finished"))) not in _FINISHED


def _names_of(question: str, vocabulary: Vocabulary) -> list[str]:
    """A matrix's column is `Question - Row`, and the row may have a dash of its own."""
    parts = question.removesuffix(" - Selected Choice").split(" - ")
    endings = (" - ".join(parts[start:]) for start in range(len(parts)))
    return [next(filter(vocabulary.heading_for, endings), " - ".join(parts))]


def _check_default_names(
    export: Export, questions: list[str], vocabulary: Vocabulary, mapping: ColumnMapping, notes: list[str]
) -> None:
    """Qualtrics numbers its questions as they are made, so its Q1 need not be the rubric's q1."""
    for at, (name, question) in enumerate(zip(export.written, questions, strict=False)):
        if (
            not _DEFAULT_NAME.fullmatch(name)
            or mapping.has_column(name)
            or not (key := vocabulary.heading_for(name))
        ):
            continue
        if re.findall(r"\d+", name) != re.findall(r"\d+", key):
            export.headings[at] = f"{name} (not {key})"
        elif not any(map(vocabulary.heading_for, _names_of(question, vocabulary))):
            add_note(
                notes,
                f"{export.name}: read {quoted(name)} as {key} by its name alone. It asks {quoted(question)}.",
            )


def _real(name: str, rows: list[Row], own: dict[str, int], notes: list[str]) -> Iterator[Row]:
    left_out: dict[str, list[str]] = {kind: [] for kind in _LEFT_OUT}
    for where, cells in rows:
        status, channel = (cell_at(cells, own.get(column)) for column in ("status", "distributionchannel"))
        kind = next((kind for kind, keys in _LEFT_OUT.items() if keys & {_key(status), _key(channel)}), None)
        if kind:
            left_out[kind].append(where)
            continue
        if _key(status) not in _REAL:
            add_note(notes, f"{name}: read the responses with the status {quoted(status)} as real ones.")
        yield where, cells
    for kind, places in left_out.items():
        _note_rows(notes, name, f"left out Qualtrics' {kind}", places)


def _is_coded(rows: list[Row], own: dict[str, int]) -> bool:
    """An export of choices' text has words for Qualtrics' own columns too. Without those, it cannot be told."""
    at = own.get("status", own.get("finished"))
    return at is None or any(is_number(cells[at]) for _, cells in rows)


def _mark_codes(export: Export, rows: list[Row], import_ids: list[str], own: dict[str, int]) -> None:
    identities = export.positions(ID_HEADINGS, RATER_HEADINGS)
    for at, written in enumerate(export.written):
        if found := _IMPORT_ID.match(import_ids[at]) if import_ids else None:
            is_choice = "QID" in found[1] and not found[1].endswith("_TEXT")
        else:
            is_choice = at not in identities or bool(_DEFAULT_NAME.fullmatch(written))
        if not is_choice or at in own.values():
            continue
        export.codes[at] = Codes(doubt=f"{_CODES} An export of the choices' text needs no mapping.")
        if at in identities and rows and all(is_number(cells[at] or "0") for _, cells in rows):
            raise InputError(
                Advice(
                    f"{export.name}: {quoted(written)} holds the numbers of choices, which name no transcript "
                    f"or rater. {_CODES}",
                    "Export the choices' text instead.",
                )
            )


def _with_revisions(
    export: Export, rows: list[Row], finished_at: int | None, notes: list[str]
) -> Iterator[Row]:
    """An unfinished response gives way to a finished one by the same rater on the same transcript."""
    identities = export.positions(ID_HEADINGS, RATER_HEADINGS)
    export.headings.append("revision")
    kept, nameless = [], []
    for where, cells in rows:
        is_finished = _FINISHED.get(_key(cell_at(cells, finished_at)), True)
        if not is_finished and not all(cells[at].strip() for at in identities):
            nameless.append(where)
            continue
        kept += [where] * (not is_finished)
        yield where, [*cells, str(int(is_finished))]
    _note_rows(notes, export.name, "left out unfinished responses that name no transcript or rater", nameless)
    _note_rows(notes, export.name, "unfinished responses count, unless their rater finished another", kept)


def _note_rows(notes: list[str], name: str, what: str, places: list[str]) -> None:
    if places:
        add_note(notes, f"{name}: {what}: {listed(place.removeprefix(f'{name}, ') for place in places)}.")
