"""Sends a large temporary file to the disk as it grows.

Linux would hold it in memory and later write it all at once, and a rater's commit would wait behind the whole of it.
"""

import os
import pickle
from typing import IO

from studies.files.limits import MEGABYTE

STEP_BYTES = 2 * MEGABYTE


def write_back(file: IO[bytes], size_before: int, size: int) -> None:
    """Call it after appending. It waits, or a quick writer would still keep a long queue at the disk."""
    if size_before // STEP_BYTES < size // STEP_BYTES:
        file.flush()
        os.fsync(file.fileno())


def append_pickled(value: object, file: IO[bytes]) -> None:
    size_before = file.tell()
    pickle.dump(value, file)
    write_back(file, size_before, file.tell())
