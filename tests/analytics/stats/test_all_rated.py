from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from analytics.stats.agreement import agreement_report
from analytics.stats.all_rated import all_rated_figures, configuration_figures
from analytics.stats.baselines import constant_answers, length_answers
from analytics.stats.comparison import compare_judges
from analytics.stats.correlations import intraclass
from analytics.stats.scores import offset
from studies.rubrics.codes import FAILED, UNANSWERED
from tests.analytics.stats.panels import one_item_panel, random_panel

OWNER, CLUSTERS = np.tile(np.arange(4), 40), np.arange(160) // 4


def single_ratings(favoured=0):
    """Four configurations, each better than the last, on 40 vignettes. The judge adds `favoured` steps to the worst."""
    random = np.random.default_rng(0)
    truth = np.clip(OWNER + random.integers(-1, 2, 160), 0, 4)
    judge = np.clip(truth + random.choice([-1, 0, 0, 1], 160) + favoured * (OWNER == 0), 0, 4)
    return one_item_panel(truth[:, None], 5, judge=judge, clusters=CLUSTERS), 25.0 * truth, 25.0 * judge


def icc(first, second):
    return intraclass(np.column_stack([first, second]), np.arange(len(first)))["icc_2_1"].values[0, 0]


def kappa_of(panel, codes):
    return agreement_report(replace(panel, judge=codes))["judge"]["kappa_all_rated"]["value"]


def test_one_rating_gives_each_figure_by_transcript_and_by_configuration():
    panel, truth, judge = single_ratings(favoured=2)
    found = all_rated_figures(panel, OWNER)["items"]["q"]
    assert {name: found[name]["value"] for name in found.keys() - {"by_configuration"}} == pytest.approx(
        {
            "kappa": cohen_kappa_score(truth, judge, weights="linear", labels=range(0, 101, 25)),
            "exact": np.mean(truth == judge),
            "failures_found": np.mean(judge[truth < 100] < 100),
            "bias": np.mean(judge - truth),
            "absolute_error": np.abs(judge - truth).mean(),
            "icc": icc(truth, judge),
            "answered": 1,
            "kappa_gap": None,
        }
    )
    by_vignette = [side.reshape(40, 4) for side in (truth, judge)]
    means = [side.mean(axis=0) for side in by_vignette]
    assert {name: each["value"] for name, each in found["by_configuration"].items()} == pytest.approx(
        {
            "bias": np.mean(means[1] - means[0]),
            "absolute_error": np.abs(means[1] - means[0]).mean(),
            "icc": icc(*means),
            "kendall": stats.kendalltau(*means).statistic,
        }
    )
    left_out = [icc(*(np.delete(side, at, 0).mean(axis=0) for side in by_vignette)) for at in range(40)]
    low = icc(*means) - stats.t.ppf(0.975, 39) * np.sqrt(39 * np.var(left_out))
    assert found["by_configuration"]["icc"]["low"] == pytest.approx(low)


def test_a_favoured_configuration_shows_in_the_order_and_in_its_bias():
    fair, partial = (configuration_figures(single_ratings(steps)[0], OWNER) for steps in (0, 2))
    assert (fair["pairs"], fair["kendall"]["value"]) == ({"clear": 6, "alike": 6, "clearly_reversed": 0}, 1)
    assert not any(row["differs"] for row in fair["rows"])
    assert partial["pairs"]["clearly_reversed"] == 1
    worst = partial["rows"][0]
    assert (
        worst["differs"]
        and worst["bias"]["low"] > 35
        and worst["rank"]["clinicians"] == 4 > worst["rank"]["judge"]
    )


def test_too_few_configurations_give_a_reason_and_no_order():
    panel = single_ratings()[0]
    found = configuration_figures(panel, np.where((OWNER < 2) | (CLUSTERS < 4), OWNER, -1))
    assert found["kendall"]["value"] is None and "3 configurations" in found["kendall"]["reason"]
    assert [row["rank"]["judge"] for row in found["rows"]] == [2, 1, None, None]


def test_with_several_raters_it_agrees_with_the_gates_own_figures():
    panel = random_panel(0)
    panel.judge[:3] = FAILED
    owner = np.zeros(len(panel), dtype=int)
    found = all_rated_figures(panel, owner)
    for score, gap in offset(panel).items():
        assert found[score]["bias"]["value"] == pytest.approx(-gap["value"])
    assert found["items"]["severity"]["absolute_error"]["value"] > 0

    panel.clinicians[
        np.broadcast_to((panel.clinicians >= 0).sum(axis=1, keepdims=True) < 2, panel.clinicians.shape)
    ] = UNANSWERED
    judge = agreement_report(panel)["judge"]
    assert judge["kappa_all_rated"] == judge["kappa"] and judge["exact_all_rated"] == judge["exact"]


@pytest.mark.parametrize(
    ("level", "order"), [("ordinal", [0, 1, 2]), ("ordinal", [2, 1, 0]), ("nominal", [1, 2, 0])]
)
def test_reply_length_learns_answers_that_follow_it_rare_ones_too(level, order):
    lengths = np.random.default_rng(0).permutation(200) + 50.0
    panel = one_item_panel(np.array(order)[np.digitize(lengths, [60, 150])][:, None], 3, level)
    assert kappa_of(panel, length_answers(panel, lengths, np.ones(200, bool))) > 0.9
    assert kappa_of(panel, constant_answers(panel)) == 0


def test_reply_length_never_sees_the_cluster_that_it_answers():
    panel, lengths = single_ratings()[0], np.random.default_rng(1).uniform(50, 900, 160)
    tuning = CLUSTERS < 12
    before = length_answers(panel, lengths, tuning)
    panel.clinicians[~tuning] = 0
    assert (length_answers(panel, lengths, tuning) == before).all()
    panel.clinicians[CLUSTERS == 3] = 4
    after = length_answers(panel, lengths, tuning)
    assert (after == before)[CLUSTERS == 3].all() and (after != before).any()
    assert length_answers(panel, lengths, CLUSTERS < 9) is None


def test_versions_are_compared_on_single_ratings():
    result = compare_judges(single_ratings(favoured=2)[0], single_ratings()[0].judge)
    assert result["mostly_single"] and result["kappa"]["first"]["value"] is None
    better = [result["kappa_all_rated"], result["absolute_error"], result["items_all_rated"]["q"]]
    assert [each["better"] for each in better] == ["second"] * 3
