"""A call that a background task makes outside any run, with a run's retries and within the endpoint's limits."""

import time
from collections.abc import Callable
from typing import Any

from django.utils import timezone

from runs.engine.background import Attempt
from runs.engine.item_state import OUTAGE_ATTEMPTS, SERVER_ATTEMPTS, SERVER_FAULTS, backoff_seconds
from runs.engine.limits import locked_rate_limit, requests_a_second
from runs.engine.outages import ALWAYS_REFUSED, UNAVAILABLE, retry_database
from runs.engine.rate_limit import HORIZON_SECONDS, REFUSED_FOR_SECONDS
from runs.models import Endpoint, Lease
from runs.replies import Outcome, Reply


def call_with_retries(attempt: Attempt[Any], endpoint: Endpoint, send: Callable[[], Reply]) -> Reply:
    """The first reply that asking again would not improve. Look at its `problem`."""
    # Runs count this against the endpoint's calls at once, and so make room. It lasts as long as the lease.
    retry_database(lambda: Lease.objects.filter(pk=attempt.lease.pk).update(in_flight={endpoint.pk: 1}))
    faults, began_at = 0, time.time()
    while True:
        sent_at = _wait_for_turn(attempt, endpoint)
        reply = send()
        attempts = OUTAGE_ATTEMPTS if reply.status in UNAVAILABLE else SERVER_ATTEMPTS
        if reply.outcome is Outcome.RATE_LIMITED:
            _note_refusal(endpoint, sent_at, reply)
            if time.time() - began_at > REFUSED_FOR_SECONDS:
                return Reply(problem=ALWAYS_REFUSED, outcome=Outcome.STOPPED, status=reply.status)
        elif reply.outcome in SERVER_FAULTS and faults + 1 < attempts:
            _sleep_until(attempt, time.time() + backoff_seconds(faults, reply))
            faults += 1
        else:
            return reply


def _wait_for_turn(attempt: Attempt[Any], endpoint: Endpoint) -> float:
    while (starts_at := retry_database(lambda: _reserve_start(endpoint, attempt.lease))) is None:
        _sleep_until(attempt, time.time() + HORIZON_SECONDS)
    _sleep_until(attempt, starts_at)
    retry_database(attempt.renew)
    attempt.check_lease()
    return starts_at


def _reserve_start(endpoint: Endpoint, lease: Lease) -> float | None:
    with locked_rate_limit(endpoint.pk) as (current, rate_limit):
        if current.max_concurrency and _calls_ahead(endpoint, lease) >= current.max_concurrency:
            return None
        return rate_limit.reserve_start(time.time(), requests_a_second(current))


def _calls_ahead(endpoint: Endpoint, lease: Lease) -> int:
    """Tasks that began later are left out, or two would wait for each other."""
    others = Lease.objects.filter(expires_at__gt=timezone.now()).exclude(run=None, pk__gte=lease.pk)
    return sum(other.in_flight.get(str(endpoint.pk), 0) for other in others)


def _note_refusal(endpoint: Endpoint, sent_at: float, reply: Reply) -> None:
    def note() -> None:
        with locked_rate_limit(endpoint.pk) as (_, rate_limit):
            rate_limit.refused(time.time(), sent_at, reply.retry_after)

    retry_database(note)


def _sleep_until(attempt: Attempt[Any], moment: float) -> None:
    while (left := moment - time.time()) > 0:
        attempt.check_lease()
        time.sleep(min(left, HORIZON_SECONDS))
