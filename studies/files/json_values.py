"""JSON Lines, JSON arrays, single JSON documents and Parquet, all read as a run of objects."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain, dropwhile
from typing import Any

from studies.errors import InputError
from studies.files import limits, parquet
from studies.files.notes import quoted
from studies.files.sources import Source, check_size
from studies.files.text import JSON_SUFFIXES, read_lines

JsonObject = dict[str, Any]
OBJECT_SUFFIXES = {*JSON_SUFFIXES, parquet.SUFFIX}


def read_objects(source: Source, notes: list[str]) -> Iterator[tuple[str, JsonObject]]:
    """Each object, after its place in the file."""
    read = parquet.read_rows if source.suffix == parquet.SUFFIX else _read_values
    for where, value in read(source, notes):
        if not isinstance(value, dict):
            raise InputError(f"{where}: expected a JSON object, {{...}}, not {quoted(json.dumps(value))}.")
        yield where, value


def parse_json(text: str, where: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        place = f"{where}, line {error.lineno}" if "\n" in text.rstrip() else where
        cause = error.msg.removesuffix(" at")
        raise InputError(f"{place}: not valid JSON: {cause} at column {error.colno}.") from None
    except RecursionError:
        raise InputError(f"{where}: the JSON is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{where}: not valid JSON: {error}.") from None


def _read_values(source: Source, notes: list[str]) -> Iterator[tuple[str, Any]]:
    lines = dropwhile(lambda line: not line[1].strip(), enumerate(read_lines(source, notes), start=1))
    start, first = next(lines, (0, ""))
    if not first:
        return
    if _starts_json_lines(source, first.strip()):
        for number, line in chain([(start, first)], lines):
            # Joining files end to end leaves their byte-order marks at the starts of lines.
            if text := line.lstrip("\ufeff").strip():
                where = f"{source.name}, line {number}"
                yield where, parse_json(text, where)
        return
    check_size(source.name, source.size, limits.MAX_WHOLE_BYTES)
    document = parse_json("\n" * (start - 1) + first + "".join(line for _, line in lines), source.name)
    if isinstance(document, list):
        yield from ((f"{source.name}, entry {number}", value) for number, value in enumerate(document, 1))
    else:
        yield source.name, document


def _starts_json_lines(source: Source, line: str) -> bool:
    if line.startswith("[") or line == "{":
        return False
    return source.suffix != ".json" or line.endswith("}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> JsonObject:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} is given twice")
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)
