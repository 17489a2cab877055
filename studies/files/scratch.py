"""Folders for a library that names its temporary files, which would otherwise outlast a process that is killed."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "calibrant-scratch-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    delete_abandoned_folders()
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as outer, FileLock(Path(outer, "lock")):
        # Made under the lock, so whoever finds it unlocked knows that its maker has done with it.
        (folder := Path(outer, "files")).mkdir()
        yield folder


def delete_abandoned_folders() -> None:
    """Those on this machine. They may hold transcripts, where no erasure would reach them."""
    for outer in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        # It is in use, or another user's.
        with suppress(OSError):
            if (outer / "files").is_dir():
                with FileLock(outer / "lock", timeout=0):
                    shutil.rmtree(outer, ignore_errors=True)
