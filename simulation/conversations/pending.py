"""The conversations that a study has planned, and withdrawing those that never came to anything."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet

from runs.control import cancel_run
from runs.engine.leases import lock_run
from runs.models import Run
from simulation.models import Conversation, Target
from studies.lifecycle import locked
from studies.models import Study

KIND = "simulation"


@contextmanager
def simulation_locked(study: Study) -> Iterator[None]:
    """Takes the locks in the order that a worker does when it stores a transcript: runs, then the study."""
    with transaction.atomic():
        for pk in simulation_runs(study).values_list("pk", flat=True):
            lock_run(pk)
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
    members = list(study.cohort.members.order_by("pk").values_list("pk", flat=True))
    planned = (
        Conversation(target=target, member_id=member, repeat=repeat)
        for repeat in range(1, target.repeats + 1)
        for member in members
    )
    Conversation.objects.bulk_create(planned, ignore_conflicts=True, batch_size=500)


def discard(conversations: QuerySet[Conversation]) -> None:
    """Half of a conversation must not be continued under other settings, so its run is cancelled."""
    for run in Run.objects.filter(pk__in=conversations.values("run")):
        cancel_run(run)
    conversations.delete()
