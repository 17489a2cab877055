"""CSV and its relatives. The right separator is the one under which the headings make sense."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain, count, islice

from studies.errors import InputError
from studies.files import limits
from studies.files.cells import unguard_formula
from studies.files.sources import Source
from studies.files.text import read_lines, with_unix_newlines

Row = tuple[str, list[str]]
Rows = Iterator[Row]
IsHeader = Callable[[list[str]], bool]

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*+\s*', re.IGNORECASE)
_OPENING_LINES = 1000
_OPENING_CHARACTERS = 20_000

csv.field_size_limit(limits.MAX_CELL_CHARACTERS)


def readings_of(source: Source, is_header: IsHeader, notes: list[str]) -> Iterator[Rows]:
    """The file's rows under each likely separator, the likeliest first."""
    opening = [
        line[:_OPENING_CHARACTERS] + line[_OPENING_CHARACTERS:][-2:]
        for line in islice(_lines(source, notes), _OPENING_LINES)
    ]
    if not opening:
        return
    declared = _DECLARED.fullmatch(opening[0])
    # With Windows endings, breaks in cells may have been converted too. Otherwise they are the text's.
    converted = opening[0].endswith(("\r\n", "\r"))
    for separator in declared[1] if declared else _SEPARATORS:
        if first := next((line for line in opening[bool(declared) :] if separator in line), None):
            padded = first.count(separator) == first.count(separator + " ")
            lines = _lines(source, notes)
            if declared:
                lines = chain(["\n"], islice(lines, 1, None))
            if converted:
                lines = map(with_unix_newlines, lines)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
            yield _rows(source, reader, is_header)


def _lines(source: Source, notes: list[str]) -> Iterator[str]:
    return read_lines(source, notes, limits.MAX_ROW_CHARACTERS)


def _rows(source: Source, reader: Iterator[list[str]], is_header: IsHeader) -> Rows:
    past_header = False
    for number in count(1):
        where = f"{source.name}, row {number}"
        try:
            cells = [unguard_formula(cell) for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"{where}: a cell is longer than the limit of {limits.MAX_CELL_CHARACTERS:,} characters. "
                    "Shorten it or, if it should be short, close its double quotes."
                ) from None
            # A stray quote would swallow the rows after it. Above the headings, it is a title's or is due
            # to the wrong separator.
            if past_header:
                raise InputError(
                    f"{where}: the double quotes do not pair up ({error}). Put quotes around a whole cell, "
                    "and double those inside it."
                ) from None
            cells = [f"row {number}"]
        past_header = past_header or is_header(cells)
        yield where, cells
