"""Leases: how a worker holds a share of a run or a background task, and how a dead worker's work comes back."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.utils import timezone

from runs.engine import rows
from runs.engine.outages import retry_database
from runs.models import BackgroundTask, Lease, Run, WorkItem

Task = TypeVar("Task", bound=BackgroundTask)

LEASE = timedelta(seconds=5)
# Longer, because a background task that is taken from a slow worker starts again from nothing.
TASK_LEASE = timedelta(seconds=30)
# On Redis a wider run is split, so that several workers share it.
SLOTS_PER_WORKER = 32
_LONG_WAIT_SECONDS = 1

# Leases held by this process, which are alive however long a busy database has kept them from renewal.
held_here: set[int] = set()


class LeaseLost(Exception):
    """The database no longer matches what this worker holds in memory, so it must stop."""


def lock_run(run_id: int) -> Run:
    """Every change to a run's ledger takes this lock first."""
    for run in rows.select(Run, lock=True, id=run_id):
        return run
    raise Run.DoesNotExist


def unclaimed(run: Run) -> QuerySet[WorkItem]:
    return run.items.filter(state=WorkItem.State.PENDING, lease=None)


def free_slots(run: Run, but_for: Lease | None = None) -> int:
    others = run.leases.exclude(pk=but_for.pk) if but_for else run.leases.all()
    free = max(0, run.concurrency - (others.aggregate(taken=Sum("slots"))["taken"] or 0))
    return free if settings.EMBEDDED_WORKER else min(free, SLOTS_PER_WORKER)


def is_poll_due(run: Run) -> bool:
    """A run has live workers or one worker on its batches, and never both."""
    return run.poll_at is not None and run.poll_at <= timezone.now() and not run.leases.exists()


@transaction.atomic
def take(run_id: int) -> Lease | None:
    """None if the run needs no further worker, which makes a repeated message harmless."""
    run = lock_run(run_id)
    slots = free_slots(run)
    if run.state != Run.State.RUNNING or not slots or not unclaimed(run).exists():
        return None
    if run.by_batch or run.poll_at:
        return None
    return Lease.objects.create(run=run, slots=slots, expires_at=timezone.now() + LEASE)


@transaction.atomic
def take_task(candidate: QuerySet[Task]) -> Task | None:
    """The task with its new lease. None if it is gone or has a worker, so a repeated message is harmless."""
    if task := candidate.select_for_update(no_key=True).filter(lease=None).first():
        task.lease = Lease.objects.create(slots=1, expires_at=timezone.now() + TASK_LEASE)
        task.attempts, task.progress = task.attempts + 1, {}
        task.save(update_fields=["lease", "attempts", "progress"])
    return task


@transaction.atomic
def claim(lease: Lease, count: int, known: set[int]) -> list[WorkItem]:
    """Up to `count` more items. Any that the lease has and its worker does not know of come too."""
    run = lock_run(run_of(lease).pk)
    if not renew(lease):
        raise LeaseLost
    WorkItem.objects.filter(pk__in=unclaimed(run).order_by("pk").values("pk")[:count]).update(lease=lease)
    return list(lease.items.exclude(pk__in=known).order_by("pk"))


def run_of(lease: Lease) -> Run:
    if lease.run is None:
        raise ValueError("This lease is on a background task.")
    return lease.run


def next_expiry(lease: Lease) -> datetime:
    return timezone.now() + (LEASE if lease.run_id else TASK_LEASE)


def renew(lease: Lease) -> bool:
    return bool(rows.update(Lease, {"expires_at": next_expiry(lease)}, id=lease.pk))


@contextmanager
def holding(lease: Lease) -> Iterator[None]:
    held_here.add(lease.pk)
    try:
        yield
    finally:
        held_here.discard(lease.pk)
        retry_database(lambda: release(lease))


def release_expired() -> None:
    for lease in Lease.objects.filter(expires_at__lt=timezone.now()).exclude(pk__in=held_here.copy()):
        asked_at = time.monotonic()
        with transaction.atomic():
            # SQLite has one write lock. What kept this sweeper from it, such as an import, kept workers too.
            if time.monotonic() - asked_at > _LONG_WAIT_SECONDS:
                return
            release(lease, only_if_expired=True)


@transaction.atomic
def release(lease: Lease, *, only_if_expired: bool = False) -> None:
    """Gives back its work. A run's calls that were still in flight may have been paid for, so count as spent."""
    run = lock_run(lease.run_id) if lease.run_id else None
    stored = Lease.objects.select_for_update().filter(pk=lease.pk).first()
    if stored is None or (only_if_expired and stored.expires_at >= timezone.now()):
        return
    if run:
        run.spent += stored.reserved
        run.calls_lost += sum(stored.in_flight.values())
        run.save(update_fields=["spent", "calls_lost"])
    stored.delete()
