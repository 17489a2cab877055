"""Seeded random ratings with gaps, unused options and unequal numbers of raters, against other libraries."""

import krippendorff
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.multitest import multipletests

from analytics.stats.agreement import agreement_report
from analytics.stats.alt_test import alternative_annotator_test
from analytics.stats.breakdown import breakdown
from analytics.stats.correlations import interval_alpha, intraclass, pearson, rank_correlations
from studies.rubrics.codes import NOT_APPLICABLE, UNANSWERED
from tests.analytics.stats.panels import one_item_panel, one_item_rubric, panel_of

seeds = pytest.mark.parametrize("seed", range(12))


def ratings(seed, gaps=0.25):
    random = np.random.default_rng(seed)
    options, raters = random.integers(3, 8), random.integers(2, 6)
    used = np.sort(random.choice(options, random.integers(2, options), replace=False))
    truth = random.choice(used, (120, 1))
    rows = np.where(random.random((120, raters)) < 0.6, truth, random.choice(used, (120, raters)))
    absent = random.choice([UNANSWERED, NOT_APPLICABLE], rows.shape)
    return (
        np.where(random.random(rows.shape) < gaps, absent, rows),
        int(options),
        random.integers(60, size=120),
    )


def assert_matches(figure, statistic, clusters, usable=True):
    """Compares with a jackknife that really recomputes `statistic` on the rows left."""
    usable = np.broadcast_to(usable, clusters.shape)
    value = statistic(usable)
    left_out = [statistic(usable & (clusters != one)) for one in set(clusters[usable])]
    margin = stats.t.ppf(0.975, len(left_out) - 1) * np.sqrt((len(left_out) - 1) * np.var(left_out))
    expected = (value, max(value - margin, -1), min(value + margin, 1))
    assert (figure["value"], figure["low"], figure["high"]) == pytest.approx(expected, abs=1e-9)


@seeds
@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_alpha_and_its_interval(seed, level):
    rows, options, clusters = ratings(seed)
    data = np.where(rows >= 0, rows, np.nan)

    def alpha(kept):
        return krippendorff.alpha(data[kept].T, value_domain=range(options), level_of_measurement=level)

    panel = one_item_panel(rows, options, level, clusters=clusters)
    for figures in (agreement_report(panel)["items"]["q"], breakdown(panel)["overall"]["clinicians"]):
        assert_matches(figures["alpha"], alpha, clusters, (rows >= 0).sum(axis=1) >= 2)


def test_interval_alpha_uses_the_numbers_on_an_uneven_scale():
    rows, points = np.random.default_rng(0).integers(4, size=(40, 3)), np.array([0, 1, 5, 50])
    panel = panel_of(one_item_rubric(points, "interval"), rows[:, :, None])
    alpha = agreement_report(panel)["items"]["q"]["alpha"]["value"]
    assert alpha == pytest.approx(krippendorff.alpha(points[rows].T))


@seeds
def test_cohen_kappa_and_its_interval(seed):
    rows, options, clusters = ratings(seed)
    pair = agreement_report(one_item_panel(rows, options, clusters=clusters))["items"]["q"]["pairs"][-1]
    name, weights = [("kappa", None), ("kappa_linear", "linear"), ("kappa_quadratic", "quadratic")][seed % 3]

    def kappa(kept):
        return cohen_kappa_score(*rows[kept, -2:].T, labels=np.arange(options), weights=weights)

    assert_matches(pair[name], kappa, clusters, (rows[:, -2:] >= 0).all(axis=1))


@seeds
def test_fleiss_kappa_and_its_interval(seed):
    rows, options, clusters = ratings(seed, gaps=0)
    counts = aggregate_raters(rows, options)[0]
    # Each transcript gets a different absent rater, which Fleiss' kappa must not notice.
    padded = np.random.default_rng(seed).permuted(np.c_[rows, np.full(len(rows), UNANSWERED)], axis=1)
    item = agreement_report(one_item_panel(padded, options, clusters=clusters))["items"]["q"]
    assert_matches(item["fleiss_kappa"], lambda kept: fleiss_kappa(counts[kept]), clusters)


@seeds
def test_correlations_of_scores_and_their_intervals(seed):
    random = np.random.default_rng(seed)
    x = random.integers(12, size=100) * 100 / 11
    y, clusters = (x + random.normal(0, 30, 100)).round(-1), random.integers(50, size=100)
    ours = [pearson(x, y, clusters), *rank_correlations(x, y, clusters)]
    for figure, theirs in zip(ours, (stats.pearsonr, stats.spearmanr, stats.kendalltau), strict=True):
        assert_matches(figure.estimate().as_json(), lambda kept, f=theirs: f(x[kept], y[kept])[0], clusters)


@seeds
def test_alpha_of_scores_and_its_interval(seed):
    rows, _, clusters = ratings(seed)
    scores = np.where(rows >= 0, 12.5 * rows, np.nan)
    alpha = interval_alpha(scores, clusters).estimate().as_json()
    assert_matches(
        alpha, lambda kept: krippendorff.alpha(scores[kept].T), clusters, (rows >= 0).sum(axis=1) > 1
    )


def test_icc_and_its_interval():
    rows, _, clusters = ratings(0, gaps=0)
    full = rows.astype(float)

    def icc(kept):
        f = stats.f_oneway(*full[kept]).statistic
        return (f - 1) / (f + full.shape[1] - 1)

    assert_matches(intraclass(full, clusters)["icc_1_1"].estimate().as_json(), icc, clusters)


@seeds
def test_the_judge_wins_where_benjamini_yekutieli_rejects(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=(60, 1))
    given = np.where(
        random.random((60, 7)) < np.linspace(0.1, 0.4, 7), random.integers(3, size=(60, 7)), truth
    )
    result = alternative_annotator_test(one_item_panel(given[:, :-1], 3, "nominal", given[:, -1]))
    expected = multipletests([rater["p_value"] for rater in result["raters"]], 0.05, "fdr_by")[0]
    assert [rater["judge_wins"] for rater in result["raters"]] == expected.tolist()
    assert result["winning_rate"] == expected.mean()
