"""The sheets of a spreadsheet file, as rows of text."""

import io
import re
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from studies.files import limits
from studies.files.cells import cell_text
from studies.files.delimited import Rows
from studies.files.notes import add_note, listed, quoted
from studies.files.sheet_extents import (
    Extent,
    check_extents,
    ods_extents,
    unreadable,
    xls_extents,
    xlsx_extent,
)
from studies.files.sources import Source, check_size

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ERROR_CELL = re.compile(rb'<c r="([A-Z]+\d+)"[^<>]* t="e"')


def read_sheets(source: Source, notes: list[str]) -> Iterator[tuple[str, Rows]]:
    """The name and rows of each visible sheet that holds anything."""
    data = source.read()
    check_extents(source.name, _extents(source, data, notes))
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for sheet in sheets:
            name = f"{source.name}, sheet {quoted(sheet.name)}" if len(sheets) > 1 else source.name
            if sheet.visible != SheetVisibleEnum.Visible:
                add_note(notes, f"Skipped {name}: it is hidden.")
            elif rows := workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False):
                yield name, _as_text(name, rows)
    except CalamineError as error:
        raise unreadable(source.name, error) from None
    except BaseException as error:
        # Calamine panics on some damaged files, with a class that cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise unreadable(source.name, "it is damaged") from None


def _extents(source: Source, data: bytes, notes: list[str]) -> Iterator[Extent]:
    """By what the file holds, as Calamine goes, whatever its name. That reads an error value as an empty cell."""
    if data.startswith(_XLS_SIGNATURE):
        yield from xls_extents(source.name, data)
        return
    if source.suffix == ".xls" and not data.startswith(b"PK"):
        raise unreadable(source.name, "it is in no spreadsheet's format")
    with source.unzipped() as parts:
        unpacked = sum(part.size for part in parts)
        check_size(source.name, unpacked, limits.MAX_WHOLE_BYTES, "the unpacked workbook")
        for part in parts:
            if part.inside[-1:] == ("content.xml",):
                yield from ods_extents(source.name, part.read())
            elif part.inside[-2:-1] == ("worksheets",):
                yield xlsx_extent(xml := part.read())
                if errors := _ERROR_CELL.findall(xml):
                    cells = listed(cell.decode() for cell in errors)
                    add_note(
                        notes, f"{source.name}: error values such as #N/A were read as empty, in {cells}."
                    )


def _as_text(name: str, rows: list[list]) -> Rows:
    for number, values in enumerate(rows, start=1):
        if values.count("") < len(values):
            yield f"{name}, row {number}", [cell_text(value) for value in values]
