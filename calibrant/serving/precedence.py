"""One thread runs Python at a time, so those that compute for others pause while a rater's request is served.

A thread cannot be paused from outside. It pauses as its request begins, at each query, in a template's loops and
among an export's rows.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import connection

from calibrant.sqlite3.waiting import as_rater

T = TypeVar("T")

# Enough for a short transaction that a save waits for to end sooner too. Behind a long one, readers must carry on.
MOST_PAUSE_SECONDS = 0.5
_MOST_SECONDS_BEHIND_SAVES = 0.1

# A request gives up the interpreter at each query, and waits this long to get it back from each thread that is
# computing. Such threads slow each other more the shorter it is, so it is shortest only while a rater is served.
SWITCH_SECONDS, _RATERS_SWITCH_SECONDS = 0.0005, 0.00005

# When each of the raters' requests began, by its thread.
_under_way: dict[int, float] = {}
# Which of those threads are saving.
_saving: set[int] = set()
_changed = threading.Condition()
_own = threading.local()


@contextmanager
def going_first() -> Iterator[None]:
    with _changed:
        _under_way[threading.get_ident()] = time.monotonic()
        sys.setswitchinterval(_RATERS_SWITCH_SECONDS)
    try:
        with as_rater():
            yield
    finally:
        with _changed:
            _saving.discard(threading.get_ident())
            del _under_way[threading.get_ident()]
            if not _under_way:
                sys.setswitchinterval(SWITCH_SECONDS)
            _changed.notify_all()


@contextmanager
def saving() -> Iterator[None]:
    with going_first():
        _saving.add(threading.get_ident())
        yield


@contextmanager
def after_saves() -> Iterator[None]:
    """For a rater's page. After a rubric edit, every save that waited is followed by one."""
    with going_first():
        with _changed:
            _changed.wait_for(lambda: not _saving, _MOST_SECONDS_BEHIND_SAVES)
        yield


@contextmanager
def giving_way() -> Iterator[None]:
    give_way()
    with connection.execute_wrapper(_before_query):
        yield


def give_way() -> None:
    """However busy raters are, the caller is left half of the time."""
    if not _under_way or threading.get_ident() in _under_way:
        return
    started = time.monotonic()
    # A transaction may hold the very lock that a rater waits for.
    if started < getattr(_own, "next_pause", 0) or connection.in_atomic_block:
        return
    with _changed:
        while (left := _end_of_pause(started) - time.monotonic()) > 0:
            _changed.wait(left)
        if _under_way:
            _own.next_pause = 2 * time.monotonic() - started


def _end_of_pause(started: float) -> float:
    return min(started, max(_under_way.values(), default=0)) + MOST_PAUSE_SECONDS


def with_pauses(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        if _under_way:
            give_way()
        yield item


def _before_query(execute: Callable[..., Any], *query: Any) -> Any:
    give_way()
    return execute(*query)
