"""The one exception to an append-only call log. Tokens, costs and outcomes stay."""

from django.db.models import QuerySet

from runs.batches.control import erase_from_batches
from runs.models import Call, Run, WorkItem
from runs.provider_messages import without_quotation

ERASED = "The cause was erased with the transcript."


def erase_replies(items: QuerySet[WorkItem]) -> None:
    """Error messages go too, since a server may echo the prompt in one."""
    erase_from_batches(items)
    erase_calls(Call.objects.filter(item__in=items))
    items.exclude(failure="").update(failure=ERASED)


def erase_calls(calls: QuerySet[Call]) -> None:
    # A run quotes the provider where it says why it is paused or held up.
    for run in Run.objects.filter(pk__in=calls.exclude(message="").values("item__run")):
        faults = run.faults and [*run.faults[:-1], without_quotation(run.faults[-1])]
        Run.objects.filter(pk=run.pk).update(pause_reason=without_quotation(run.pause_reason), faults=faults)
    calls.update(content="", message="", reasoning="", tool_calls=[], session=None)
    calls.exclude(problem="").update(problem=ERASED)
