"""Checks that no worker or provider still has work whose rows are about to go."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.batches.models import Batch
from runs.models import Run
from studies.errors import InputError


def require_no_calls(runs: QuerySet[Run], then: str) -> None:
    if busy := runs.filter(Q(state=Run.State.RUNNING) | Q(leases__expires_at__gt=timezone.now())).first():
        raise InputError(f"Run {busy.pk} is making calls. Pause it, or let it finish, and then {then}.")


def require_no_batches(runs: QuerySet[Run], then: str) -> None:
    """Without its rows, nothing would ever cancel a batch or delete its files."""
    unsettled = Batch.objects.filter(queue__run__in=runs).exclude(state=Batch.State.CLOSED)
    if run := unsettled.values_list("queue__run", flat=True).first():
        raise InputError(
            f"Run {run} has a batch or its files at the provider. Cancel the run, let a worker clear them, "
            f"and then {then}."
        )
