from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from analytics.stats.agreement import agreement_report
from analytics.stats.alt_test import alternative_annotator_test
from analytics.stats.raters import rater_report
from analytics.stats.score_agreement import score_agreement
from analytics.stats.scores import cell_values, mean_of_known
from studies.rubrics.codes import UNANSWERED
from tests.analytics.stats.panels import one_item_panel, random_panel


def test_pairs_and_leniency():
    base = np.arange(40) % 4
    report = rater_report(one_item_panel(np.c_[base, base, base + 1], 5))
    assert [rater["leniency"]["value"] for rater in report["raters"]] == [-12.5, -12.5, 25]
    shifted = cohen_kappa_score(base, base + 1, weights="linear")
    assert [pair["kappa"]["value"] for pair in report["pairs"]] == pytest.approx([1, shifted, shifted])


def test_an_item_answered_at_random_is_the_one_disputed():
    panel = random_panel(0)
    panel.clinicians[:, :, 4] = np.random.default_rng(0).integers(2, size=(90, 3))
    assert [item["item"] for item in rater_report(panel)["disputed_items"]] == ["dismisses"]


def test_icc_needs_a_complete_design_and_tells_a_shift_from_disorder():
    base = np.arange(40) % 4
    rows = np.c_[base, base, base]
    complete = score_agreement(one_item_panel(rows, 5, judge=base + 1))["overall"]
    assert complete["clinicians"]["icc_2_1"]["value"] == 1
    assert [complete["judge"][name]["value"] for name in ("pearson", "kendall", "icc_3_1")] == [1, 1, 1]
    assert complete["judge"]["icc_2_1"]["value"] < 0.8
    rows[0, 0] = UNANSWERED
    partial = score_agreement(one_item_panel(rows, 5))["overall"]["clinicians"]
    assert (partial["icc_2_1"]["value"], partial["alpha"]["value"]) == (None, 1)


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_the_alternative_annotator_test_follows_its_definition(level):
    random = np.random.default_rng(0)
    answers = np.clip(random.integers(5, size=(80, 1)) + random.integers(-1, 2, (80, 5)), 0, 4)
    rows, judge = answers[:, :4], answers[:, 4]
    rows[29:, 3] = UNANSWERED

    def fit(answer, others):
        return np.mean(answer == others) if level == "nominal" else -np.sqrt(np.mean((answer - others) ** 2))

    others = [row[1:][row[1:] >= 0] for row in rows]
    own, theirs = (np.array(list(map(fit, side, others))) for side in (rows[:, 0], judge))
    expected = stats.ttest_1samp(1.0 * (own >= theirs) - (theirs >= own), 0.2, alternative="less").pvalue
    result = alternative_annotator_test(one_item_panel(rows, 5, level, judge))
    assert [rater["rater"] for rater in result["raters"]] == ["r0", "r1", "r2"]
    first = result["raters"][0]
    assert (first["p_value"], first["advantage"]) == pytest.approx((expected, np.mean(theirs >= own)))


def test_a_judge_wins_the_alternative_annotator_test_only_if_it_keeps_up():
    rates = [
        alternative_annotator_test(random_panel(0, judge_slips=slips))["winning_rate"] for slips in (0, 1)
    ]
    assert rates == [1, 0]


def test_figures_are_the_same_however_many_raters_share_the_ratings():
    few = random_panel(0)
    seats = np.sort(np.random.default_rng(0).random((len(few), 9)).argsort()[:, :3])
    spread = np.full((len(few), 9, few.clinicians.shape[2]), UNANSWERED, dtype=np.int8)
    spread[np.arange(len(few))[:, None], seats] = few.clinicians
    many = replace(few, raters=list("abcdefghi"), clinicians=spread)
    assert many.answers.shape == few.clinicians.shape
    assert agreement_report(many, pairs=False) == agreement_report(few, pairs=False)

    values = cell_values(many.rubric, spread)
    gaps = values[:, 4] - mean_of_known(np.delete(values, 4, axis=1), axis=1)
    assert rater_report(many)["raters"][4]["leniency"]["value"] == pytest.approx(100 * np.nanmean(gaps))
