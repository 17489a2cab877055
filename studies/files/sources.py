"""A file to read, whether it lies on disk, was uploaded, or sits inside a ZIP."""

import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, Self

from studies.errors import InputError
from studies.files import limits
from studies.files.column_mapping import AS_NAMED, ColumnMapping

# Inspect compresses its logs with Zstandard, which the standard library reads from Python 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, ZstdError, EOFError, NotImplementedError)


class OtherContent(InputError):
    """The file holds something else than was asked for. In a folder or ZIP, such a file is skipped."""


@dataclass(frozen=True)
class Source:
    name: str
    open: Callable[[], BinaryIO]
    size: int
    # The folders around the file, whether or not `name` shows them. Some formats keep facts there.
    folders: tuple[str, ...] = ()
    # The path within the folder or ZIP that the user named. Empty if they named the file itself.
    inside: tuple[str, ...] = ()
    mapping: ColumnMapping = AS_NAMED
    # As the user named it. Empty if they left it to be detected, and None if they were offered no choice.
    encoding: str | None = None

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> Self:
        return cls(name, lambda: io.BytesIO(data), len(data), PurePosixPath(name).parent.parts)

    @classmethod
    def from_path(cls, path: str | Path, name: str | None = None, *, inside: tuple[str, ...] = ()) -> Self:
        file = Path(path).absolute()
        shown = name or Path(path).as_posix()
        with _reporting(shown):
            if not file.is_file():
                raise InputError(
                    f"{shown}: {'this is not a file' if file.exists() else 'no such file or folder'}."
                )
            folders = PurePosixPath(name).parent.parts if name else file.parent.resolve().parts
            return cls(shown, lambda: file.open("rb"), file.stat().st_size, folders, inside)

    @property
    def found(self) -> bool:
        return bool(self.inside)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @contextmanager
    def reading(self, limit: int) -> Iterator[BinaryIO]:
        """The open file. Failures to read it become messages that name it."""
        check_size(self.name, self.size, limit)
        with _reporting(self.name), self.open() as stream:
            yield stream

    def read(self) -> bytes:
        with self.reading(limits.MAX_WHOLE_BYTES) as stream:
            return stream.read()

    @contextmanager
    def unzipped(self) -> Iterator[list["Source"]]:
        """The files inside this ZIP, which can be read until the block ends."""
        with self.reading(limits.MAX_FILE_BYTES) as stream, _seeking(zipfile.ZipFile, stream) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            yield [self._member(archive, entry) for entry in sorted(entries, key=lambda e: e.filename)]

    def _member(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> "Source":
        if entry.flag_bits & 1:
            raise InputError(f"{self.name}: this ZIP needs a password. Unpack it, and import its files.")
        path = PurePosixPath(entry.filename.replace("\\", "/"))
        return Source(
            name=f"{self.name}/{path}",
            open=lambda: _seeking(archive.open, entry),
            size=entry.file_size,
            folders=(*self.folders, self.stem, *path.parent.parts),
            inside=(*self.inside, *path.parts),
            mapping=self.mapping,
            encoding=self.encoding,
        )


def sources_from_paths(paths: Iterable[str | Path]) -> list[Source]:
    """A source for each file named, and for each file under a folder named, in order of name."""
    sources = []
    for path in map(Path, paths):
        with _reporting(str(path)):
            if not path.is_dir():
                sources.append(Source.from_path(path))
            elif files := sorted(_files_under(path)):
                sources += [Source.from_path(file, inside=file.relative_to(path).parts) for file in files]
            else:
                raise InputError(f"{path}: this folder is empty.")
    return sources


def check_size(name: str, size: int, limit: int, what: str = "the file") -> None:
    if size > limit:
        raise InputError(
            f"{name}: {what} is larger than the limit of {limit // limits.MEGABYTE:,} MB. "
            "Split it into smaller files."
        )


def _files_under(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: this folder cannot be read: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        yield from (Path(parent, name) for name in files)
        for link in (Path(parent, name) for name in folders):
            if link.is_symlink():
                raise InputError(f"{link}: links to folders are not followed. Name that folder itself.")


def _seeking(opener: Callable[[Any], Any], target: object) -> Any:
    """A damaged ZIP directory shows itself as a negative offset or an undecodable name."""
    try:
        return opener(target)
    except ValueError as error:
        raise zipfile.BadZipFile(error) from None


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name}: the file is damaged, or is not what its name says ({error}).") from None
    except OSError as error:
        raise InputError(f"{name}: the file cannot be read: {error.strerror or error}.") from None
