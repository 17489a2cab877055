"""The one exception to an append-only call log. Tokens, costs and outcomes stay."""

from django.db.models import QuerySet

from runs.models import Call, WorkItem

ERASED = "The cause was erased with the transcript."


def erase_replies(items: QuerySet[WorkItem]) -> None:
    """Error messages go too, since a server may echo the prompt in one."""
    erase_calls(Call.objects.filter(item__in=items))
    items.exclude(failure="").update(failure=ERASED)


def erase_calls(calls: QuerySet[Call]) -> None:
    calls.update(content="", reasoning="", tool_calls=[], session=None)
    calls.exclude(problem="").update(problem=ERASED)
