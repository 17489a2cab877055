"""The ledger: which of a run's items are pending, how each ended, and what its calls came to."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from runs.engine import rows
from runs.engine.call_log import history
from runs.engine.item_state import SERVER_FAULTS, ItemState
from runs.engine.leases import lock_run
from runs.engine.restarts import WORKER_STOPPED
from runs.jobs import Job, job_for
from runs.mixes import Made, with_calls
from runs.models import Call, Run, WorkItem
from runs.provider_messages import quoting
from runs.replies import Outcome, Reply
from studies.bulk import insert_like, refresh_statistics

_MOST_IDENTITIES = 200
_MANY_ITEMS = 1000
# The failure of an item that has left its run. It stays on the ledger for its calls, and is in no count.
WITHDRAWN = "The conversation was withdrawn, or moved to a later run."


@dataclass(frozen=True)
class Progress:
    done: int
    failed: int
    pending: int

    @property
    def total(self) -> int:
        return self.done + self.failed + self.pending


@dataclass
class Entries:
    """What has happened since the last commit."""

    calls: list[Call] = field(default_factory=list)
    ended: list[ItemState] = field(default_factory=list)
    attempts: dict[int, int] = field(default_factory=dict)
    answered_by: set[tuple[str, str, str]] = field(default_factory=set)
    # Items whose request to send once is no longer in flight.
    out_of_doubt: list[ItemState] = field(default_factory=list)
    # The ways of making a call that this worker had not used before.
    made: list[Made] = field(default_factory=list)
    pause_reason: str = ""
    calls_need_ids: bool = False


def progress_of(run: Run) -> Progress:
    return progress_by_run([run.pk])[run.pk]


def progress_by_run(ids: Collection[int]) -> dict[int, Progress]:
    items = WorkItem.objects.filter(run__in=ids)
    counts = Counter(
        {(pk, state): n for pk, state, n in items.values_list("run", "state").annotate(Count("pk"))}
    )
    failed = {}
    if any(state == WorkItem.State.FAILED for _, state in counts):
        failed = dict(_failed_among(items).values_list("run").annotate(Count("pk")))
    return {pk: Progress(counts[pk, "done"], failed.get(pk, 0), counts[pk, "pending"]) for pk in ids}


def failed_items(run: Run) -> QuerySet[WorkItem]:
    return _failed_among(run.items.all())


def _failed_among(items: QuerySet[WorkItem]) -> QuerySet[WorkItem]:
    return items.filter(state=WorkItem.State.FAILED).exclude(failure=WITHDRAWN)


def failures_of(run: Run) -> list[tuple[str, int]]:
    """Each cause with its count, the commonest first."""
    failed = failed_items(run)
    return list(failed.values_list("failure").annotate(count=Count("pk")).order_by("-count", "failure"))


def explained_failures(run: Run) -> list[tuple[str, int]]:
    """As `failures_of`, with what the provider said about the first item that failed in each way."""
    causes = failed_items(run).values_list("failure").annotate(count=Count("pk"), first=Min("pk"))
    counted = list(causes.order_by("-count", "failure"))
    calls = Call.objects.filter(item__in=[first for _, _, first in counted]).order_by("pk")
    said = dict(calls.values_list("item", "message"))
    return [(quoting(cause, said.get(first, "")), count) for cause, count, first in counted]


def pending(run: Run) -> QuerySet[WorkItem]:
    return run.items.filter(state=WorkItem.State.PENDING)


def accepted_replies(run_id: int, subject_id: int) -> list[Reply]:
    """The replies that the job took for one item, in order."""
    return history(replayed_calls().filter(item__run=run_id, item__subject_id=subject_id))


def replayed_calls() -> QuerySet[Call]:
    return Call.objects.filter(Q(accepted=True) | Q(restarted=True)).order_by("pk")


def note_conversations(items: Iterable[ItemState], *, in_doubt: bool) -> None:
    """Before a request that is sent once, and with its reply, so that a crash between the two shows."""
    for item in items:
        WorkItem.objects.filter(pk=item.item_id).update(
            conversation=item.conversation, restarts=item.restarts, in_doubt=in_doubt
        )


def doubt_conversations() -> None:
    """After a restore, since a chatbot may have been sent more than the backup knows of."""
    WorkItem.objects.exclude(state=WorkItem.State.DONE).exclude(conversation="").update(in_doubt=True)


def add_items(run: Run, subject_ids: Iterable[int]) -> None:
    """They are worked on in this order. One that the run already has is left as it is."""
    if not run.items.exists():
        subjects = dict.fromkeys(subject_ids)
        # Several times as quick, and on SQLite raters' saves wait for it.
        insert_like(WorkItem(run_id=run.pk), ["subject_id"], ((pk,) for pk in subjects))
        if len(subjects) >= _MANY_ITEMS:
            transaction.on_commit(lambda: refresh_statistics(WorkItem), robust=True)
        return
    remaining = iter(subject_ids)
    while items := [WorkItem(run_id=run.pk, subject_id=pk) for pk in islice(remaining, 1000)]:
        WorkItem.objects.bulk_create(items, ignore_conflicts=True)


def enter(run: Run, job: Job[Any, Any], entries: Entries) -> None:
    """Writes calls, results and the states of their items, and adds to the locked run's totals unsaved."""
    for call in entries.calls:
        call.pk = None  # left over if an earlier try at this transaction failed
        if call.problem == WORKER_STOPPED:
            continue  # counted when its lease was released
        run.spent += call.cost or 0.0
        run.calls_made += 1
        run.calls_lost += call.outcome == Outcome.LOST
        run.calls_unpriced += call.cost is None
        run.prompt_tokens += call.prompt_tokens or 0
        run.completion_tokens += call.completion_tokens or 0
        if call.outcome in (Outcome.RATE_LIMITED, *SERVER_FAULTS):
            run.faults = [(run.faults or [0])[0] + 1, call.outcome, quoting(call.problem, call.message)]
        else:
            run.answered_at, run.faults = timezone.now(), None
    if entries.calls_need_ids:
        Call.objects.bulk_create(entries.calls)
    else:
        rows.insert(entries.calls)
    new = sorted(list(identity) for identity in entries.answered_by if list(identity) not in run.answered_by)
    run.answered_by = (run.answered_by + new)[:_MOST_IDENTITIES]
    if entries.made:
        Run.objects.filter(pk=run.pk).update(made_with=with_calls(run.made_with, entries.made))
    for item_id, attempts in entries.attempts.items():
        WorkItem.objects.filter(pk=item_id).update(attempts=attempts)
    note_conversations(entries.out_of_doubt, in_doubt=False)
    if entries.ended:
        job.store([item.settled() for item in entries.ended])
    for failure in {item.failure for item in entries.ended}:
        alike = [item.item_id for item in entries.ended if item.failure == failure]
        state = WorkItem.State.FAILED if failure else WorkItem.State.DONE
        rows.update(WorkItem, {"state": state, "failure": failure, "lease_id": None}, id=alike)


@transaction.atomic
def finish_if_complete(run_id: int) -> None:
    run = lock_run(run_id)
    if run.state in (Run.State.RUNNING, Run.State.PAUSED) and not pending(run).exists():
        run.state, run.pause_reason, run.finished_at = Run.State.FINISHED, "", timezone.now()
        run.save(update_fields=["state", "pause_reason", "finished_at"])
        job_for(run).finished()


def unexpected(error: Exception) -> str:
    """The reason to pause for it. Its own message may quote a transcript."""
    return f"Calibrant met an unexpected {type(error).__name__}. The worker's log has the details."


def pause(run: Run, reason: str) -> None:
    """No more calls start. Those in flight are stored as they arrive."""
    Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).update(state=Run.State.PAUSED, pause_reason=reason)
