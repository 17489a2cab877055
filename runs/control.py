"""Creating, pausing, resuming, cancelling and retrying a run, of any kind."""

import math
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils import timezone

from runs.batches.control import start_batches, stop_batches
from runs.endpoints import served_model
from runs.engine import ledger
from runs.engine.dispatch import enqueue
from runs.engine.leases import lock_run
from runs.estimates import no_price
from runs.jobs import is_local, job_for
from runs.models import Run, WorkItem
from runs.sizes import without_token_limits
from studies.accounts.models import User
from studies.archived import require_active
from studies.documents import StoredDocument
from studies.errors import InputError
from studies.models import Study

DEFAULT_CONCURRENCY = 8
MAX_CONCURRENCY = 256
# As a `budget`, it lifts the one in force, whereas None keeps it. The run then stores None.
NO_BUDGET = math.inf


@transaction.atomic
def create_run(
    kind: str,
    subject_ids: Iterable[int],
    *,
    title: str,
    study: Study | None = None,
    params: StoredDocument | dict[str, Any] | None = None,
    actor: User | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
    batch: bool | None = None,
) -> Run:
    """It is enqueued on commit, so rows that the job needs may be made later in the caller's transaction.

    With a budget, the job's `models()` is called at once, and so must work from `params`.
    """
    run = Run.objects.create(
        kind=kind,
        title=title[:300],
        study=study,
        params=params.as_json() if isinstance(params, StoredDocument) else params or {},
        created_by=actor,
        concurrency=DEFAULT_CONCURRENCY,
    )
    ledger.add_items(run, subject_ids)
    _start(run, concurrency, budget, batch)
    return run


def paused_by(username: str) -> str:
    return f"{username} paused it."


@transaction.atomic
def pause_run(run: Run, reason: str = "It was paused by hand.") -> None:
    ledger.pause(run, reason)
    stop_batches(run)
    run.refresh_from_db()


@transaction.atomic
def resume_run(
    run: Run, *, concurrency: int | None = None, budget: float | None = None, batch: bool | None = None
) -> None:
    """Also changes the limits of a run that is under way. A limit that is None stays as it was."""
    _lock_unless_cancelled(run)
    if run.state != Run.State.FINISHED or ledger.pending(run).exists():
        _start(run, concurrency, budget, batch)


@transaction.atomic
def retry_failures(
    run: Run, *, concurrency: int | None = None, budget: float | None = None, batch: bool | None = None
) -> int:
    """Resumes the run with its failed items, each from the request that failed. Returns how many there were."""
    _lock_unless_cancelled(run)
    failed = run.items.filter(state=WorkItem.State.FAILED)
    count = failed.update(state=WorkItem.State.PENDING, attempts=0, restarts=0, failure="")
    Run.objects.filter(pk=run.pk).update(sizes=without_token_limits(run.sizes))
    resume_run(run, concurrency=concurrency, budget=budget, batch=batch)
    return count


@transaction.atomic
def cancel_run(run: Run) -> None:
    """For good. What has been stored stays, and so do the replies to calls in flight."""
    unfinished = Run.objects.filter(pk=run.pk, state__in=[Run.State.RUNNING, Run.State.PAUSED])
    unfinished.update(state=Run.State.CANCELLED, pause_reason="", finished_at=timezone.now())
    stop_batches(run)
    run.refresh_from_db()


def check_limits(concurrency: int | None, budget: float | None) -> None:
    if concurrency is not None and not 1 <= concurrency <= MAX_CONCURRENCY:
        raise InputError(f"Concurrency runs from 1 to {MAX_CONCURRENCY}, not {concurrency}.")
    if budget is not None and (math.isnan(budget) or budget < 0):
        raise InputError(f"A budget is an amount of US dollars, 0 or more, not {budget}.")


def _lock_unless_cancelled(run: Run) -> None:
    lock_run(run.pk)
    run.refresh_from_db()
    if run.state == Run.State.CANCELLED:
        raise InputError("This run was cancelled. Start a new one.")


def _start(run: Run, concurrency: int | None, budget: float | None, batch: bool | None) -> None:
    check_limits(concurrency, budget)
    if run.study_id:
        require_active(pk=run.study_id)
    if budget == NO_BUDGET:
        run.budget = None
    elif budget is not None:
        models = [served_model(*model) for model in job_for(run).models()]
        if unpriced := [model for model in models if not model.is_priced]:
            raise InputError(no_price(unpriced))
        run.budget = budget
    start_batches(run, batch)
    progress = ledger.progress_of(run)
    run.concurrency = 1 if is_local(run) else concurrency or run.concurrency
    run.state, run.pause_reason, run.finished_at = Run.State.RUNNING, "", None
    run.resumed_at, run.settled_before = timezone.now(), progress.done + progress.failed
    run.faults = None
    run.save()
    transaction.on_commit(lambda: enqueue(run))
