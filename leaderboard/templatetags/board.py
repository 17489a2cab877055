"""What the leaderboard's templates need beyond plain figures."""

from datetime import datetime
from typing import Any

from django import template

from analytics.charts import axes
from analytics.gate_result import BoundedGateCheck, GateCheck
from leaderboard import plots
from leaderboard.content import Row
from leaderboard.headlines import is_leader
from studies.templatetags.figures import MISSING

register = template.Library()
register.filter("direction", plots.direction)
register.filter(is_leader)
register.filter("tick", axes.tick_text)


@register.filter
def along(value: float, axis: axes.Axis) -> str:
    return axis.percentage(value)


@register.filter
def get(mapping: Any, key: str) -> Any:
    return mapping[key]


@register.filter
def is_bounded(check: GateCheck) -> bool:
    return isinstance(check, BoundedGateCheck)


@register.filter
def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)


@register.filter
def signed(value: float | None) -> str:
    return MISSING if value is None else f"{value:+z.1f}".replace("-", "−").replace("+0.0", "0.0")


@register.filter
def dollars(value: float | None) -> str:
    if value is None:
        return MISSING
    if value == 0 or value >= 1:
        return f"${value:,.2f}"
    return f"${value:.4f}" if value >= 0.0001 else "under $0.0001"


@register.filter
def variant(row: Row) -> str:
    """All that names a configuration, apart from its model."""
    reasoning = row.reasoning and f"reasoning {row.reasoning}"
    release = row.release and f"release {row.release}"
    return " · ".join(filter(None, [row.provider, release, row.prompt, reasoning]))
