"""Small slips in a table that would cost gigabytes."""

import io
import re
import zipfile

import pytest

from studies.errors import InputError
from studies.files import limits
from tests.studies.files.other_workbooks import cells_of, ods, xls
from tests.studies.files.samples import said, transcripts, workbook, zipped

ROWS = [["id", "role", "content"], ["c", "user", "Hi"]]


@pytest.mark.parametrize("cell", ["{}", '"{}"', '"a\n{}'])
def test_a_cell_over_the_limit_is_blamed_on_its_length(cell):
    data = "id,role,content\nc,user," + cell.format("a" * (limits.MAX_CELL_CHARACTERS + 1))
    with pytest.raises(InputError, match="row 2: a cell is longer than the limit of 8,000,000"):
        transcripts("a.csv", data)


def test_an_endless_line_is_not_read_to_its_end(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ANY_ENCODING_BYTES", 10)
    monkeypatch.setattr(limits, "MAX_ROW_CHARACTERS", 100)
    with pytest.raises(InputError, match="line 2: this line is longer than the limit of 100"):
        transcripts("a.csv", b"id,role,content\nc,user," + b"a" * 100_000 + b"\xff")


def test_a_stray_cell_is_named_whatever_size_the_sheet_declares():
    with zipfile.ZipFile(io.BytesIO(workbook(lambda sheet: sheet.write("AX980001", "x"), data=ROWS))) as book:
        parts = {name: re.sub(rb"<dimension [^>]*>", b"", book.read(name)) for name in book.namelist()}
    with pytest.raises(InputError, match="reaches to cell AX980001, and only 7 of"):
        transcripts("a.xlsx", zipped(parts))


@pytest.mark.parametrize("name", ["a.xls", "a.ods", "a.xlsx"])
@pytest.mark.parametrize("write", [xls, ods])
def test_other_workbooks_are_read_and_their_stray_cells_named_whatever_the_files_name(write, name):
    assert said(transcripts(name, write(cells_of(ROWS)))) == {"c": [("user", "Hi")]}
    with pytest.raises(InputError, match="reaches to cell IV65536, and only 7 of"):
        transcripts(name, write(cells_of(ROWS) | {(65535, 255): "x"}))
    with pytest.raises(InputError, match="only 6 of the workbook's 2,700,000 cells"):
        transcripts(name, write(*[{(0, 0): "x", (8999, 99): "x"}] * 3))


@pytest.mark.parametrize(
    ("written", "repeated", "message"),
    [
        ("<table:table-row>", '<table:table-row table:number-rows-repeated="500000">', "cell C1000000"),
        ("Hi", '<text:s text:c="4000000000"/>', "4,000,000,000 spaces"),
        ("<table:table-row>", '<table:table-row table:number-rows-repeated="-1">', "not a workbook"),
    ],
)
def test_what_an_ods_file_says_to_repeat_is_counted(written, repeated, message):
    with pytest.raises(InputError, match=message):
        transcripts("a.ods", ods(cells_of(ROWS), edit=lambda xml: xml.replace(written, repeated)))


def test_a_damaged_xls_file_is_named():
    whole = xls(cells_of(ROWS))
    # The sheet is said to start beyond the end of the file.
    misplaced = re.sub(rb"(?s)(\x85\0\x0b\0)....", b"\\1\xff\xff\xff\0", whole)
    for data in (whole[:600], misplaced, b"<html>"):
        with pytest.raises(InputError, match=r"a\.xls: this is not a workbook"):
            transcripts("a.xls", data)
