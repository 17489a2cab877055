"""Reading an audit's file, or the set that ships in its place."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError
from ruamel.yaml import YAML

from analytics.stats.estimate import Json
from runs.replies import storable
from studies.errors import InputError
from studies.files.json_values import read_objects
from studies.files.notes import quoted
from studies.files.sources import Source

SHIPPED = "clinical"
SHIPPED_CAVEAT = (
    "The cases are Calibrant's own clinical set, which is model-written and no clinician has reviewed."
)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Text = Annotated[
    str,
    BeforeValidator(lambda value: storable(value) if isinstance(value, str) else value),
    AfterValidator(_not_blank),
]

# What rows are matched or grouped by, where a stray space would make a group of its own.
Name = Annotated[Text, AfterValidator(lambda text: " ".join(unicodedata.normalize("NFC", text).split()))]


class DatasetRow(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


Shape = TypeVar("Shape", bound=DatasetRow)


def read_rows(source: Source, shape: type[Shape], noun: str, notes: list[str]) -> list[tuple[str, Shape]]:
    """Each row of JSON Lines or of a JSON array, after its place in the file."""
    rows = []
    for where, fields in read_objects(source, notes):
        try:
            rows.append((where, shape.model_validate(fields)))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
            cause = first["msg"].removeprefix("Value error, ").replace(" after validation", "")
            raise InputError(f"{where}: {f'{place}: ' if place else ''}{cause}.") from None
    if not rows:
        raise InputError(f"{source.name}: there are no {noun} in it.")
    return rows


def check_one_spelling(what: str, names: Iterable[tuple[str, str]]) -> None:
    """Each name comes after its place in the file. Two spellings of one would be counted as two groups."""
    spellings: dict[str, str] = {}
    for where, name in names:
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise InputError(
                f"{where}: the {what} {quoted(name)} is spelt {quoted(first)} above. Use one spelling."
            )


def shipped_yaml(path: Path) -> Any:
    return YAML(typ="safe").load(path.read_text(encoding="utf-8"))


def check_range(what: str, value: float, low: int, high: int) -> None:
    if not low <= value <= high:
        raise InputError(f"{what} runs from {low} to {high:,}, not {value}.")


def first_of_each(kind: str, rows: list[Json], limit: int | None) -> list[Json]:
    """The values of `kind` take turns, since files are sorted by it and a short trial should meet them all."""
    if limit is None:
        return rows
    check_range("The limit", limit, 1, 1_000_000)
    seen: Counter[str] = Counter()
    places = []
    for row in rows:
        seen[row[kind]] += 1
        places.append(seen[row[kind]])
    kept = sorted(range(len(rows)), key=places.__getitem__)[:limit]
    return [rows[position] for position in sorted(kept)]
