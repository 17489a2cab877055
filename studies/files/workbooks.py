"""The sheets of a spreadsheet file, as rows of text."""

import io
import re
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol

from studies.errors import InputError
from studies.files import limits
from studies.files.cells import cell_text
from studies.files.delimited import Rows
from studies.files.notes import add_note, listed, quoted
from studies.files.sources import Source, check_size

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}

# A cell that holds something. The size that a sheet declares may be wrong, and counts those with only a format.
_FILLED_CELL = re.compile(
    rb'<(?:\w{1,9}:)?c\s(?:[^<>]{0,200}?\s)??r="([A-Z]{1,3})(\d{1,7})"[^<>]{0,200}(?<!/)><(?!/)'
)
_ERROR_CELL = re.compile(rb'<c r="([A-Z]+\d+)"[^<>]* t="e"')


def read_sheets(source: Source, notes: list[str]) -> Iterator[tuple[str, Rows]]:
    """The name and rows of each visible sheet that holds anything."""
    if source.suffix != ".xls":
        _inspect_parts(source, notes)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.read()))
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for sheet in sheets:
            name = f"{source.name}, sheet {quoted(sheet.name)}" if len(sheets) > 1 else source.name
            if sheet.visible != SheetVisibleEnum.Visible:
                add_note(notes, f"Skipped {name}: it is hidden.")
            elif rows := workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False):
                yield name, _as_text(name, rows)
    except CalamineError as error:
        raise InputError(f"{source.name}: this is not a workbook that can be read ({error}).") from None


def _inspect_parts(source: Source, notes: list[str]) -> None:
    """Calamine makes room for every cell up to the last, and reads an error value as an empty cell."""
    with source.unzipped() as parts:
        unpacked = sum(part.size for part in parts)
        check_size(source.name, unpacked, limits.MAX_WHOLE_BYTES, "the unpacked workbook")
        for xml in (part.read() for part in parts if part.inside[-2:-1] == ("worksheets",)):
            _check_extent(source.name, xml)
            if errors := _ERROR_CELL.findall(xml):
                cells = listed(cell.decode() for cell in errors)
                add_note(notes, f"{source.name}: error values such as #N/A were read as empty, in {cells}.")


def _check_extent(name: str, xml: bytes) -> None:
    last_rows, filled = dict[bytes, bytes](), 0
    for found in _FILLED_CELL.finditer(xml):
        last_rows[found[1]] = found[2]
        filled += 1
    if not filled:
        return
    ends = {(cell := (column + row).decode()): xl_cell_to_rowcol(cell) for column, row in last_rows.items()}
    lowest, rightmost = (max(ends, key=lambda cell: ends[cell][axis]) for axis in (0, 1))
    cells = (ends[lowest][0] + 1) * (ends[rightmost][1] + 1)
    reach = f"{name}: a sheet reaches to cell {' and to '.join(dict.fromkeys([lowest, rightmost]))}"
    if cells > limits.MAX_SHEET_CELLS:
        raise InputError(
            f"{reach}, and the limit is {limits.MAX_SHEET_CELLS:,} cells. Delete the unused rows and columns."
        )
    if cells > max(limits.MAX_SPARSE_CELLS, filled * limits.MAX_CELLS_A_VALUE):
        raise InputError(
            f"{reach}, and only {filled:,} of its {cells:,} cells hold anything. "
            "Delete what lies far outside the table, or save the sheet as CSV."
        )


def _as_text(name: str, rows: list[list]) -> Rows:
    for number, values in enumerate(rows, start=1):
        if values.count("") < len(values):
            yield f"{name}, row {number}", [cell_text(value) for value in values]
