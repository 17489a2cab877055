"""Writing rows as Parquet, a batch at a time."""

import io
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, BinaryIO

from studies.files.cells import cell_text

_CELLS_AT_ONCE = 100_000
_CELLS_IN_A_ROW_GROUP = 2_000_000
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def write_parquet(
    columns: Sequence[str], rows: Iterable[Sequence[Any]], types: Mapping[str, type], stream: BinaryIO
) -> None:
    """A column is text unless `types` says int, float or bool."""
    from arro3 import io as arrow
    from arro3.core import Array, DataType, Field, RecordBatch, Schema, Table

    known = {int: DataType.int64(), float: DataType.float64(), bool: DataType.bool()}
    kinds = [known[types[name]] if name in types else DataType.string() for name in columns]
    schema = Schema([Field(name, kind, nullable=True) for name, kind in zip(columns, kinds, strict=True)])

    def messages(*batches: RecordBatch) -> bytes:
        arrow.write_ipc_stream(Table.from_batches(batches, schema=schema), written := io.BytesIO())
        return written.getvalue().removesuffix(_END_OF_STREAM)

    # The library takes batches one at a time only from its own readers, so they go through an Arrow stream:
    # a message for the schema, and then one for each batch.
    with tempfile.TemporaryFile() as spool:
        spool.write(opening := messages())
        rows = iter(rows)
        while batch := list(islice(rows, _CELLS_AT_ONCE // len(columns) + 1)):
            arrays = [
                Array(values if name in types else _as_text(values), kind)
                for name, kind, values in zip(columns, kinds, zip(*batch, strict=True), strict=True)
            ]
            spool.write(messages(RecordBatch.from_arrays(arrays, schema=schema)).removeprefix(opening))
        spool.write(_END_OF_STREAM)
        spool.seek(0)
        group = _CELLS_IN_A_ROW_GROUP // len(columns) + 1
        arrow.write_parquet(
            arrow.read_ipc_stream(spool), stream, compression="snappy", max_row_group_size=group
        )


def _as_text(values: Sequence[Any]) -> list[str | None]:
    return [value if value is None or type(value) is str else cell_text(value) for value in values]
