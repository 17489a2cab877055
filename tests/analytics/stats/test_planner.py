from dataclasses import replace

import numpy as np

from analytics.stats.gate import evaluate_gate
from analytics.stats.planner import plan
from studies.thresholds import Thresholds
from tests.analytics.stats.panels import random_panel


def test_the_planned_size_passes_about_four_times_in_five():
    needs = {need["name"]: need for need in plan(random_panel(0, transcripts=6000), Thresholds())["needs"]}
    size = needs["kappa_gap"]["transcripts"]
    held = []
    for seed in range(100):
        panel = random_panel(seed, transcripts=2 * size)
        panel = panel.take(np.flatnonzero(panel.rated.sum(axis=1) >= 2)[:size])
        held.append(evaluate_gate(panel, Thresholds(min_clusters=2))["rules"][1]["holds"])
    assert 0.65 <= np.mean(held) <= 0.95


def test_without_a_judge_it_plans_for_the_minimums_of_the_holdout():
    tuning = replace(random_panel(0, repeats=1), judge=None)
    holdout = tuning.take(np.flatnonzero(tuning.rated.sum(axis=1) >= 2)[:20])
    result = plan(tuning, Thresholds(), holdout)
    assert (result["have"], result["more"]) == (20, 30)
    assert plan(tuning, Thresholds())["more"] == 0


def test_no_number_of_ratings_rescues_a_poor_judge():
    result = plan(random_panel(0, judge_slips=0.5), Thresholds())
    assert result["more"] is None
    assert "unlikely to help" in result["summary"]


def test_no_rule_is_promised_at_a_size_too_small_to_give_it_a_bound():
    needs = plan(random_panel(0, judge_slips=0), Thresholds())["needs"]
    assert all(need["transcripts"] >= 30 for need in needs if "kappa" in need["name"])
