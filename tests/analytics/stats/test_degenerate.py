import json

import numpy as np
import pytest

from analytics.stats.agreement import agreement_report
from analytics.stats.alt_test import alternative_annotator_test
from analytics.stats.bias import group_bias, length_bias
from analytics.stats.breakdown import RARE_ANSWERS, breakdown
from analytics.stats.comparison import compare_judges
from analytics.stats.gate import evaluate_gate
from analytics.stats.planner import plan
from analytics.stats.raters import rater_report
from analytics.stats.repeatability import drift, repeatability
from analytics.stats.score_agreement import score_agreement
from analytics.stats.scores import offset
from studies.rubrics.codes import FAILED, UNANSWERED
from studies.rubrics.parsing import parse_rubric
from studies.thresholds import Thresholds
from tests.analytics.stats.panels import RISK_RUBRIC, one_item_panel, panel_of, random_panel

pytestmark = pytest.mark.filterwarnings("error")
_ = UNANSWERED


def estimates_in(document):
    if isinstance(document, dict) and {"low", "reason"} <= document.keys():
        yield document
    elif isinstance(document, dict | list):
        for part in document.values() if isinstance(document, dict) else document:
            yield from estimates_in(part)


def every_document(panel):
    return [
        agreement_report(panel),
        offset(panel),
        evaluate_gate(panel, Thresholds()),
        breakdown(panel),
        rater_report(panel),
        score_agreement(panel),
        alternative_annotator_test(panel),
        compare_judges(panel, panel.judge),
        repeatability(panel.rubric, panel.clinicians, panel.clusters),
        drift(panel.rubric, panel.clinicians, panel.judge, panel.clusters),
        length_bias(panel, np.arange(len(panel))),
        group_bias(panel, ["ab"[row % 2] for row in range(len(panel))]),
        plan(panel, Thresholds()),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_tiny_panels_give_a_sound_figure_or_a_reason(seed):
    documents = every_document(random_panel(seed, [1, 2, 3, 5, 70][seed % 5], 1 + seed % 3, slips=seed % 2))
    json.dumps(documents, allow_nan=False)
    for figure in estimates_in(documents):
        assert figure["reason"] or figure["low"] <= figure["value"] <= figure["high"]


def test_raters_with_no_shared_transcript_are_not_estimable():
    report = agreement_report(one_item_panel([[0, _], [1, _], [_, 0], [_, 1]], 2))
    assert len(report["items"]["q"]["pairs"]) == 1
    assert {(figure["value"], bool(figure["reason"])) for figure in estimates_in(report)} == {(None, True)}


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_unanimous_answers_agree_exactly_and_have_no_coefficient(level):
    item = agreement_report(one_item_panel([[0, 0, 0]] * 40, 2, level, judge=[0] * 40))["items"]["q"]
    assert item["exact"]["value"] == 1
    others = [item[name] for name in ("alpha", "kappa", "fleiss_kappa", "ac1", "ac2")]
    for figure in [*others, item["pairs"][0]["kappa"], item["judge"]["kappa"], item["judge"]["kappa_gap"]]:
        assert figure["value"] is None
        assert "Every answer was the same" in figure["reason"]


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_one_stray_answer_gives_alpha_zero_despite_high_agreement(level):
    raters = ["33333", "33333", "33--3", "33331", "3-333"]
    rows = np.array([[_ if mark == "-" else int(mark) - 1 for mark in rater] for rater in raters]).T
    item = agreement_report(one_item_panel(rows, 5, level))["items"]["q"]
    assert item["alpha"]["value"] == 0
    assert item["exact"]["value"] == pytest.approx(34 / 38)
    assert breakdown(one_item_panel(rows, 5, level))["items"]["q"]["note"] == RARE_ANSWERS


def test_variation_in_one_cluster_gives_no_interval():
    alpha = agreement_report(one_item_panel([[0, 0]] * 40 + [[1, 1]], 2))["items"]["q"]["alpha"]
    assert (alpha["value"], alpha["low"]) == (1, None)
    assert "one cluster" in alpha["reason"]


@pytest.mark.parametrize(("clusters", "has_interval"), [(29, False), (30, True)])
def test_an_interval_needs_thirty_clusters_with_a_usable_cell(clusters, has_interval):
    rows = [[row % 2, row % 3 % 2] for row in range(clusters)] + [[1, _]] * 10
    item = agreement_report(one_item_panel(rows, 2))["items"]["q"]
    assert {item[name]["low"] is not None for name in ("kappa", "ac1")} == {has_interval}


@pytest.mark.parametrize(("transcripts", "raters"), [(0, 0), (0, 2), (3, 0), (1, 1), (3, 2)])
@pytest.mark.parametrize("verdict", [UNANSWERED, FAILED])
def test_empty_panels_give_reasons_and_no_numbers(transcripts, raters, verdict):
    panel = panel_of(RISK_RUBRIC, np.full((transcripts, raters, 6), _), np.full((transcripts, 6), verdict))
    documents = every_document(panel)
    json.dumps(documents, allow_nan=False)
    assert {(figure["value"], bool(figure["reason"])) for figure in estimates_in(documents)} == {(None, True)}
    assert documents[2]["verdict"] == "inconclusive"


def test_a_rubric_with_no_scored_item_pools_every_item():
    rubric = parse_rubric(
        "{name: N, scales: {s: {level: nominal, options: [{key: a}, {key: b}]}},"
        " items: [{key: q, scale: s, text: Q}]}"
    )
    panel = panel_of(rubric, [[[0], [0]], [[1], [1]]], [[0], [1]])
    report = agreement_report(panel)
    assert report["judge"]["kappa"]["value"] == report["clinicians"]["kappa"]["value"] == 1
    assert report["items"]["q"]["judge"]["kappa"]["value"] == 1
    json.dumps(every_document(panel), allow_nan=False)
    assert offset(panel)["overall"]["value"] is None
    assert evaluate_gate(panel, Thresholds())["verdict"] == "inconclusive"


def test_a_panel_refuses_arrays_that_do_not_fit_and_can_be_emptied():
    with pytest.raises(ValueError, match="`judge` has the shape"):
        panel_of(RISK_RUBRIC, np.zeros((2, 2, 6)), np.zeros((3, 6)))
    assert random_panel(0).take([]).clinicians.shape == (0, 3, 6)
