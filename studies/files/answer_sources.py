"""The tables of answers in a file, each in the plain layout whatever tool wrote it."""

from collections.abc import Iterable, Iterator

from studies.files import answer_tables, google_forms, label_studio, qualtrics, redcap
from studies.files.column_mapping import other_headings
from studies.files.headings import ID_HEADINGS, fold
from studies.files.json_values import OBJECT_SUFFIXES, JsonObject, read_objects
from studies.files.notes import add_note, listed
from studies.files.redcap_dictionary import Dictionary, is_dictionary
from studies.files.sources import OtherContent, Source
from studies.files.tables import TABLE_SUFFIXES, Table, read_tables, table_of_objects
from studies.files.vocabulary import Vocabulary

SUFFIXES = OBJECT_SUFFIXES | TABLE_SUFFIXES


def is_header(cells: list[str], vocabulary: Vocabulary, dictionary: Dictionary | None = None) -> bool:
    if answer_tables.is_header(cells, vocabulary) or is_dictionary(cells):
        return True
    if len(cells) < 2:
        return False
    if qualtrics.has_own_columns(cells) or redcap.has_own_columns(cells, dictionary or Dictionary()):
        return True
    return any(fold(cell) in ID_HEADINGS for cell in cells) and google_forms.is_export(cells, vocabulary)


def tables_in(
    source: Source, vocabulary: Vocabulary, dictionary: Dictionary, notes: list[str], *, needs_rater: bool
) -> Iterator[Table | None]:
    """None stands for a REDCap dictionary, which has been read already."""
    tables: Iterable[Table]
    if source.suffix in OBJECT_SUFFIXES:
        tables = [_json_table(source, notes)]
    else:
        tables = read_tables(source, lambda cells: is_header(cells, vocabulary, dictionary), notes)
    is_found = False
    for table in tables:
        if is_dictionary(table.written):
            # To report any fault that cut its reading short.
            is_found |= bool(list(table.rows))
            yield None
            continue
        if qualtrics.is_export(table):
            table = qualtrics.read_export(table, vocabulary, source.mapping, notes)
        elif redcap.is_export(table, vocabulary, dictionary):
            table = redcap.read_export(table, vocabulary, dictionary, source.mapping, notes)
        elif google_forms.is_export(table.headings, vocabulary):
            table = google_forms.read_export(
                table, vocabulary, source.mapping, notes, needs_rater=needs_rater
            )
        if answer_tables.is_header(table.headings, vocabulary):
            is_found = True
            yield table
        else:
            add_note(notes, f"Skipped {table.name}: it has none of the expected headings.")
    if not is_found:
        raise OtherContent(
            other_headings(
                f"{source.name}: no row has the headings of answers: `transcript`, `item` and `answer`, or "
                f"`transcript` and a column for each of {listed(vocabulary.rubric.cell)}."
            )
        )


def _json_table(source: Source, notes: list[str]) -> Table:
    written: dict[str, str] = {}

    def rows() -> Iterator[tuple[str, JsonObject]]:
        for where, fields in read_objects(source, notes):
            found: Iterable[tuple[str, JsonObject]] = [(where, fields)]
            if label_studio.is_task(fields):
                task = label_studio.with_mapping(fields, where, source.mapping)
                found = label_studio.ratings_of(task, where, notes)
            for place, row in found:
                if (mapped := source.mapping.fields(row, place)) is not row:
                    written.update(zip(mapped, row, strict=True))
                yield place, mapped

    table = table_of_objects(source.name, rows)
    table.written = [written.get(heading, heading) for heading in table.headings]
    return table
