"""Leases: how workers share a run, and how the work of one that has died comes back."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.utils import timezone

from runs.models import Lease, Run, WorkItem

LEASE = timedelta(seconds=5)
# On Redis a wider run is split, so that several workers share it.
SLOTS_PER_WORKER = 32

# Leases held by this process, which are alive however long a busy database has kept them from renewal.
held_here: set[int] = set()


class LeaseLost(Exception):
    """The ledger no longer matches what this worker holds in memory, so it must start afresh."""


def lock_run(run_id: int) -> Run:
    """Every change to a run's ledger takes this lock first."""
    return Run.objects.select_for_update(no_key=True).get(pk=run_id)


def unclaimed(run: Run) -> QuerySet[WorkItem]:
    return run.items.filter(state=WorkItem.State.PENDING, lease=None)


def free_slots(run: Run, but_for: Lease | None = None) -> int:
    others = run.leases.exclude(pk=but_for.pk) if but_for else run.leases.all()
    free = max(0, run.concurrency - (others.aggregate(taken=Sum("slots"))["taken"] or 0))
    return free if settings.EMBEDDED_WORKER else min(free, SLOTS_PER_WORKER)


@transaction.atomic
def take(run_id: int) -> Lease | None:
    """None if the run needs no further worker, which makes a repeated message harmless."""
    run = lock_run(run_id)
    slots = free_slots(run)
    if run.state != Run.State.RUNNING or not slots or not unclaimed(run).exists():
        return None
    return Lease.objects.create(run=run, slots=slots, expires_at=timezone.now() + LEASE)


@transaction.atomic
def claim(lease: Lease, count: int, known: set[int]) -> list[WorkItem]:
    """Up to `count` more items. Any that the lease has and its worker does not know of come too."""
    run = lock_run(lease.run_id)
    if not Lease.objects.filter(pk=lease.pk).update(expires_at=timezone.now() + LEASE):
        raise LeaseLost
    WorkItem.objects.filter(pk__in=unclaimed(run).order_by("pk").values("pk")[:count]).update(lease=lease)
    return list(lease.items.exclude(pk__in=known).order_by("pk"))


def release_expired() -> None:
    for lease in Lease.objects.filter(expires_at__lt=timezone.now()).exclude(pk__in=held_here.copy()):
        release(lease, only_if_expired=True)


@transaction.atomic
def release(lease: Lease, *, only_if_expired: bool = False) -> None:
    """Gives back its items. Calls that it still had in flight may have been paid for, so they count as spent."""
    run = lock_run(lease.run_id)
    stored = run.leases.filter(pk=lease.pk).first()
    if stored is None or (only_if_expired and stored.expires_at >= timezone.now()):
        return
    run.spent += stored.reserved
    run.calls_lost += sum(stored.in_flight.values())
    run.save(update_fields=["spent", "calls_lost"])
    stored.delete()
