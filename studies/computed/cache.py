"""Keeps a function's result for as long as no table that it read has been written to.

Results are in the memory of one process, which its threads share. So none outlasts an upgrade, none is left on
a disk for an erasure to miss, and keeping one takes no lock in the database.
"""

import inspect
import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from time import thread_time
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

from django.utils.translation import get_language

from studies.computed.arguments import digest_of, without_relations
from studies.computed.memory import release_free_memory
from studies.computed.pickling import Pickled
from studies.computed.reads import count_as_read, is_computing, tables_read
from studies.computed.stamps import Stamps, read_stamps

MOST_BYTES, MOST_RESULTS = 256 * 2**20, 2_000
_HEAVY_SECONDS = 0.1

logger = logging.getLogger(__name__)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Key = tuple[Callable[..., Any], bytes]


@dataclass(frozen=True)
class _Kept:
    result: Pickled
    inputs: dict[str, str | None]
    size: int

    def holds_at(self, stamps: Stamps) -> bool:
        return self.inputs.items() <= stamps.items()


_kept: OrderedDict[Key, _Kept] = OrderedDict()
_computing: WeakValueDictionary[Key, threading.Lock] = WeakValueDictionary()
_lock = threading.Lock()
_is_afresh = ContextVar("is_afresh", default=False)


def computed_once(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a function of its arguments and the database alone, and not of the time, a request or raters' drafts.

    It must not write, so access checks and logs stay with the caller. An exception is not kept.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def once(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if _is_afresh.get():
            return function(*args, **kwargs)
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        key = function, digest_of([call.arguments, get_language()])
        with _lock:
            computing = _computing.setdefault(key, threading.Lock())
        with computing:
            stamps = read_stamps()
            kept = _find(key, stamps) or _compute(key, call, stamps)
        count_as_read(kept.inputs)
        result: Result = kept.result.load()
        return result

    return once


@contextmanager
def afresh() -> Iterator[None]:
    """Nothing that was kept is used inside this. It is for what cannot be taken back, such as publishing."""
    token = _is_afresh.set(True)
    try:
        yield
    finally:
        _is_afresh.reset(token)


def forget_all() -> None:
    with _lock:
        _kept.clear()


def _find(key: Key, stamps: Stamps) -> _Kept | None:
    with _lock:
        # What is out of date goes at once, as it may hold text that has been erased.
        for outdated in [each for each, kept in _kept.items() if not kept.holds_at(stamps)]:
            del _kept[outdated]
        if key in _kept:
            _kept.move_to_end(key)
        return _kept.get(key)


def _compute(key: Key, call: inspect.BoundArguments, before: Stamps) -> _Kept:
    function, started = key[0], thread_time()
    with tables_read() as tables:
        result = Pickled.of(function(*without_relations(call.args), **without_relations(call.kwargs)))
    if thread_time() - started > _HEAVY_SECONDS and not is_computing():
        release_free_memory()
    kept = _Kept(result, {table: before.get(table) for table in tables}, result.size)
    if unwatched := sorted(tables - before.keys()):
        logger.warning("%s is not kept, as it reads %s.", function.__qualname__, ", ".join(unwatched))
    elif kept.size <= MOST_BYTES and kept.holds_at(read_stamps()):
        _keep(key, kept)
    return kept


def _keep(key: Key, kept: _Kept) -> None:
    with _lock:
        _kept[key] = kept
        size = sum(each.size for each in _kept.values())
        while size > MOST_BYTES or len(_kept) > MOST_RESULTS:
            size -= _kept.popitem(last=False)[1].size
