"""Conversations that started again, because a chatbot may have taken a message and gave no usable reply."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, OuterRef, Subquery

from runs.models import Call
from simulation.conversations.pending import conversations_of, simulation_runs, targets_of
from studies.models import Study


@dataclass(frozen=True)
class Restarts:
    configuration: str
    cause: str
    count: int


def restarts_in(study: Study) -> list[Restarts]:
    """Each time that a conversation's id was given up, whether or not the conversation was finished later."""
    names = {each.pk: each.configuration.name for each in targets_of(study) if each.endpoint.http}
    if not names:
        return []
    target = conversations_of(study).filter(pk=OuterRef("item__subject_id")).values("target")
    calls = Call.objects.filter(item__run__in=simulation_runs(study), restarted=True)
    counts = calls.annotate(target=Subquery(target)).values_list("target", "problem").annotate(Count("pk"))
    found = Counter({(pk, cause): count for pk, cause, count in counts.order_by("problem") if pk in names})
    return [Restarts(names[pk], cause, count) for (pk, cause), count in found.most_common()]
