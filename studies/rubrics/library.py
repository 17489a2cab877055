"""Finds a rubric's YAML, among the built-in ones or on disk, and stores it as a version."""

from pathlib import Path

from studies.errors import InputError
from studies.files.sources import Source
from studies.files.text import read_text
from studies.rubrics.combining import with_unscored
from studies.rubrics.models import RubricVersion
from studies.rubrics.parsing import parse_rubric
from studies.rubrics.rubric import Rubric

BUILTIN = {path.stem: path for path in sorted((Path(__file__).parent / "builtin").glob("*.yaml"))}
_WITH_TRAJECTORY = "+trajectory"
NAMES = [*BUILTIN, f"clinical{_WITH_TRAJECTORY}"]


def read_rubric_source(name_or_path: str) -> str:
    if (first := name_or_path.removesuffix(_WITH_TRAJECTORY)) != name_or_path:
        return with_unscored(read_rubric_source(first), first, read_rubric_source("trajectory"))
    path = BUILTIN.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise InputError(f"{name_or_path}: no such file or built-in rubric ({', '.join(NAMES)}).")
    return read_text(Source.from_path(path))


def store_rubric(source: str, name: str, previous: RubricVersion | None = None) -> RubricVersion:
    return store_parsed(parse_rubric(source, name), source, previous)


def store_parsed(rubric: Rubric, source: str, previous: RubricVersion | None) -> RubricVersion:
    return RubricVersion.objects.create(
        hash=rubric.hash,
        source=source,
        definition=rubric.as_json(),
        previous=previous,
        number=previous.number + 1 if previous else 1,
    )


def history_of(version: RubricVersion) -> list[RubricVersion]:
    """This version and those before it, the newest first."""
    versions = [version]
    while previous := versions[-1].previous:
        versions.append(previous)
    return versions
