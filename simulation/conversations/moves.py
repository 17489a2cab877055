"""A configuration's change of address. No conversation has turns from both."""

from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize

from runs.engine import ledger
from runs.models import Endpoint, Run, WorkItem
from simulation.conversations.pending import begun_items, simulation_runs, withdraw_items
from simulation.models import Conversation, Target
from studies.advice import Advice


def is_move(before: Endpoint, after: Endpoint) -> bool:
    """Another key for the same server is not one."""
    return (before.base_url, before.http_hash) != (after.base_url, after.http_hash)


def move(target: Target, endpoint: Endpoint) -> list[str]:
    """Says what the move means, for whoever must agree to it. Call it under `simulation_locked`."""
    name, count = target.configuration.name, target.configuration.own_transcripts().count()
    kept = f", so its {count:,} transcript{pluralize(count, ' is,s are')} not made again" if count else ""
    # A new chatbot's number is left out: a preview is rolled back, and PostgreSQL then gives it another.
    to = f"{endpoint.chatbot_name}, at {endpoint.base_url}" if endpoint.http else endpoint
    consequences: list[str] = [
        Advice(
            f"{name} moves from {target.endpoint} to {to}, and is taken to be the same model{kept}.",
            "If it is a new release, go back and fill in Release: it is then another configuration.",
            command="If it is a new release, give it a new `release` in the grid: it is then another configuration.",
        )
    ]
    unfinished = target.conversations.filter(transcript=None)
    items = WorkItem.objects.filter(
        run__in=simulation_runs(target.configuration.study), subject_id__in=unfinished.values("pk")
    )
    if begun := begun_items(items).values("subject_id").distinct().count():
        consequences.append(
            f"{begun:,} half-held conversation{pluralize(begun)} of {name} "
            f"start{pluralize(begun, 's,')} again. The turns already made are thrown away."
        )
    # A worker that holds a conversation has the old address, whether or not it has called it yet.
    touched = items.filter(Q(calls__isnull=False) | Q(lease__isnull=False))
    for conversation in unfinished.filter(pk__in=touched.values("subject_id")).select_related("run"):
        _replace(conversation, items.filter(subject_id=conversation.pk))
    return consequences


def _replace(conversation: Conversation, items: QuerySet[WorkItem]) -> None:
    """With one that has no turns. It stays in its run, and so under that run's budget."""
    earlier = items.filter(run=conversation.run).first()
    withdraw_items(items)
    conversation.delete()
    conversation.save(force_insert=True)
    if earlier and conversation.run and conversation.run.state != Run.State.CANCELLED:
        ledger.add_items(conversation.run, [conversation.pk])
        conversation.run.items.filter(subject_id=conversation.pk).update(
            state=earlier.state, failure=earlier.failure
        )
