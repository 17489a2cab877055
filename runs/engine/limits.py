"""Decides which calls may start: within the run's budget, and within each endpoint's limits over all workers."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from django.db import transaction
from django.utils import timezone

from runs.engine import rows
from runs.engine.pending_call import PendingCall
from runs.engine.rate_limit import RateLimit
from runs.estimates import dollars, no_price
from runs.models import Endpoint, Lease, Run
from runs.replies import Reply


class CallLimiter:
    """Used inside one transaction, in which the run is locked. It locks the endpoints that it decides on."""

    def __init__(self, run: Run, lease: Lease, under_way: set[PendingCall], endpoint_ids: set[int]) -> None:
        self.run = run
        self.reserved = sum(call.reserve or 0.0 for call in under_way)
        self.in_flight = Counter(call.request.endpoint.pk for call in under_way)
        self.stop_reason = ""
        locked = rows.select(Endpoint, lock=True, id=list(endpoint_ids)) if endpoint_ids else []
        self._endpoints = {endpoint.pk: endpoint for endpoint in locked}
        self._rate_limits = {pk: RateLimit(**endpoint.rate_limit) for pk, endpoint in self._endpoints.items()}
        self._reserved_elsewhere, self._elsewhere = 0.0, Counter[int]()
        if run.budget is not None or any(endpoint.max_concurrency for endpoint in self._endpoints.values()):
            self._count_others(lease)

    def note_refusal(self, call: PendingCall, reply: Reply) -> None:
        self._rate_limits[call.request.endpoint.pk].refused(time.time(), call.starts_at, reply.retry_after)

    def admit(self, call: PendingCall) -> bool:
        """Reserves its cost and its place, and gives it a start time."""
        endpoint = self._endpoints[call.request.endpoint.pk]
        limit = endpoint.max_concurrency
        if limit and self.in_flight[endpoint.pk] + self._elsewhere[endpoint.pk] >= limit:
            return False
        if not self._affordable(call):
            return False
        start = self._rate_limits[endpoint.pk].reserve_start(time.time(), requests_a_second(endpoint))
        if start is None:
            return False
        call.starts_at = start
        self.reserved += call.reserve or 0.0
        self.in_flight[endpoint.pk] += 1
        return True

    def save(self) -> None:
        for pk, rate_limit in self._rate_limits.items():
            _save(self._endpoints[pk], rate_limit)

    def _affordable(self, call: PendingCall) -> bool:
        budget = self.run.budget
        if budget is None:
            return True
        if call.reserve is None:
            self.stop_reason = no_price([call.served])
            return False
        reserved = self.reserved + self._reserved_elsewhere
        if self.run.spent + reserved + call.reserve <= budget:
            return True
        # Calls in flight usually cost less than their reserve, so the run stops only when there are none.
        if not reserved:
            self.stop_reason = over_budget(budget, call.reserve, self.run.spent)
        return False

    def _count_others(self, lease: Lease) -> None:
        now = timezone.now()
        for other in rows.select(Lease):
            if other.pk == lease.pk:
                continue
            if other.run_id == self.run.pk:
                self._reserved_elsewhere += other.reserved
            if other.expires_at > now:
                self._elsewhere.update({int(pk): count for pk, count in other.in_flight.items()})


def over_budget(budget: float, reserve: float, spent: float) -> str:
    return (
        f"The budget of {dollars(budget)} does not cover the next call, which could cost "
        f"{dollars(reserve)}, with {dollars(spent)} spent. Raise the budget to go on."
    )


def requests_a_second(endpoint: Endpoint) -> float | None:
    return endpoint.requests_per_minute / 60 if endpoint.requests_per_minute else None


@contextmanager
def locked_rate_limit(endpoint_id: int) -> Iterator[tuple[Endpoint, RateLimit]]:
    """For a call outside any run. Changes to the rate limit are saved."""
    with transaction.atomic():
        endpoint = Endpoint.with_chatbots.select_for_update(no_key=True).get(pk=endpoint_id)
        rate_limit = RateLimit(**endpoint.rate_limit)
        yield endpoint, rate_limit
        _save(endpoint, rate_limit)


def _save(endpoint: Endpoint, rate_limit: RateLimit) -> None:
    if (changed := asdict(rate_limit)) != endpoint.rate_limit:
        rows.update(Endpoint, {"rate_limit": changed}, id=endpoint.pk)
