"""Finds a computation's inputs from the queries that it makes, so that nobody has to list them."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.apps import apps
from django.db import connection

from studies.computed.watched import ADDED_WITH

_WORD = re.compile(r"\w+")
_WRITES = ("INSERT", "UPDATE", "DELETE")


class _Reads:
    def __init__(self) -> None:
        self.tables: set[str] = set()

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if sql.lstrip()[:6].upper() in _WRITES:
            raise RuntimeError(
                f"A figure that is computed once must not write, as it would only once: {sql[:80]}"
            )
        named = _all_tables().intersection(_WORD.findall(sql))
        self.tables |= named | {ADDED_WITH[table] for table in named & ADDED_WITH.keys()}
        return execute(sql, *rest)


@contextmanager
def tables_read() -> Iterator[set[str]]:
    reads = _Reads()
    with connection.execute_wrapper(reads):
        yield reads.tables


def count_as_read(tables: Iterable[str]) -> None:
    """A figure that is made from a kept one has that one's inputs too."""
    for wrapper in connection.execute_wrappers:
        if isinstance(wrapper, _Reads):
            wrapper.tables.update(tables)


def is_computing() -> bool:
    return any(isinstance(wrapper, _Reads) for wrapper in connection.execute_wrappers)


@cache
def _all_tables() -> frozenset[str]:
    return frozenset(model._meta.db_table for model in apps.get_models(include_auto_created=True))
