"""Gives the system back the memory that a computation has finished with."""

import ctypes
import gc
import platform


def release_free_memory() -> None:
    """glibc keeps what large arrays leave, for each thread that made any: about 100 MB after a large panel's."""
    # Tallies and related rows refer to each other, and so outlive their last use.
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
