"""How far a workbook's sheets reach, found before Calamine opens it and makes room for every cell up to the last.

The size that a sheet declares may be wrong, and counts cells that have only a format, so the cells are looked at.
"""

import io
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from xml.parsers import expat

import olefile
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from studies.errors import InputError
from studies.files import limits

_FILLED_CELL = re.compile(
    rb'<(?:\w{1,9}:)?c\s(?:[^<>]{0,200}?\s)??r="([A-Z]{1,3})(\d{1,7})"[^<>]{0,200}(?<!/)><(?!/)'
)
# The records of [MS-XLS] that hold a value: Formula, LabelSst, Number, Label, BoolErr and RK.
_XLS_VALUES = {0x0006, 0x00FD, 0x0203, 0x0204, 0x0205, 0x027E}
_XLS_SEVERAL_NUMBERS, _XLS_START = 0x00BD, 0x0809
_ODS_CELLS = {"table:table-cell", "table:covered-table-cell"}


@dataclass
class Extent:
    """Of the cells that hold something. Each is a row and a column, from 0."""

    lowest: tuple[int, int] = (-1, -1)
    rightmost: tuple[int, int] = (-1, -1)
    filled: int = 0

    def add(self, row: int, column: int, filled: int) -> None:
        self.lowest = max(self.lowest, (row, column))
        if column >= self.rightmost[1]:
            self.rightmost = (row, column)
        self.filled += filled

    @property
    def cells(self) -> int:
        return (self.lowest[0] + 1) * (self.rightmost[1] + 1)


def check_extents(name: str, extents: Iterable[Extent]) -> None:
    sheets = [extent for extent in extents if extent.filled]
    if not sheets:
        return
    largest = max(sheets, key=lambda sheet: sheet.cells - sheet.filled)
    ends = dict.fromkeys(xl_rowcol_to_cell(*cell) for cell in (largest.lowest, largest.rightmost))
    reach = f"{name}: a sheet reaches to cell {' and to '.join(ends)}"
    cells, filled = sum(sheet.cells for sheet in sheets), sum(sheet.filled for sheet in sheets)
    if cells > limits.MAX_SHEET_CELLS:
        raise InputError(
            f"{reach}, and the limit is {limits.MAX_SHEET_CELLS:,} cells. Delete the unused rows and columns."
        )
    if cells > max(limits.MAX_SPARSE_CELLS, filled * limits.MAX_CELLS_A_VALUE):
        raise InputError(
            f"{reach}, and only {filled:,} of the workbook's {cells:,} cells hold anything of their own. "
            "Delete what lies far outside the table, or save the sheet as CSV."
        )


def xlsx_extent(sheet: bytes) -> Extent:
    extent, last_rows = Extent(), dict[bytes, int]()
    for found in _FILLED_CELL.finditer(sheet):
        last_rows[found[1]] = max(last_rows.get(found[1], 1), int(found[2]))
        extent.filled += 1
    for column, row in last_rows.items():
        extent.add(row - 1, xl_cell_to_rowcol(f"{column.decode()}1")[1], filled=0)
    return extent


def xls_extents(name: str, data: bytes) -> list[Extent]:
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as storage:
            stream = next(filter(storage.exists, ["Workbook", "Book"]), None)
            records = storage.openstream(stream).read() if stream else b""
    # It fails in many ways on a damaged file.
    except Exception as error:
        raise unreadable(name, error) from None
    extents, at = [Extent()], 0
    while at + 8 <= len(records):
        kind, size, row, column = struct.unpack_from("<4H", records, at)
        if kind == _XLS_START:
            extents.append(Extent())
        elif kind in _XLS_VALUES:
            extents[-1].add(row, column, 1)
        elif kind == _XLS_SEVERAL_NUMBERS and (numbers := size // 6 - 1) > 0:
            extents[-1].add(row, column + numbers - 1, numbers)
        at += 4 + size
    return extents


def ods_extents(name: str, content: bytes) -> list[Extent]:
    """A row that repeats the one above is written once, so its values are counted once."""
    extents, rows, columns, spaces = [Extent()], 0, 0, 0

    def start(element: str, attributes: dict[str, str]) -> None:
        nonlocal rows, columns, spaces
        if element in _ODS_CELLS:
            columns += (repeats := _count(attributes, "table:number-columns-repeated"))
            if "table:formula" in attributes or any("value" in key for key in attributes):
                extents[-1].add(max(rows, 1) - 1, columns - 1, min(repeats, 1024))
        elif element == "table:table-row":
            rows, columns = rows + _count(attributes, "table:number-rows-repeated"), 0
        elif element == "table:table":
            extents.append(Extent())
            rows = 0
        elif element == "text:s":
            spaces += _count(attributes, "text:c")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise unreadable(name, error) from None
    if spaces > max(limits.MAX_CELL_CHARACTERS, len(content)):
        raise InputError(f"{name}: its cells hold {spaces:,} spaces in runs. Delete them.")
    return extents


def unreadable(name: str, cause: object) -> InputError:
    return InputError(f"{name}: this is not a workbook that can be read ({cause}).")


def _count(attributes: dict[str, str], key: str) -> int:
    count = int(attributes.get(key, "1"))
    if not 0 <= count < 2**32:
        raise ValueError(f"{key} is out of range")
    return max(count, 1)
