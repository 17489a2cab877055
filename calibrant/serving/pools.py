"""A pool of threads for each kind of request, so that no kind can leave another without one.

A request that waits for its pool holds a connection and no thread. Waitress has a single pool, which this replaces.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, NamedTuple

from waitress.task import ThreadedTaskDispatcher

from calibrant.operations.proxies import Network, visitor_of
from calibrant.serving.precedence import after_saves, giving_way, saving
from calibrant.serving.public_pool import PublicPool, TooManyRequests

Kind = Literal["saves", "rating", "changes", "pages", "instant", "public"]

# Each thread may keep a connection to the database.
THREADS: dict[Kind, int] = {"saves": 4, "rating": 4, "changes": 4, "pages": 6, "instant": 2, "public": 2}
_PRECEDENCE: dict[Kind, Any] = {"saves": saving, "rating": after_saves, "instant": nullcontext}
_RATERS = re.compile(r"studies/[^/]+/(?:rate|adjudicate)/")


def kind_of(method: str, path: str, authorization: str) -> Kind:
    """By what the request says of itself. One that claims a login or a token that it lacks is refused cheaply."""
    path, only_reads = path.lstrip("/"), method.upper() in ("GET", "HEAD", "OPTIONS")
    has_token = path.startswith("api/v1/") and authorization.lower().startswith("bearer ")
    if path.startswith(("leaderboard/", "api/")) and not has_token:
        return "public"
    if only_reads and path.startswith(("healthz", "static/")):
        return "instant"
    if _RATERS.match(path):
        return "rating" if only_reads else "saves"
    return "pages" if only_reads else "changes"


class _Task(NamedTuple):
    """Waitress serves a connection's next request by calling these."""

    channel: Any
    precedence: Callable[[], AbstractContextManager[None]]

    def service(self) -> None:
        with self.precedence():
            self.channel.service()

    def cancel(self) -> None:
        self.channel.cancel()


class Pools:
    def __init__(self, public_share: float, proxies: list[Network]) -> None:
        self._proxies = proxies
        self._public = PublicPool(public_share, THREADS["public"])
        self._others = {kind: ThreadedTaskDispatcher() for kind in THREADS if kind != "public"}
        for kind, pool in self._others.items():
            pool.set_thread_count(THREADS[kind])

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        kind: Kind = "instant"
        if not request.error:
            kind = kind_of(request.command, request.path, request.headers.get("AUTHORIZATION", ""))
        if kind == "public":
            visitor = visitor_of(channel.addr[0], request.headers.get("X_FORWARDED_FOR", ""), self._proxies)
            if self._public.admit(visitor, _Task(channel, giving_way)):
                return
            request.error, kind = TooManyRequests(request.path), "instant"
        self._others[kind].add_task(_Task(channel, _PRECEDENCE.get(kind, giving_way)))

    def shutdown(self) -> None:
        self._public.shutdown()
        # All stop taking work before any is waited for.
        for pool in self._others.values():
            pool.set_thread_count(0)
        for pool in self._others.values():
            pool.shutdown()
