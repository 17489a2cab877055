from typing import Any

from django import template

from analytics.severities import are_mostly_high_risk, failures_by_severity
from runs.models import Run

register = template.Library()


@register.inclusion_tag("analytics/parts/failures_by_severity.html")
def failed_by_severity(run: Run) -> dict[str, Any]:
    counts = failures_by_severity(run.judging.version, run)
    return {"counts": counts, "mostly_high_risk": are_mostly_high_risk(counts)}
