"""Which figure each rule of the gate compares, so that its row can be matched with the figures below it."""

from django import template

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
