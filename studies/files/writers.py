"""Writing rows and transcripts as JSON Lines, CSV, xlsx or Parquet, in forms that the readers take back."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, BinaryIO

from xlsxwriter import Workbook

from studies.errors import InputError
from studies.files.cells import FIRST_ROUNDED, cell_text, guard_formula
from studies.files.notes import quoted
from studies.files.parquet_writing import write_parquet
from studies.files.records import NAME_FIELDS, TranscriptRecord
from studies.files.scratch import scratch_folder
from studies.files.sides import SIDE_FIELDS

TEXT_FORMATS = ("jsonl", "csv")
FORMATS = (*TEXT_FORMATS, "xlsx")
# `release` and `unlisted` are last, so that each released column keeps its place.
TURN_COLUMNS = (
    *("id", "turn", "role", "content", *(name for name in NAME_FIELDS if name != "release")),
    *("risks", "metadata", *SIDE_FIELDS, "release", "unlisted"),
)

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
# xlsx spells control characters as _x000D_, and XlsxWriter garbles look-alikes that run into one another.
_OVERLAPPING_ESCAPES = re.compile(r"_x[0-9A-Fa-f]{4}(_x|[\x01-\x08\x0b-\x1f\ufffe\uffff])")
_NEEDS_QUOTES = re.compile('[,"\r\n]')
_PIECE_CHARACTERS = 256 * 1024
_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


def write_table(
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    format: str,
    stream: BinaryIO,
    types: Mapping[str, type] | None = None,
) -> None:
    """A key that a row lacks is written as null or an empty cell. In a table, lists and dicts are JSON.

    `types` are those of Parquet's columns that are not text.
    """
    values = (list(map(row.get, columns)) for row in rows)
    if format in TEXT_FORMATS:
        for piece in text_pieces(columns, rows, format):
            stream.write(piece)
    elif format == "xlsx":
        _write_workbook(columns, values, stream)
    elif format == "parquet":
        write_parquet(columns, values, types or {}, stream)
    else:
        raise InputError(f"The format {quoted(format)} is not one of {', '.join(FORMATS)}.")


def write_transcripts(records: Iterable[TranscriptRecord], format: str, stream: BinaryIO) -> None:
    if format == "jsonl":
        write_table([], map(native_form, records), format, stream)
    else:
        write_table(TURN_COLUMNS, chain.from_iterable(map(turn_rows, records)), format, stream)


def text_pieces(columns: Sequence[str], rows: Iterable[Mapping[str, Any]], format: str) -> Iterator[bytes]:
    """CSV or JSON Lines, some whole rows at a time. With no columns, each object is written as it is."""
    lines, length = [], 0
    for line in (_csv_lines if format == "csv" else _json_lines)(columns, rows):
        lines.append(line)
        if (length := length + len(line)) >= _PIECE_CHARACTERS:
            yield ("\n".join(lines) + "\n").encode()
            lines, length = [], 0
    if lines:
        yield ("\n".join(lines) + "\n").encode()


def check_sheet_holds(rows: int, columns: int, other_ways: str = "") -> None:
    for count, most, what in ((rows + 1, MAX_SHEET_ROWS, "rows"), (columns, MAX_SHEET_COLUMNS, "columns")):
        if count > most:
            raise InputError(
                f"A sheet holds at most {most:,} {what}, and this needs {count:,}. "
                f"Export as csv, jsonl or parquet{other_ways}."
            )


def check_cells_hold(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    for row in rows:
        values = list(map(row.get, columns))
        for column, value in zip(columns, values, strict=True):
            _check_fits(cell_text(value), column, values)


def _names(record: TranscriptRecord) -> dict[str, str]:
    names = {name: value for name in NAME_FIELDS if (value := getattr(record, name))}
    return names | record.side.as_fields() | ({"unlisted": "yes"} if record.unlisted else {})


def _mappings(record: TranscriptRecord) -> dict[str, Any]:
    mappings = {"risks": record.risks, "metadata": record.metadata or None}
    return {name: value for name, value in mappings.items() if value is not None}


def native_form(record: TranscriptRecord) -> dict[str, Any]:
    return {"id": record.id, "messages": record.messages, **_names(record), **_mappings(record)}


def turn_rows(record: TranscriptRecord) -> Iterator[dict[str, Any]]:
    names = _names(record)
    for turn, message in enumerate(record.messages, start=1):
        yield {"id": record.id, "turn": turn, **message, **names, **(_mappings(record) if turn == 1 else {})}


def _json_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for row in rows:
        line = _JSON.encode(dict(zip(columns, map(row.get, columns), strict=True)) if columns else row)
        if not line.isascii():
            # Some programs, and Python's splitlines, would end a line at these.
            for separator in "\x85\u2028\u2029":
                line = line.replace(separator, f"\\u{ord(separator):04x}")
        yield line


def _csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Rows end in a bare line feed, which tells the reader that a cell's carriage returns are its own."""
    # Most values are those of the row before, and guarding and quoting them is most of the work.
    remembered = lru_cache(maxsize=2048, typed=True)(_csv_cell)
    yield ",".join(map(_csv_cell, columns))
    for row in rows:
        try:
            line = ",".join(map(remembered, map(row.get, columns)))
        except TypeError:  # a list or a dict
            cells = map(row.get, columns)
            line = ",".join(
                (_csv_cell if isinstance(each, list | dict) else remembered)(each) for each in cells
            )
        yield line or '""'


def _csv_cell(value: Any) -> str:
    text = str(value) if _is_number(value) else guard_formula(cell_text(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _write_workbook(columns: Sequence[str], rows: Iterable[Sequence[Any]], stream: BinaryIO) -> None:
    options = {"constant_memory": True, "use_zip64": True}
    with scratch_folder() as folder, Workbook(stream, options | {"tmpdir": folder}) as workbook:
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
