"""Parquet files, whose rows are read as the JSON objects that they would be in JSON Lines."""

import io
import math
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from studies.errors import InputError
from studies.files.notes import add_note, quoted
from studies.files.sources import Source

SUFFIX = ".parquet"
_MAGIC = b"PAR1"
_ROWS_AT_ONCE = 256


def read_rows(source: Source, notes: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    number = 0
    for names, columns in _batches(source):
        for name, times in Counter(names).most_common(1):
            if times > 1:
                raise InputError(f"{source.name}: {times} columns are headed {quoted(name)}. Keep one.")
        for values in zip(*columns, strict=True):
            number += 1
            row = {name: _as_json(value, name, notes) for name, value in zip(names, values, strict=True)}
            yield f"{source.name}, row {number}", row


def _batches(source: Source) -> Iterator[tuple[list[str], list[list[Any]]]]:
    from arro3.core import DataType
    from arro3.io import read_parquet

    data = source.read()
    if not (data.startswith(_MAGIC) and data.endswith(_MAGIC)):
        raise InputError(f"{source.name}: this is not a Parquet file, or it is cut short or encrypted.")
    try:
        for batch in read_parquet(io.BytesIO(data), batch_size=_ROWS_AT_ONCE):
            columns = [
                # An empty map would otherwise be taken for a list.
                [pairs if pairs is None else dict(pairs) for pairs in column.to_pylist()]
                if DataType.is_map(column.type)
                else column.to_pylist()
                for column in batch.columns
            ]
            yield batch.schema.names, columns
    except BaseException as error:
        # The library reports damage as a bare Exception or as a Rust panic, whose class cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{source.name}: this Parquet file is damaged, or has a type of column that cannot be read. "
            "Export it again, or as JSON Lines."
        ) from None


def _as_json(value: Any, column: str, notes: list[str]) -> Any:
    match value:
        case None | str() | int():
            return value
        case float():
            # pandas writes NaN for a missing number.
            return None if math.isnan(value) else value
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case dict() | [tuple(), *_]:
            return {str(key): _as_json(inner, column, notes) for key, inner in dict(value).items()}
        case list():
            return [_as_json(inner, column, notes) for inner in value]
        case bytes():
            try:
                return value.decode()
            except UnicodeError:
                add_note(
                    notes, f"The column {quoted(column)} holds binary data, and a marker stands in for it."
                )
                return "[binary data left out]"
    return str(value)
