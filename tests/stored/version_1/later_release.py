"""The changes that a later release is expected to make, each made as a developer would make it."""

import sys
from dataclasses import dataclass

import pytest

from analytics import evidence
from analytics.stats import gate, gate_wording
from analytics.templatetags import measures
from analytics.thresholds import DEFAULTS, SETTINGS, Setting
from judges import parsing
from runs.jobs import Unusable
from studies.thresholds import Thresholds
from studies.transcripts.blinding import BLINDING_VERSION

PRODUCT = (
    "analytics",
    "annotate",
    "audits",
    "calibrant",
    "judges",
    "leaderboard",
    "runs",
    "simulation",
    "studies",
)
LATER_PARSER, LATER_BLINDING = parsing.PARSER_VERSION + 1, BLINDING_VERSION + 1


@dataclass(frozen=True)
class LaterThresholds(Thresholds):
    min_answered: float | None = 1.0


def replace_everywhere(monkeypatch, name, value):
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] in PRODUCT and name in vars(module):
            monkeypatch.setattr(module, name, value)


def add_a_threshold(monkeypatch):
    """With a rule that no judge meets at its default."""
    replace_everywhere(monkeypatch, "Thresholds", LaterThresholds)
    monkeypatch.setitem(SETTINGS, "min_answered", Setting("Lowest share answered", "Of the questions."))
    monkeypatch.setitem(DEFAULTS, "min_answered", 1.0)
    monkeypatch.setitem(gate_wording.WORDING, "answered", ("It answers enough", "Run it again."))
    monkeypatch.setitem(measures._MEASURES, "answered", "share")
    rules = gate._rules

    def later_rules(panel, tally, failures, thresholds):
        return [
            *rules(panel, tally, failures, thresholds),
            gate._at_least("answered", 0.9, thresholds.min_answered),
        ]

    monkeypatch.setattr(gate, "_rules", later_rules)


def add_a_figure(monkeypatch):
    breakdown = evidence.breakdown

    def later_breakdown(*arguments):
        figures = breakdown(*arguments)
        for item in figures["items"].values():
            item["judge"]["precision"] = item["judge"]["exact"]
        return figures

    monkeypatch.setattr(evidence, "breakdown", later_breakdown)
    monkeypatch.setitem(
        evidence.ADDED_FIGURES, "breakdown/items/*/judge/precision", evidence.latest_edition() + 1
    )


def raise_both_versions(monkeypatch):
    """The new parser refuses a fenced verdict, which version 1 read."""

    def bare_only(content):
        if "```" in content:
            raise Unusable("The reply is fenced.")
        return parsing.parse_object(content, LATER_PARSER - 1)

    monkeypatch.setitem(parsing._PARSERS, LATER_PARSER, bare_only)
    replace_everywhere(monkeypatch, "PARSER_VERSION", LATER_PARSER)
    replace_everywhere(monkeypatch, "BLINDING_VERSION", LATER_BLINDING)


@pytest.fixture
def later_release(monkeypatch):
    # A module first imported while these are patched would keep the patched values.
    import calibrant.urls  # noqa: F401

    add_a_threshold(monkeypatch)
    add_a_figure(monkeypatch)
    raise_both_versions(monkeypatch)
