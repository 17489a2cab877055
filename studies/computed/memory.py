"""Gives the system back the memory that a computation has finished with."""

import ctypes
import gc
import platform

_promotions_seen = -1


def release_free_memory() -> None:
    """glibc keeps what large arrays leave, for each thread that made any: about 100 MB after a large panel's."""
    # Tallies and related rows refer to each other, and so outlive their last use.
    _collect_recent_cycles()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _collect_recent_cycles() -> None:
    """A full collection stops every thread for about 40 ms, and is needless if all that is recent is still young."""
    global _promotions_seen
    gc.collect(1 if _promotions() == _promotions_seen else 2)
    _promotions_seen = _promotions()


def _promotions() -> int:
    return sum(generation["collections"] for generation in gc.get_stats()[1:])
