"""An upload's files, written to the database and read back a piece at a time."""

import io
import math
from functools import partial
from typing import Any, BinaryIO

from calibrant.uploads.models import Part, Upload
from runs.engine.leases import LeaseLost
from studies.files.limits import MAX_FILE_BYTES, MEGABYTE
from studies.files.sources import Source

PART_BYTES = MEGABYTE


def write_parts(upload: Upload, sources: list[Source]) -> None:
    # Each in a transaction of its own, so that no rater's save waits for a whole file.
    for file, source in enumerate(sources):
        with source.reading(MAX_FILE_BYTES) as stream:
            for number, data in enumerate(iter(partial(stream.read, PART_BYTES), b"")):
                Part.objects.create(upload=upload, file=file, number=number, data=data)


class StoredFiles:
    def __init__(self, upload: Upload) -> None:
        self._upload = upload
        self._fetched: set[tuple[int, int]] = set()

    def sources(self) -> list[Source]:
        return [
            Source(entry["name"], partial(self._open, file, entry["size"]), entry["size"])
            for file, entry in enumerate(self._upload.files)
        ]

    @property
    def share_read(self) -> float:
        parts = sum(math.ceil(entry["size"] / PART_BYTES) for entry in self._upload.files)
        return len(self._fetched) / max(parts, 1)

    def fetch(self, file: int, number: int) -> bytes:
        data = self._upload.parts.filter(file=file, number=number).values_list("data", flat=True).first()
        if data is None:
            raise LeaseLost  # the upload was discarded, or another worker has imported it
        self._fetched.add((file, number))
        return bytes(data)

    def _open(self, file: int, size: int) -> BinaryIO:
        return io.BufferedReader(_Reader(self, file, size))


class _Reader(io.RawIOBase):
    def __init__(self, files: StoredFiles, file: int, size: int) -> None:
        self._fetch, self._size = partial(files.fetch, file), size
        self._position = 0
        self._number, self._data = -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError("it points to a place before its own start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        number, start = divmod(self._position, PART_BYTES)
        if number != self._number:
            self._number, self._data = number, self._fetch(number)
        piece = self._data[start : start + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
