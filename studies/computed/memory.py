"""Gives the system back the memory that a computation has finished with."""

import ctypes
import platform


def release_free_memory() -> None:
    """glibc keeps what large arrays leave, for each thread that made any: about 100 MB after a large panel's."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
