from collections.abc import Iterable
from typing import Any

from django import template

from runs import estimates
from runs.engine.ledger import explained_failures
from runs.extras_changes import in_words
from runs.jobs import job_for
from runs.mixes import FORMATS, model_changes
from runs.models import Run
from runs.sizes import size_notes
from runs.status import status_of, statuses_of
from runs.views.runs import RunLimitsForm

register = template.Library()
register.filter("extras", in_words)
register.filter("statuses", statuses_of)


@register.inclusion_tag("runs/panel.html")
def run_panel(run: Run, comparable: Iterable[Run] = ()) -> dict[str, Any]:
    """Live figures, buttons and causes of failure. The page's head must include components/htmx.html.

    `comparable` are runs, this one among them, that should all have been answered by the same models.
    """
    return {
        "run": run,
        "status": status_of(run),
        "noun": job_for(run).noun,
        "failures": explained_failures(run),
        "notes": size_notes(run.sizes),
        "warnings": model_changes(comparable or [run]),
        "limits": RunLimitsForm(
            initial={"concurrency": run.concurrency, "budget": run.budget}, auto_id=f"run{run.pk}_%s"
        ),
    }


@register.inclusion_tag("runs/tag.html")
def run_tag(run: Run) -> dict[str, Any]:
    """Its status in a few words, for a list of runs."""
    return {"status": status_of(run)}


@register.filter
def dollars(amount: float | None) -> str:
    return "–" if amount is None else estimates.dollars(amount)


@register.filter
def reply_format(name: str) -> str:
    return FORMATS.get(name, "a schema")
