"""Computes a run's items. It is the program of a process that lasts as long as one lease."""

import logging
import os

from django.db import transaction
from django.utils import timezone

from runs.engine import leases, ledger
from runs.engine.outages import DATABASE_FAULTS, retry_database
from runs.jobs import Settled, Unusable, job_for
from runs.local.jobs import LocalJob
from runs.local.memory import is_out_of_memory
from runs.models import Lease, Run, WorkItem
from studies.errors import InputError

logger = logging.getLogger(__name__)

OUT_OF_MEMORY = (
    "The model ran out of memory. Free some and resume, or start again with a smaller model, or with smaller "
    "batches or replies."
)


def compute(lease_id: int, parent: int | None = None) -> None:
    """Until the run ends or stops, or the `parent` process, which renews the lease, has gone."""
    lease = Lease.objects.select_related("run").filter(pk=lease_id).first()
    if lease is None:
        return
    run = leases.run_of(lease)
    try:
        job = job_for(run)
        assert isinstance(job, LocalJob)
        while parent in (None, os.getppid()) and _compute_some(job, lease):
            pass
    except DATABASE_FAULTS:
        raise
    except InputError as error:
        ledger.pause(run, str(error))
    except Exception as error:
        logger.exception("Run %s met an error", run.pk)
        ledger.pause(run, OUT_OF_MEMORY if is_out_of_memory(error) else ledger.unexpected(error))


def _compute_some(job: LocalJob[object, object], lease: Lease) -> bool:
    items = ledger.pending(job.run).filter(run__state=Run.State.RUNNING).order_by("pk")
    ids = retry_database(lambda: list(items.values_list("subject_id", flat=True)[: job.items_at_once()]))
    if not ids:
        return False
    subjects = retry_database(lambda: job.load(ids))
    settled = [
        Settled(pk, subjects[pk], None, str(result)[:300], [])
        if isinstance(result, Unusable)
        else Settled(pk, subjects[pk], result, "", [])
        for pk, result in zip(ids, job.compute([subjects[pk] for pk in ids]), strict=True)
    ]
    return retry_database(lambda: _store(job, lease, settled))


@transaction.atomic
def _store(job: LocalJob[object, object], lease: Lease, settled: list[Settled[object, object]]) -> bool:
    run = leases.lock_run(job.run.pk)
    if not run.leases.filter(pk=lease.pk).exists():
        return False
    job.store(settled)
    for item in settled:
        state = WorkItem.State.FAILED if item.failure else WorkItem.State.DONE
        run.items.filter(subject_id=item.subject_id).update(state=state, failure=item.failure)
    Run.objects.filter(pk=run.pk).update(answered_at=timezone.now())
    return True
