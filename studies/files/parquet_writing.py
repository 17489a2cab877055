"""Writing rows as Parquet, a batch at a time."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, BinaryIO, cast

from studies.files.cells import cell_text

# The library holds the interpreter while it encodes a batch.
_CELLS_AT_ONCE = 25_000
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
    def arrow_stream(rows: Iterator[Sequence[Any]]) -> Iterator[bytes]:
        yield (opening := messages())
        while batch := list(islice(rows, _CELLS_AT_ONCE // len(columns) + 1)):
            arrays = [
                Array(values if name in types else _as_text(values), kind)
                for name, kind, values in zip(columns, kinds, zip(*batch, strict=True), strict=True)
            ]
            yield messages(RecordBatch.from_arrays(arrays, schema=schema)).removeprefix(opening)
        yield _END_OF_STREAM

    source, group = _Pieces(arrow_stream(iter(rows))), _CELLS_IN_A_ROW_GROUP // len(columns) + 1
    try:
        arrow.write_parquet(
            arrow.read_ipc_stream(cast(BinaryIO, source)),
            stream,
            compression="snappy",
            max_row_group_size=group,
        )
    finally:
        if source.error:
            raise source.error from None


class _Pieces(io.RawIOBase):
    """A file that is made as it is read. The library would turn an error into one of its own, so it is kept."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, io.BytesIO()
        self.error: BaseException | None = None

    def read(self, size: int = -1, /) -> bytes:
        try:
            if not (data := self._piece.read(size)) and size:
                self._piece = io.BytesIO(next(self._pieces, b""))
                data = self._piece.read(size)
        except BaseException as error:
            self.error = error
            raise
        return data


def _as_text(values: Sequence[Any]) -> list[str | None]:
    return [value if value is None or type(value) is str else cell_text(value) for value in values]
