"""Splits a long write into short transactions, between which raters' saves get SQLite's lock."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from django.db import transaction

T = TypeVar("T")

STEP_SECONDS = 0.01
_MOST = 4096


class Steps:
    """Learns how many rows of one kind a step can take, since they range from a few bytes to megabytes."""

    def __init__(
        self, step: Callable[[], AbstractContextManager[object]] = transaction.atomic, fewest: int = 8
    ) -> None:
        self.step, self.size, self.fewest = step, fewest, fewest

    def write(self, rows: Sequence[T], write: Callable[[Sequence[T]], object]) -> None:
        start = 0
        while batch := rows[start : start + self.size]:
            with self.step():
                began = time.perf_counter()
                write(batch)
                seconds = time.perf_counter() - began
            start += len(batch)
            fitting = int(len(batch) * STEP_SECONDS / max(seconds, 1e-6))
            self.size = max(self.fewest, self.size // 2, min(fitting, self.size * 2, _MOST))
