"""Small slips in a table that would cost gigabytes."""

import io
import re
import zipfile

import pytest

from studies.errors import InputError
from studies.files import limits
from tests.studies.files.samples import transcripts, workbook, zipped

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
