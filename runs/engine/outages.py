"""Telling a passing fault from a lasting one, in the database and at an endpoint."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

from runs.engine.item_state import OUTAGE_ATTEMPTS, SERVER_ATTEMPTS, SERVER_FAULTS
from runs.engine.pending_call import PendingCall
from runs.engine.rate_limit import REFUSED_FOR_SECONDS
from runs.provider_messages import quoting
from runs.replies import Outcome, Reply

logger = logging.getLogger(__name__)
T = TypeVar("T")
_Model = tuple[int, str]

DATABASE_PATIENCE_SECONDS = 300
DATABASE_FAULTS = (InterfaceError, OperationalError)
FAILURES_IN_A_ROW = 20
# Of replies that were cut off, or that came from a cut prompt. Those are paid for.
PAID_FAILURES_IN_A_ROW = 5
# These say that the server is away, whatever was asked of it. A gateway's 502 or 504 may be one request's doing.
UNAVAILABLE = (503, 529)
NO_ANSWER_BEHIND_GATEWAY = (502, 504)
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
    """Waits out an endpoint that is down, and then pauses the run, which would otherwise fail every item in turn."""

    def __init__(self) -> None:
        self._failed: Counter[_Model] = Counter()
        self._refused_since: dict[_Model, float] = {}
        self._has_answered: set[_Model] = set()
        # Each item's tries since the model last answered anyone.
        self._tries: dict[_Model, Counter[int]] = defaultdict(Counter)

    def tries_in_outage(self, call: PendingCall, reply: Reply) -> int:
        """Notes a reply. Returns its item's tries if the fault is the endpoint's, or else 0."""
        model = _model(call)
        if reply.outcome not in SERVER_FAULTS:
            if reply.status == 200:
                self._has_answered.add(model)
                self._tries.pop(model, None)
            return 0
        # What may have been paid for is not tried so often.
        if reply.status == 200 or reply.outcome is Outcome.LOST:
            return 0
        by_item = self._tries[model]
        by_item[call.item.item_id] += 1
        tries = by_item[call.item.item_id]
        if _is_away(reply):
            return tries if tries > 1 else 0
        is_general = len(by_item) > 1 or reply.status in NO_ANSWER_BEHIND_GATEWAY
        return tries if is_general and 1 < tries <= OUTAGE_ATTEMPTS else 0

    def reason_to_pause(self, call: PendingCall, reply: Reply) -> str:
        if not (problem := self._lasting_problem(call, reply)):
            return ""
        return quoting(f"{problem} ({call.request.model} at {call.request.endpoint.base_url})", reply.message)

    def _lasting_problem(self, call: PendingCall, reply: Reply) -> str:
        model = _model(call)
        if reply.outcome is Outcome.STOPPED:
            return reply.problem
        if reply.outcome is Outcome.RATE_LIMITED:
            refused_for = time.time() - self._refused_since.setdefault(model, time.time())
            return ALWAYS_REFUSED if refused_for > REFUSED_FOR_SECONDS else ""
        if _is_away(reply):
            # An address that has never answered is more likely wrong than down.
            may_be_wrong = reply.outcome is Outcome.UNREACHABLE and model not in self._has_answered
            tries = self._tries[model][call.item.item_id]
            return reply.problem if tries >= (SERVER_ATTEMPTS if may_be_wrong else OUTAGE_ATTEMPTS) else ""
        was_taken = reply.outcome in call.request.accept and not call.item.failure
        if was_taken or reply.outcome in (Outcome.OK, Outcome.REFUSED):
            self._failed.pop(model, None)
            self._refused_since.pop(model, None)
        elif call.item.failure:
            self._failed[model] += 1
            is_paid = reply.status == 200 and reply.outcome in (Outcome.CUT_OFF, Outcome.TOO_LONG)
            most = PAID_FAILURES_IN_A_ROW if is_paid else FAILURES_IN_A_ROW
            if self._failed[model] >= most:
                return f"{most} in a row have failed. {call.item.failure}"
        return ""


def _model(call: PendingCall) -> _Model:
    return call.request.endpoint.pk, call.request.model


def _is_away(reply: Reply) -> bool:
    return reply.outcome is Outcome.UNREACHABLE or (
        reply.outcome in SERVER_FAULTS and reply.status in UNAVAILABLE
    )
