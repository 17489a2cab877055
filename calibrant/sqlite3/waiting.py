"""Who is waiting for SQLite's write lock, in any process.

SQLite keeps no queue: a waiter sleeps for up to 0.1 s between tries, so one who writes batch after batch would keep
the lock throughout. This only decides who tries next. The lock itself is still SQLite's.
"""

import mmap
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

RATERS, OTHERS = 0, 1
# A waiter says so again at each try, so the word of one that was killed soon lapses.
BELIEVED_SECONDS = 0.05
_BYTES = 16

rank: ContextVar[int] = ContextVar("rank", default=OTHERS)


@contextmanager
def as_rater() -> Iterator[None]:
    """This thread's writes go before those of others."""
    token = rank.set(RATERS)
    try:
        yield
    finally:
        rank.reset(token)


class Waiting:
    """For each rank, the time at which one of them last found the lock taken."""

    def __init__(self, memory: mmap.mmap | bytearray) -> None:
        self._times = memoryview(memory).cast("d")

    def join(self, rank: int) -> None:
        self._times[rank] = time.time()

    def leave(self, rank: int) -> None:
        self._times[rank] = 0.0

    def has(self, rank: int) -> bool:
        return abs(time.time() - self._times[rank]) < BELIEVED_SECONDS


@cache
def waiting_for(database_file: str) -> Waiting:
    """Shared through a file beside the database. Where that cannot be had, only this process's threads take turns."""
    if database_file:
        try:
            with os.fdopen(
                os.open(f"{database_file}-waiting", os.O_RDWR | os.O_CREAT, 0o600), "r+b", 0
            ) as file:
                # Really written, since a full disk would otherwise kill the process at its first use of the map.
                file.write(bytes(_BYTES))
                return Waiting(mmap.mmap(file.fileno(), _BYTES))
        except (OSError, ValueError):
            pass
    return Waiting(bytearray(_BYTES))
