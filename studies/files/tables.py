"""Delimited text, workbooks and JSON objects, all read as headings and rows of text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from studies.errors import InputError
from studies.files import limits
from studies.files.cells import cell_text
from studies.files.column_mapping import ColumnMapping
from studies.files.delimited import IsHeader, Row, readings_of
from studies.files.headings import fold
from studies.files.json_values import JsonObject
from studies.files.notes import add_note, listed, quoted
from studies.files.sources import Source
from studies.files.workbooks import WORKBOOK_SUFFIXES, read_sheets

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES}


class Table:
    """Keeps track of the columns that a reader takes, so that the rest can be reported."""

    def __init__(
        self, name: str, headings: list[str], rows: Iterable[Row], written: Sequence[str] = ()
    ) -> None:
        self.name = name
        self.headings = [heading.strip() for heading in headings]
        # The headings before any were mapped.
        self.written = [heading.strip() for heading in written or headings]
        self.rows = rows
        self._taken: set[int] = set()

    def take(self, *names: str) -> int | None:
        """The position of the column with the first of these folded names that the table has."""
        for name in names:
            if found := [position for position, heading in self.untaken() if fold(heading) == name]:
                if len(found) > 1:
                    raise InputError(
                        f"{self.name}: {len(found)} columns are headed {quoted(self.headings[found[0]])}. "
                        "Keep one."
                    )
                self.take_at(found[0])
                return found[0]
        return None

    def take_at(self, position: int) -> None:
        self._taken.add(position)

    def untaken(self) -> list[tuple[int, str]]:
        return [column for column in enumerate(self.headings) if column[0] not in self._taken]

    def note_ignored(self, notes: list[str]) -> None:
        if ignored := [heading or f"column {position + 1}" for position, heading in self.untaken()]:
            add_note(notes, f"{self.name}: ignored the columns {listed(ignored)}.")


def read_tables(source: Source, is_header: IsHeader, notes: list[str]) -> Iterator[Table]:
    """Each table with a row that `is_header` accepts: one for a text file, one a sheet for a workbook."""
    if source.suffix in WORKBOOK_SUFFIXES:
        for name, rows in read_sheets(source, notes):
            if table := _find_table(name, rows, is_header, source.mapping, notes):
                yield table
            else:
                add_note(notes, f"Skipped {name}: it has none of the expected headings.")
        return
    for rows in readings_of(source, lambda cells: is_header(source.mapping.headings(cells)), notes):
        if table := _find_table(source.name, rows, is_header, source.mapping, notes):
            yield table
            return


def table_of_objects(name: str, read: Callable[[], Iterable[tuple[str, JsonObject]]]) -> Table:
    # Read twice, because any object may bring a new key and there may be too many to hold.
    keys = list({key: None for _, fields in read() for key in fields})
    rows = ((where, [cell_text(fields.get(key)) for key in keys]) for where, fields in read())
    return Table(name, keys, rows)


def cell_at(cells: Sequence[str], position: int | None) -> str:
    return "" if position is None else cells[position]


def _find_table(
    name: str, rows: Iterator[Row], is_header: IsHeader, mapping: ColumnMapping, notes: list[str]
) -> Table | None:
    filled = (row for row in rows if any(cell.strip() for cell in row[1]))
    above: list[str] = []
    for _, cells in islice(filled, limits.MAX_ROWS_ABOVE_HEADER + 1):
        if is_header(headings := mapping.headings(cells)):
            if above:
                add_note(notes, f"{name}: ignored the rows above the headings: {listed(above)}.")
            return Table(name, headings, _body(name, cells, filled, notes), cells)
        above.append(" ".join(cells).strip())
    return None


def _body(name: str, headings: list[str], rows: Iterator[Row], notes: list[str]) -> Iterator[Row]:
    width = len(headings)
    for where, cells in rows:
        if cells == headings:
            add_note(notes, f"{name}: ignored a row that repeats the headings.")
            continue
        if any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{where}: there are {len(cells)} cells under {width} headings. "
                "Put double quotes around text that holds the separator."
            )
        if len(cells) < width:
            add_note(notes, f"{name}: some rows end early, and their missing cells were read as empty.")
        yield where, cells[:width] + [""] * (width - len(cells))
