"""A preview of files, which works even where they cannot be read yet: their columns and their speakers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from studies.errors import InputError
from studies.files import label_studio, limits
from studies.files.cells import cell_text, storable
from studies.files.conversations import CONVERSATION_HEADINGS
from studies.files.delimited import IsHeader, Rows, readings_of
from studies.files.dialogue import labels_in
from studies.files.headings import fold
from studies.files.json_values import OBJECT_SUFFIXES, JsonObject, parse_json, read_objects
from studies.files.messages import ROLE_HEADINGS, looks_like_json
from studies.files.sources import Source
from studies.files.text import read_text
from studies.files.transcript_formats import FILE_FORMATS, json_format_of
from studies.files.transcripts import SUFFIXES, is_dialogue
from studies.files.unpacking import read_each
from studies.files.workbooks import WORKBOOK_SUFFIXES, read_sheets

FILES = 20
ROWS = 200
MOST_COLUMNS = 300
MOST_SPEAKERS = 20
EXAMPLES = 3
EXAMPLE_CHARACTERS = 80


@dataclass
class FilePreview:
    # Each heading, with the first few values under it.
    columns: dict[str, list[str]] = field(default_factory=dict)
    speakers: list[str] = field(default_factory=list)


def preview_files(sources: Iterable[Source], is_header: IsHeader) -> FilePreview:
    """From the first rows of the first files. A fault ends the preview; reading the files reports it."""
    found, speakers = FilePreview(), Counter[str]()
    with suppress(InputError):
        for source, rows in islice(
            read_each(sources, SUFFIXES, lambda s: [(s, _rows(s, is_header))], []), FILES
        ):
            for row in rows:
                if isinstance(row, str):
                    speakers.update(labels_in(row))
                    continue
                _add_examples(found.columns, row)
                speakers.update(_speakers_in(source.mapping.fields(row, source.name)))
    found.speakers = [storable(name) for name, _ in speakers.most_common(MOST_SPEAKERS) if _is_name(name)]
    return found


def _is_name(text: str) -> bool:
    return 0 < len(text.strip()) <= limits.MAX_NAME_CHARACTERS


def _add_examples(columns: dict[str, list[str]], row: JsonObject) -> None:
    for heading, value in row.items():
        heading = storable(heading.strip())
        if heading in columns or (_is_name(heading) and len(columns) < MOST_COLUMNS):
            examples = columns.setdefault(heading, [])
            if len(examples) < EXAMPLES and (text := cell_text(value).strip()):
                text = storable(text[:EXAMPLE_CHARACTERS] + "…" * (len(text) > EXAMPLE_CHARACTERS))
                examples += [text] * (text not in examples)


def _rows(source: Source, is_header: IsHeader) -> list[JsonObject] | list[str]:
    if source.suffix in FILE_FORMATS:
        return []
    if source.suffix in OBJECT_SUFFIXES:
        return list(islice(_objects(source), ROWS))
    if is_dialogue(source, []):
        return [read_text(source)]
    readings: Iterable[Rows]
    if source.suffix in WORKBOOK_SUFFIXES:
        readings = (rows for _, rows in read_sheets(source, []))
    else:
        readings = readings_of(source, lambda _: False, [])
    tables = []
    for rows in readings:
        filled = list(islice((cells for _, cells in rows if any(map(str.strip, cells))), ROWS))
        tables += [filled[start:] for start in range(min(len(filled), limits.MAX_ROWS_ABOVE_HEADER + 1))]

    def likeness(table: list[list[str]]) -> tuple[bool, int]:
        """Headings that a reader knows; failing that, the row that best fits the rows under it."""
        headings = table[0]
        if is_header(source.mapping.headings(headings)):
            return True, 0
        fitting = sum(len(cells) == len(headings) for cells in table)
        return False, fitting * (sum(map(_is_name, headings)) > 1) + sum(
            map(bool, map(str.strip, headings))
        ) * 2

    headings, *body = max(tables, key=likeness, default=[[]])
    return [dict(zip(headings, chain(cells, [""] * len(headings)), strict=False)) for cells in body]


def _objects(source: Source) -> Iterator[JsonObject]:
    for where, fields in read_objects(source, []):
        if label_studio.is_task(fields):
            yield fields["data"]
            yield from (label_studio.answers_in(row) for _, row in label_studio.ratings_of(fields, where, []))
        elif not json_format_of(fields):
            yield fields


def _speakers_in(row: JsonObject) -> list[str]:
    fields = {fold(name): value for name, value in row.items()}
    if role := next((name for name in ROLE_HEADINGS if name in fields), None):
        return [cell_text(fields[role]).strip()]
    turns: Any = next((fields[name] for name in CONVERSATION_HEADINGS if name in fields), None)
    if isinstance(turns, str):
        if not looks_like_json(turns):
            return labels_in(turns)
        turns = parse_json(turns, "")
    messages = [turn for turn in turns if isinstance(turn, dict)] if isinstance(turns, list) else []
    return [
        cell_text(value).strip()
        for turn in messages
        for key, value in turn.items()
        if fold(key) in ROLE_HEADINGS
    ]
