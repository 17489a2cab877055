"""What resuming, pausing, cancelling, erasing and restoring do to batches. A worker tells the provider."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.batches.models import Batch, BatchRequest, batches_of
from runs.models import Run, WorkItem

RESTORED = (
    "It was restored from a backup. Resume it to take up its batches, "
    "unless the site that the backup came from is still working on them."
)


def start_batches(run: Run, by_batch: bool | None) -> None:
    """For a run that is locked, and about to be saved as running. With None it goes on as it did."""
    was_by_batch = run.by_batch
    run.by_batch = was_by_batch if by_batch is None else by_batch
    if not run.by_batch:
        batches_of(run).filter(state__in=Batch.OPEN).update(must_stop=True)
    if run.by_batch or was_by_batch or batches_of(run).exclude(state=Batch.State.CLOSED).exists():
        run.poll_at = timezone.now()
    if run.state != Run.State.RUNNING:
        run.batch_queues.update(most_tokens=None, refusals=0, not_before=None)


def stop_batches(run: Run) -> None:
    """They are cancelled at the provider, and what it has answered by then is kept."""
    _stop(batches_of(run))
    Run.objects.filter(pk=run.pk, by_batch=True).update(poll_at=timezone.now())


def erase_from_batches(items: QuerySet[WorkItem]) -> None:
    """A batch that holds one of these is stopped, so that its files can be deleted."""
    requests = BatchRequest.objects.filter(item__in=items, batch__state__in=Batch.OPEN)
    requests.update(is_erased=True)
    _stop(Batch.objects.filter(pk__in=requests.values("batch")))


def hold_batches() -> None:
    """After a restore, which may be a second copy. Whichever site collects a batch deletes its files."""
    unsettled = Run.objects.filter(Q(by_batch=True) | Q(poll_at__isnull=False))
    unfinished = unsettled.filter(state__in=[Run.State.RUNNING, Run.State.PAUSED])
    unfinished.update(state=Run.State.PAUSED, pause_reason=RESTORED, poll_at=None)


def _stop(batches: QuerySet[Batch]) -> None:
    runs = list(batches.exclude(state=Batch.State.CLOSED).values_list("queue__run", flat=True))
    Run.objects.filter(pk__in=runs).update(poll_at=timezone.now())
    batches.filter(state__in=Batch.OPEN).update(must_stop=True)
