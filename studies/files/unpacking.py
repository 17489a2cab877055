"""From what the user named to the data files in it: ZIPs are opened and clutter is passed over."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from studies.advice import prefixed
from studies.errors import InputError
from studies.files import limits
from studies.files.chatgpt import without_account_files
from studies.files.notes import add_note
from studies.files.sources import OtherContent, Source, check_size

T = TypeVar("T")

_PAPERWORK = {"license", "licence", "readme", "notice", "changelog", "copying"}


def read_each(
    sources: Iterable[Source],
    suffixes: Collection[str],
    read: Callable[[Source], Iterable[T]],
    notes: list[str],
) -> Iterator[T]:
    """Whatever `read` finds in each data file."""
    for source in without_account_files(list(sources), notes):
        for file in _Unpacker(source.name, notes).files_in(source, depth=0):
            try:
                _check_is_data(file, suffixes)
                yield from read(file)
            except OtherContent as reason:
                if not file.found:
                    raise
                add_note(notes, prefixed("Skipped ", reason))


def _check_is_data(file: Source, suffixes: Collection[str]) -> None:
    if _is_clutter(file) or (file.found and file.suffix not in suffixes):
        raise OtherContent(f"{file.name}: not a data file.")
    if file.suffix not in suffixes:
        raise InputError(f"{file.name}: the name must end in {', '.join(sorted(suffixes))} or .zip.")


def _is_clutter(file: Source) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in file.inside)
    return hidden or (file.found and file.stem.lower() in _PAPERWORK)


class _Unpacker:
    """Counts across nested ZIPs, so that many small ones cannot add up to more than the limits."""

    def __init__(self, name: str, notes: list[str]) -> None:
        self.name = name
        self.notes = notes
        self.bytes = 0
        self.files = 0

    def files_in(self, source: Source, depth: int) -> Iterator[Source]:
        if source.suffix != ".zip" or _is_clutter(source):
            yield source
            return
        if depth == limits.MAX_ARCHIVE_DEPTH:
            raise InputError(f"{source.name}: ZIPs are nested more than {depth} deep. Unpack them first.")
        if depth:
            # Seeking inside a compressed file starts it again from the top.
            source = replace(source, open=Source.from_bytes(source.name, source.read()).open)
        with source.unzipped() as members:
            self._count(members)
            for member in without_account_files(members, self.notes):
                yield from self.files_in(member, depth + 1)

    def _count(self, members: list[Source]) -> None:
        self.bytes += sum(member.size for member in members)
        self.files += len(members)
        check_size(self.name, self.bytes, limits.MAX_UNPACKED_BYTES, "the unpacked content")
        if self.files > limits.MAX_ARCHIVE_FILES:
            raise InputError(f"{self.name}: a ZIP may hold at most {limits.MAX_ARCHIVE_FILES:,} files.")
