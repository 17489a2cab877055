"""Google Forms' responses. A column is headed by its question, and a grid's by `Question [Row]`."""

import re

from studies.files.column_mapping import ColumnMapping
from studies.files.headings import fold
from studies.files.survey_exports import RATER_HEADINGS, Export
from studies.files.tables import Table
from studies.files.vocabulary import Vocabulary

# The form's own columns are headed in its owner's language.
_TIMESTAMP = ("timestamp", "carimbodedatahora", "marcatemporal", "zeitstempel", "horodateur", "时间戳记")
_EMAIL = (
    *("emailaddress", "username", "endereçodeemail", "direccióndecorreoelectrónico"),
    *("emailadresse", "adresseemail", "电子邮件地址"),
)
_GRID = re.compile(r"(.*?)(?<!\s)\s*\[([^\[\]]+)\]\s*", re.DOTALL)
_QUIZ_ROWS = ("Score", "Feedback")


def is_export(headings: list[str], vocabulary: Vocabulary) -> bool:
    names = (name for heading in headings for name in _names_of(heading, headings, vocabulary))
    return any(map(vocabulary.heading_for, names)) or any(fold(first) in _TIMESTAMP for first in headings[:1])


def read_export(
    table: Table, vocabulary: Vocabulary, mapping: ColumnMapping, notes: list[str], *, needs_rater: bool
) -> Export:
    export = Export(table, table.rows)
    names = {at: _names_of(heading, table.headings, vocabulary) for at, heading in export.untaken()}
    if export.position(*_TIMESTAMP) == 0:
        export.take_at(0)
        email_at = export.position(*_EMAIL)
        if needs_rater and email_at is not None and export.position(*RATER_HEADINGS) is None:
            names[email_at] = ["rater"]
    export.name_columns(names, vocabulary, mapping, notes)
    return export


def _names_of(heading: str, headings: list[str], vocabulary: Vocabulary) -> list[str]:
    if not (grid := _GRID.fullmatch(heading)) or (grid[2] in _QUIZ_ROWS and grid[1] in headings):
        return []
    # Together they may be an item and a domain.
    return [heading if vocabulary.heading_for(heading) else grid[2]]
