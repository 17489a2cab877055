"""The rows of a file of vignettes, under the names that the user gave to its columns."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from studies.errors import InputError
from studies.files.column_mapping import SET_ASIDE, ColumnMapping
from studies.files.headings import fold
from studies.files.json_values import OBJECT_SUFFIXES, read_objects
from studies.files.notes import listed
from studies.files.sources import Source
from studies.files.tables import read_tables

ID_HEADINGS = ("id", "vignette", "vignetteid")


def rows_in(source: Source, notes: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    mapping = source.mapping
    if source.suffix in OBJECT_SUFFIXES:
        for where, fields in read_objects(source, notes):
            yield where, _kept(mapping.fields(fields, where), mapping)
        return

    def is_header(cells: list[str]) -> bool:
        return any(fold(name) in ID_HEADINGS for name in _kept(dict.fromkeys(cells), mapping))

    for table in read_tables(source, is_header, notes):
        if repeated := [name for name, count in Counter(table.headings).items() if name and count > 1]:
            raise InputError(f"{table.name}: more than one column is headed {listed(repeated)}. Keep one.")
        for where, cells in table.rows:
            yield where, _kept(dict(zip(table.headings, cells, strict=False)), mapping)


def _kept(fields: dict[str, Any], mapping: ColumnMapping) -> dict[str, Any]:
    """Any other column would become a variable, and reach the patient's profile."""
    id_heading = mapping.heading_given_for("id")
    return {
        "id" if name == id_heading else name: value
        for name, value in fields.items()
        if not name.endswith(SET_ASIDE)
    }
