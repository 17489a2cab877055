"""Makes a draft's figures open the conversations behind them. On any other board they stay plain."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from analytics.explorer.exploration import CLINICIANS
from analytics.explorer.selection import Selection
from leaderboard.breakdowns import Slice
from leaderboard.content import Row

register = template.Library()

_FIGURES: dict[str, dict[str, Any]] = {
    "overall": {"sort": "lowest"},
    "risk": {"score": "risk", "sort": "lowest"},
    "critical_failure_rate": {"critical": "yes"},
    "sample_critical_failure_rate": {"critical": "yes", "scorer": CLINICIANS},
    "risk_surfaced": {"state": "missed"},
    "cost_usd": {},
}


@register.simple_block_tag(takes_context=True)
def explored(
    context: template.Context,
    content: SafeString,
    row: Row,
    figure: str = "overall",
    dimension: str = "",
    within: Slice | None = None,
) -> SafeString:
    board = context["board"]
    if not board.explorer_scorer:
        return content
    if figure == "coverage":
        chosen: dict[str, Any] = {"state": "unscored"} if row.scored < row.transcripts else {}
    else:
        chosen = _FIGURES[figure] | ({"score": f"dimension.{dimension}"} if dimension else {})
    variables = {within.factor: within.label} if within else {}
    selection = Selection(
        scorer=board.explorer_scorer,
        configuration=row.key,
        counted=True,
        listing="listed",
        variables=variables,
    )
    address = reverse("explore", args=[board.snapshot.slug])
    return format_html(
        '<a class="explored" href="{}?{}">{}</a>', address, selection.but(**chosen).query, content
    )
