"""Moves each of a run's batches on as far as it can go, and says when to look again. No worker waits between."""

from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from runs.batches.collecting import Collector
from runs.batches.models import Batch, BatchQueue, batches_of
from runs.batches.poll import Poll
from runs.batches.submitting import adopt_unknown, note, recover, refused, release, submit
from runs.engine import leases, ledger
from runs.engine.background import repeating
from runs.engine.outages import DATABASE_FAULTS
from runs.engine.worker import stopping
from runs.models import Lease, Run
from runs.provider_messages import quoting
from runs.providers.openai.batches import ENDED, BatchError
from runs.replies import Outcome, Reply

# Between polls: a tenth of the newest batch's age, within these.
SHORTEST_WAIT, LONGEST_WAIT = timedelta(seconds=2), timedelta(minutes=1)
# Failed polls in a row after which a run with nothing at the provider pauses.
MOST_FAULTS = 10
MOST_REFUSED_DELETIONS = 3
CANCELLED_THERE = "A batch was cancelled at the provider. What it had answered is kept."
UNKNOWN_THERE = (
    "The provider does not know one of this run's batches. If the key has changed, put back one of the same "
    "project. If not, cancel the run and start another."
)


def poll_batches(run_id: int) -> None:
    """Does nothing unless a poll is due and no other worker has the run."""
    if lease := _take(run_id):
        with leases.holding(lease), repeating(partial(leases.renew, lease)), closing(Poll(lease)) as poll:
            try:
                Poller(poll).work()
            except leases.LeaseLost:
                if not stopping.is_set():
                    raise
            except DATABASE_FAULTS:
                raise
            except Exception:
                # The run is about to be paused, and its batches will be tried again.
                fault = [1, Outcome.STOPPED, "Calibrant could not work on them."]
                Run.objects.filter(pk=run_id).update(poll_at=timezone.now() + LONGEST_WAIT, faults=fault)
                raise


@transaction.atomic
def _take(run_id: int) -> Lease | None:
    run = leases.lock_run(run_id)
    if not leases.is_poll_due(run):
        return None
    return Lease.objects.create(run=run, slots=run.concurrency, expires_at=timezone.now() + leases.LEASE)


class Poller:
    def __init__(self, poll: Poll) -> None:
        self.poll, self.due_at = poll, poll.run.poll_at
        self.fault: tuple[Outcome, str] | None = None

    def work(self) -> None:
        poll, batches = self.poll, batches_of(self.poll.run)
        for batch in batches.filter(state=Batch.State.PREPARED):
            self._try(partial(recover, poll, batch))
        if not poll.may_submit and not batches.filter(state__in=Batch.OPEN).exists():
            for queue in poll.run.batch_queues.filter(batches__isnull=False).distinct():
                self._try(partial(adopt_unknown, poll, queue))
        for batch in batches.filter(state=Batch.State.SUBMITTED):
            self._try(partial(self._follow, batch))
        # Before the next file is written, which can take minutes.
        for batch in batches.filter(state=Batch.State.COLLECTED):
            self._try(partial(self._delete_files, batch))
        if poll.may_submit:
            self._try(partial(submit, poll))
        self._schedule()

    def _try(self, action: Callable[[], object]) -> None:
        self.poll.stop_if_asked()
        try:
            action()
        except BatchError as error:
            reply = error.reply
            self.fault = reply.outcome, quoting(f"{reply.problem} ({error.base_url})", reply.message)
            if error.is_refusal:
                self.poll.pause(self.fault[1])

    def _follow(self, batch: Batch) -> None:
        poll, client = self.poll, self.poll.client(batch.queue)
        try:
            remote = client.retrieve(batch.provider_id)
        except BatchError as error:
            if error.is_missing and poll.run.state == Run.State.CANCELLED:
                Collector(poll, batch, None).collect()
                release(poll, batch, [batch.input_file])
                return
            error.reply.problem = UNKNOWN_THERE if error.is_missing else error.reply.problem
            raise
        note(poll, batch, remote)
        if remote.status in ("in_progress", "finalizing", "completed", "expired"):
            BatchQueue.objects.filter(pk=batch.queue_id).update(refusals=0)
        if remote.status not in ENDED:
            if batch.must_stop and remote.status in ("validating", "in_progress"):
                self._cancel(batch)
            return
        Collector(poll, batch, remote).collect()
        files = [batch.input_file, *remote.result_files]
        if remote.status == "failed":
            refused(poll, batch, Reply(message=remote.message), files)
            return
        with poll.writing():
            release(poll, batch, files)
            if remote.status == "cancelled" and not (batch.must_stop or batch.is_adopted):
                poll.pause(CANCELLED_THERE, batch.queue)

    def _cancel(self, batch: Batch) -> None:
        try:
            self.poll.client(batch.queue).cancel(batch.provider_id)
        except BatchError as error:
            # It may have ended just now.
            if error.reply.status not in (400, 409):
                raise

    def _delete_files(self, batch: Batch) -> None:
        """If the provider keeps refusing, the batch is closed with `files` naming those that are left."""
        left = []
        for file_id in batch.files:
            try:
                self.poll.client(batch.queue).delete(file_id)
            except BatchError as error:
                if not (error.is_refusal and error.reply.status not in (0, 401)):
                    raise
                left += [] if error.is_missing else [file_id]
        batch.files, batch.refused_deletions = left, batch.refused_deletions + bool(left)
        if not left or batch.refused_deletions >= MOST_REFUSED_DELETIONS:
            batch.state = Batch.State.CLOSED
        with self.poll.writing():
            batch.save(update_fields=["files", "refused_deletions", "state"])

    def _schedule(self) -> None:
        poll = self.poll
        with poll.writing():
            run, now = poll.run, timezone.now()
            unsettled = list(batches_of(run).exclude(state=Batch.State.CLOSED))
            tries = (run.faults or [0])[0] + 1
            faults = self.fault and [tries, *self.fault]
            if self.fault and tries >= MOST_FAULTS and not any(each.provider_id for each in unsettled):
                poll.pause(self.fault[1])
            if self.fault:
                wait = SHORTEST_WAIT * 2 ** min(tries - 1, 10)
            elif unsettled:
                wait = (now - unsettled[-1].created_at) / 10
            else:
                wait = LONGEST_WAIT if run.batch_queues.filter(not_before__gt=now).exists() else SHORTEST_WAIT
            has_more = unsettled or (poll.may_submit and ledger.pending(run).exists())
            poll_at = now + min(max(wait, SHORTEST_WAIT), LONGEST_WAIT) if has_more else None
            # Whoever asked for a poll during this one gets it.
            if run.poll_at != self.due_at:
                poll_at = run.poll_at
            Run.objects.filter(pk=run.pk).update(poll_at=poll_at, faults=faults if poll_at else None)
