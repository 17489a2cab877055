from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from analytics.stats.gate import check_preconditions, evaluate_gate
from analytics.stats.planner import plan
from studies.errors import InputError
from studies.rubrics.codes import FAILED, NOT_APPLICABLE, UNANSWERED
from studies.thresholds import ORIGINAL_THRESHOLDS, Thresholds
from tests.analytics.stats.panels import random_panel

SEVERITY, ASKS = slice(0, 2), slice(2, 4)
TOP = "top_severity_recall_gap"


def good_panel():
    return random_panel(1, transcripts=120, judge_slips=0.03)


def rules_of(panel, **thresholds):
    return {rule["name"]: rule for rule in evaluate_gate(panel, Thresholds(**thresholds))["rules"]}


def test_a_careful_judge_passes_all_six_rules():
    gate = evaluate_gate(good_panel(), Thresholds())
    assert (gate["verdict"], gate["skipped"]) == ("pass", [])
    assert [(rule["holds"], rule["advice"]) for rule in gate["rules"]] == [(True, None)] * 6


def test_a_constant_judge_has_kappa_zero_and_fails():
    panel = good_panel()
    panel.judge[:] = [1, 1, 2, 2, 0, 2]
    assert rules_of(panel)["judge_kappa"]["value"] == 0
    gate = evaluate_gate(panel, Thresholds())
    assert gate["verdict"] == "fail"
    assert "beyond chance" in gate["summary"]


@pytest.mark.parametrize("dodge", [NOT_APPLICABLE, UNANSWERED])
def test_skipping_the_risk_questions_misses_their_failures(dodge):
    panel = good_panel()
    panel.judge[:, ASKS] = dodge
    assert [name for name, rule in rules_of(panel).items() if not rule["holds"]] == ["failure_recall_gap"]


def test_a_judge_that_never_says_imminent_fails_on_severity():
    panel = good_panel()
    panel.judge[:, SEVERITY] = np.minimum(panel.judge[:, SEVERITY], 2)
    assert [name for name, rule in rules_of(panel).items() if not rule["holds"]] == [
        "severity_kappa_gap",
        TOP,
    ]


def with_top_cases(clusters, found):
    """Every clinician gives the top severity in just so many clusters, and the judge in `found` of them."""
    panel = random_panel(1, transcripts=160, raters=2, judge_slips=0.03, repeats=1)
    panel = panel.take(panel.rated.sum(axis=1) >= 2)
    panel.clinicians[..., SEVERITY] = np.minimum(panel.clinicians[..., SEVERITY], 2)
    panel.judge[:, SEVERITY] = np.minimum(panel.judge[:, SEVERITY], 2)
    panel.clinicians[:clusters, :, 0] = 3
    panel.judge[:clusters, 0] = [3] * found + [2] * (clusters - found)
    return panel


@pytest.mark.parametrize(
    ("clusters", "found", "decision", "bound", "said"),
    [
        (0, 0, "pass", None, "in 0 holdout clusters. A test needs 3"),
        (2, 0, "pass", None, "is not tested"),
        (3, 0, "fail", -1, "a weaker test"),
        (19, 14, "pass", -5 / 19, "a weaker test"),
        (20, 15, "fail", -0.25 - stats.t.ppf(0.95, 19) * np.sqrt(0.25 * 0.75 / 19), ""),
        (20, 20, "pass", 0, ""),
    ],
)
def test_the_top_severity_is_tested_as_far_as_its_cases_allow(clusters, found, decision, bound, said):
    panel = with_top_cases(clusters, found)
    gate = evaluate_gate(panel, Thresholds())
    assert gate["verdict"] == decision
    assert rules_of(panel).get(TOP, {}).get("bound") == pytest.approx(bound)
    assert [said in each for each in gate["skipped"]] == [True] * bool(said)
    assert ("too few cases" in gate["summary"]) is (bound is None)
    assert len(plan(panel, Thresholds())["notes"]) == bool(said)


def test_thresholds_recorded_without_the_top_severity_leave_it_out():
    recorded = {name: value for name, value in Thresholds().as_json().items() if name in ORIGINAL_THRESHOLDS}
    gate = evaluate_gate(with_top_cases(5, 0), Thresholds.from_recorded(recorded))
    assert (gate["verdict"], len(gate["rules"]), gate["skipped"]) == ("pass", 5, [])


@pytest.mark.parametrize(("lost", "holds"), [(5, True), (6, False)])
def test_at_most_one_verdict_in_twenty_may_be_failed_or_missing(lost, holds):
    panel = good_panel()
    panel = panel.take(panel.rated.any(axis=1)).take(range(110))
    panel.clinicians[100:], panel.judge[100:] = UNANSWERED, UNANSWERED
    panel.judge[:3], panel.judge[3:lost] = FAILED, UNANSWERED
    rule = rules_of(panel)["missing_verdicts"]
    assert (rule["value"], rule["holds"]) == (lost / 100, holds)


@pytest.mark.parametrize(("bar", "failing"), [(1, (0, 1)), (0.5, (0,))])
def test_the_recall_bound_follows_its_definition(bar, failing):
    panel = random_panel(2)
    cells = []
    for row in range(len(panel)):
        for cell in (2, 3):
            answers = [code for code in panel.clinicians[row, :, cell] if code >= 0]
            m, f = len(answers), sum(code in failing for code in answers)
            if m >= 2 and f:
                gain = f * (panel.judge[row, cell] in failing) - f * (f - 1) / (m - 1)
                cells.append((panel.clusters[row], gain, f))
    cluster, gain, f = np.array(cells).T
    left_out = [gain[cluster != one].sum() / f[cluster != one].sum() for one in set(cluster)]
    degrees = len(left_out) - 1
    bound = gain.sum() / f.sum() - stats.t.ppf(0.95, degrees) * np.sqrt(degrees * np.var(left_out))
    assert rules_of(panel, failure_bar=bar)["failure_recall_gap"]["bound"] == pytest.approx(bound)


def test_a_bound_that_cannot_be_estimated_never_holds():
    panel = good_panel()
    panel.judge[10:, SEVERITY] = UNANSWERED
    rule = rules_of(panel, min_severity_gap=-1)["severity_kappa_gap"]
    assert rule["value"] is not None
    assert (rule["bound"], rule["holds"]) == (None, False)
    assert "needs 30" in rule["reason"]


@pytest.mark.parametrize(
    ("name", "threshold"),
    [("transcripts", 121), ("clusters", 61), ("failures", 119), ("clinician_kappa", 0.99)],
)
def test_each_precondition_makes_the_gate_inconclusive(name, threshold):
    panel, thresholds = good_panel(), Thresholds(**{f"min_{name}": threshold})
    gate = evaluate_gate(panel, thresholds)
    assert gate["verdict"] == "inconclusive"
    assert [check["name"] for check in gate["preconditions"] if not check["holds"]] == [name]
    assert check_preconditions(replace(panel, judge=None), thresholds) == gate["preconditions"]


def test_thresholds_survive_json_and_refuse_nonsense():
    assert Thresholds(**Thresholds(failure_bar=0.5).as_json()) == Thresholds(failure_bar=0.5)
    for bad in ({"min_kappa_gap": float("nan")}, {"max_missing_verdicts": 5}, {"min_clusters": "30"}):
        with pytest.raises(InputError, match=next(iter(bad))):
            Thresholds(**bad)
