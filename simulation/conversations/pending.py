"""The conversations that a study has planned, and withdrawing those that never came to anything."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from runs.control import cancel_run
from runs.engine import ledger
from runs.models import Run, WorkItem
from simulation.models import Conversation, Target
from studies.bulk import insert_for_each
from studies.lifecycle import locked
from studies.models import Study

KIND = "simulation"
WITHDRAWN = ledger.WITHDRAWN


@contextmanager
def simulation_locked(study: Study) -> Iterator[None]:
    """Takes the locks in the order that a worker does when it stores a transcript: runs, then the study."""
    with transaction.atomic():
        # As `lock_run` does, but in one query, since each release that is simulated adds a run.
        list(simulation_runs(study).select_for_update(no_key=True).values_list("pk"))
        with locked(study):
            yield


def simulation_runs(study: Study) -> QuerySet[Run]:
    return study.runs.filter(kind=KIND).order_by("pk")


def targets_of(study: Study) -> QuerySet[Target]:
    targets = Target.objects.filter(configuration__study=study)
    return targets.select_related("configuration", "endpoint").order_by("pk")


def conversations_of(study: Study) -> QuerySet[Conversation]:
    return Conversation.objects.filter(target__configuration__study=study)


def add_conversations(study: Study, target: Target) -> None:
    for repeat in range(1, target.repeats + 1):
        insert_for_each(Conversation(target=target, repeat=repeat), "member_id", study.cohort.members.all())


def discard(conversations: QuerySet[Conversation], whose: str) -> list[str]:
    """Half of a conversation must not be continued under other settings. Returns what was lost, in words."""
    losses = losses_on_leaving(conversations, whose)
    leave_runs(conversations)
    conversations.delete()
    return losses


def losses_on_leaving(conversations: QuerySet[Conversation], whose: str) -> list[str]:
    """What `leave_runs` would throw away. Nothing, if no run has these conversations."""
    losses = []
    for run in _runs_holding(conversations):
        own = conversations.filter(run=run)
        count = own.count()
        begun = begun_items(run.items.filter(subject_id__in=own.values("pk"))).count()
        if run.state == Run.State.FINISHED and not begun:
            continue
        turns = (
            f"The turns already made in {begun:,} of them are thrown away." if begun else "None has begun."
        )
        losses.append(
            f"Run {run.pk} loses {count:,} unfinished conversation{pluralize(count)} of {whose}. {turns}"
        )
        if run.state != Run.State.FINISHED and not _others_in(run, own).exists():
            losses.append(f"Run {run.pk} has no other conversations, so it is cancelled.")
    return losses


def leave_runs(conversations: QuerySet[Conversation]) -> None:
    """Takes them out of their runs, which go on with any others. Call it under `simulation_locked`."""
    for run in _runs_holding(conversations):
        own = conversations.filter(run=run)
        if _others_in(run, own).exists():
            withdraw_items(run.items.filter(subject_id__in=own.values("pk")))
        else:
            cancel_run(run)
        own.update(run=None)
        if run.state == Run.State.RUNNING:
            ledger.finish_if_complete(run.pk)


def begun_items(items: QuerySet[WorkItem]) -> QuerySet[WorkItem]:
    return items.filter(calls__accepted=True).distinct()


def withdraw_items(items: QuerySet[WorkItem]) -> None:
    """A worker ends those that it holds, and an item stays on the ledger if calls were paid for."""
    free = items.filter(lease=None)
    free.filter(calls=None).delete()
    free.update(state=WorkItem.State.FAILED, failure=WITHDRAWN)


def _runs_holding(conversations: QuerySet[Conversation]) -> QuerySet[Run]:
    runs = Run.objects.filter(pk__in=conversations.values("run"))
    return runs.exclude(state=Run.State.CANCELLED).order_by("pk")


def _others_in(run: Run, own: QuerySet[Conversation]) -> QuerySet[Conversation]:
    return run.conversations.exclude(pk__in=own.values("pk"))
