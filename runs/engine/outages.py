"""Telling a passing fault from a lasting one, in the database and at an endpoint."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

from runs.engine.item_state import SERVER_ATTEMPTS
from runs.engine.pending_call import PendingCall
from runs.engine.rate_limit import REFUSED_FOR_SECONDS
from runs.replies import Outcome, Reply

logger = logging.getLogger(__name__)
T = TypeVar("T")

DATABASE_PATIENCE_SECONDS = 300
DATABASE_FAULTS = (InterfaceError, OperationalError)
FAILURES_IN_A_ROW = 20
ALWAYS_REFUSED = f"The endpoint has refused every call for {REFUSED_FOR_SECONDS // 60} minutes."


def retry_database(action: Callable[[], T]) -> T:
    """Tries again while the database is away, so that replies in memory outlive its restart."""
    since = None
    while True:
        try:
            return action()
        except DATABASE_FAULTS as error:
            if since is None:
                since = time.monotonic()
                logger.warning("Waiting for the database: %s", error)
            elif time.monotonic() - since > DATABASE_PATIENCE_SECONDS:
                raise
            connection.close()
            time.sleep(0.2)


@contextmanager
def database_task(module: str, pk: int) -> Iterator[None]:
    """The body of a Celery task. If the database is away, the sweeper sends the task again."""
    try:
        yield
    except DATABASE_FAULTS as error:
        logger.warning("The task in %s for id %s must wait for the database: %s", module, pk, error)
    finally:
        connection.close()


class Outages:
    """Pauses a run whose endpoint is down, which would otherwise fail every item in turn."""

    def __init__(self) -> None:
        self._failed: Counter[tuple[int, str]] = Counter()
        self._refused_since: dict[tuple[int, str], float] = {}

    def reason_to_pause(self, call: PendingCall, reply: Reply) -> str:
        model = call.request.endpoint.pk, call.request.model
        where = f"({call.request.model} at {call.request.endpoint.base_url})"
        if reply.outcome is Outcome.STOPPED:
            return f"{reply.problem} {where}"
        if reply.outcome is Outcome.UNREACHABLE:
            return f"{reply.problem} {where}" if call.item.server_faults >= SERVER_ATTEMPTS else ""
        if reply.outcome is Outcome.RATE_LIMITED:
            if time.time() - self._refused_since.setdefault(model, time.time()) > REFUSED_FOR_SECONDS:
                return f"{ALWAYS_REFUSED} {where}"
        elif reply.outcome in (Outcome.SERVER_ERROR, Outcome.LOST, Outcome.REJECTED):
            self._failed[model] += bool(call.item.failure)
            if self._failed[model] >= FAILURES_IN_A_ROW:
                return f"{FAILURES_IN_A_ROW} in a row have failed. {reply.problem} {where}"
        else:
            self._failed.pop(model, None)
            self._refused_since.pop(model, None)
        return ""
