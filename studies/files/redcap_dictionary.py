"""REDCap's data dictionary, which says what each field asks and what its codes mean."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from studies.errors import InputError
from studies.files import limits
from studies.files.column_mapping import AS_NAMED
from studies.files.headings import fold
from studies.files.notes import quoted
from studies.files.sources import Source
from studies.files.tables import TABLE_SUFFIXES, cell_at, read_tables
from studies.files.unpacking import read_each

# As the download heads them, and as the API does.
_COLUMNS = (
    ("variablefieldname", "fieldname"),
    ("fieldtype",),
    ("fieldlabel",),
    ("choicescalculationsorsliderlabels", "selectchoicesorcalculations"),
)
_FIXED_CHOICES = {"yesno": {"1": "Yes", "0": "No"}, "truefalse": {"1": "True", "0": "False"}}
_LARGEST = 5 * limits.MEGABYTE


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    # Code to label. Empty for text, sliders and calculations, whose numbers are no codes.
    choices: dict[str, str]


@dataclass
class Dictionary:
    """Empty if none was given. The first field is the record's id."""

    fields: dict[str, Field] = field(default_factory=dict)
    name: str = ""
    is_used: bool = False

    def find(self, heading: str) -> Field | None:
        """By a column's heading, raw or labelled."""
        if found := self.fields.get(heading.casefold()):
            return found
        labelled = [each for each in self.fields.values() if fold(each.label) == fold(heading)]
        return labelled[0] if len(labelled) == 1 else None

    def starts(self, headings: list[str]) -> bool:
        found = self.find(headings[0]) if headings else None
        return found is not None and found is next(iter(self.fields.values()))

    def check_used(self) -> None:
        if self.fields and not self.is_used:
            raise InputError(
                f"{self.name} is a REDCap dictionary, and no other file is an export of its project."
            )


def is_dictionary(headings: list[str]) -> bool:
    names = set(map(fold, headings))
    return all(names.intersection(spellings) for spellings in _COLUMNS)


def dictionary_among(sources: Iterable[Source]) -> Dictionary:
    dictionary = Dictionary()

    def fields_in(file: Source) -> Iterator[tuple[str, Field]]:
        if file.size <= _LARGEST:
            yield from _fields_in(replace(file, mapping=AS_NAMED))

    found: list[tuple[str, Field]] = []
    for source in sources:
        # Reading the file for its answers reports the fault.
        with suppress(InputError):
            found += read_each([source], TABLE_SUFFIXES, fields_in, [])
    for name, each in found:
        dictionary.name = dictionary.name or name
        if dictionary.fields.setdefault(each.name, each) != each:
            raise InputError(
                f"{name} and {dictionary.name} define {quoted(each.name)} differently. "
                "Import each export with its own dictionary, one at a time."
            )
    return dictionary


def _fields_in(file: Source) -> Iterator[tuple[str, Field]]:
    for table in read_tables(file, is_dictionary, []):
        positions = [table.take(*spellings) for spellings in _COLUMNS]
        for _, cells in table.rows:
            name, kind, label, choices = (cell_at(cells, at).strip() for at in positions)
            yield table.name, Field(name.casefold(), _plain(label), _choices(fold(kind), choices))


def _choices(kind: str, text: str) -> dict[str, str]:
    # These keep a formula, a query or the like in the choices' column.
    if kind in ("calc", "slider", "sql", "text", *_FIXED_CHOICES):
        return _FIXED_CHOICES.get(kind, {})
    choices = (choice.partition(",") for choice in text.split("|"))
    return {code.strip(): _plain(label) for code, comma, label in choices if comma}


def _plain(label: str) -> str:
    """REDCap's editor wraps labels in HTML."""
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", label)).strip()
