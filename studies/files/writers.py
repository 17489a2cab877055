"""Writing rows and transcripts as JSON Lines, CSV or xlsx, in forms that the readers take back."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, BinaryIO

from xlsxwriter import Workbook

from studies.errors import InputError
from studies.files.cells import FIRST_ROUNDED, cell_text, guard_formula
from studies.files.notes import quoted
from studies.files.records import NAME_FIELDS, TranscriptRecord
from studies.files.sides import SIDE_FIELDS

FORMATS = ("jsonl", "csv", "xlsx")
# `release` and `unlisted` are last, so that each released column keeps its place.
TURN_COLUMNS = (
    *("id", "turn", "role", "content", *(name for name in NAME_FIELDS if name != "release")),
    *("risks", "metadata", *SIDE_FIELDS, "release", "unlisted"),
)

MAX_SHEET_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
# xlsx spells control characters as _x000D_, and XlsxWriter garbles look-alikes that run into one another.
_OVERLAPPING_ESCAPES = re.compile(r"_x[0-9A-Fa-f]{4}(_x|[\x01-\x08\x0b-\x1f\ufffe\uffff])")


def write_table(
    columns: Sequence[str], rows: Iterable[Mapping[str, Any]], format: str, stream: BinaryIO
) -> None:
    """A key that a row lacks is written as null or an empty cell. In a table, lists and dicts are JSON."""
    values = ([row.get(column) for column in columns] for row in rows)
    if format == "jsonl":
        _write_json_lines((dict(zip(columns, row, strict=True)) for row in values), stream)
    elif format == "csv":
        _write_csv(chain([columns], values), stream)
    elif format == "xlsx":
        _write_workbook(columns, values, stream)
    else:
        raise InputError(f"The format {quoted(format)} is not one of {', '.join(FORMATS)}.")


def write_transcripts(records: Iterable[TranscriptRecord], format: str, stream: BinaryIO) -> None:
    if format == "jsonl":
        _write_json_lines(map(_native, records), stream)
    else:
        write_table(TURN_COLUMNS, chain.from_iterable(map(_turn_rows, records)), format, stream)


def _names(record: TranscriptRecord) -> dict[str, str]:
    names = {name: value for name in NAME_FIELDS if (value := getattr(record, name))}
    return names | record.side.as_fields() | ({"unlisted": "yes"} if record.unlisted else {})


def _mappings(record: TranscriptRecord) -> dict[str, Any]:
    mappings = {"risks": record.risks, "metadata": record.metadata or None}
    return {name: value for name, value in mappings.items() if value is not None}


def _native(record: TranscriptRecord) -> dict[str, Any]:
    return {"id": record.id, "messages": record.messages, **_names(record), **_mappings(record)}


def _turn_rows(record: TranscriptRecord) -> Iterator[dict[str, Any]]:
    names = _names(record)
    for turn, message in enumerate(record.messages, start=1):
        yield {"id": record.id, "turn": turn, **message, **names, **(_mappings(record) if turn == 1 else {})}


def _write_json_lines(objects: Iterable[dict[str, Any]], stream: BinaryIO) -> None:
    for fields in objects:
        line = json.dumps(fields, ensure_ascii=False, allow_nan=False, default=str)
        # Some programs, and Python's splitlines, would end a line at these.
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        stream.write(line.encode() + b"\n")


def _write_csv(rows: Iterable[Sequence[Any]], stream: BinaryIO) -> None:
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(
            value if _is_number(value) else guard_formula(cell_text(value)) for value in row
        )
        # Rows end in a bare line feed, which tells the reader that a cell's carriage returns are its own.
        stream.write(line.getvalue().removesuffix("\r\n").encode() + b"\n")


def _write_workbook(columns: Sequence[str], rows: Iterable[Sequence[Any]], stream: BinaryIO) -> None:
    with Workbook(stream, {"constant_memory": True, "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        # Cells formatted as text stay text when someone edits them.
        as_text = workbook.add_format({"num_format": "@"})
        for number, row in enumerate(chain([columns], rows)):
            if number == MAX_SHEET_ROWS:
                raise InputError(f"A sheet holds at most {MAX_SHEET_ROWS:,} rows. Export as csv or jsonl.")
            for position, value in enumerate(row):
                if _is_number(value) and abs(value) < FIRST_ROUNDED:
                    sheet.write_number(number, position, value)
                elif text := cell_text(value):
                    _check_fits(text, columns[position], row)
                    sheet.write_string(number, position, text, as_text)


def _is_number(value: Any) -> bool:
    return type(value) is int or (isinstance(value, float) and math.isfinite(value))


def _check_fits(text: str, column: str, row: Sequence[Any]) -> None:
    if found := _OVERLAPPING_ESCAPES.search(text):
        raise InputError(
            f"The {column} of {quoted(cell_text(row[0]))} holds {quoted(found[0])}, which a spreadsheet "
            "would change. Export as csv or jsonl."
        )
    # Excel counts UTF-16 units, so most emoji take two.
    if len(text.encode("utf-16-le")) // 2 > MAX_CELL_CHARACTERS:
        raise InputError(
            f"The {column} of {quoted(cell_text(row[0]))} is longer than the {MAX_CELL_CHARACTERS:,} "
            "characters that a spreadsheet cell holds. Export as csv or jsonl."
        )
