"""Which figures a page shows: the one that each rule of the gate compares, and those for single ratings."""

from django import template

from analytics.stats.estimate import Json

register = template.Library()

_MEASURES = {
    "judge_kappa": "judge’s kappa",
    "kappa_gap": "kappa gap",
    "failure_recall_gap": "gap in the share found",
    "missing_verdicts": "share of transcripts",
    "severity_kappa_gap": "kappa gap on severity",
    "top_severity_recall_gap": "gap in the share found",
}


@register.filter
def measure(rule: str) -> str:
    return _MEASURES[rule]


@register.filter
def mostly_single(figures: Json) -> bool:
    """Most of the cells that the judge is compared on have one rating. An older result cannot tell."""
    judge = (figures and figures["judge"]) or {}
    return bool(judge.get("kappa_all_rated") and judge["kappa_all_rated"]["n"] > 2 * judge["kappa"]["n"])
