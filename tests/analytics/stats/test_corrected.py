import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from analytics.stats.corrected import corrected_scores
from analytics.stats.draw_order import draw_order, vignette_places
from analytics.stats.sample_size import Outlook, unexplained_shares

N = 200


def board(seed=0, configurations=3):
    """The clinicians' scores and a generous judge's, as configurations x vignettes."""
    random = np.random.default_rng(seed)
    y = (
        40
        + 8 * np.arange(configurations)[:, None]
        + random.normal(0, 8, N)
        + random.normal(0, 6, (configurations, N))
    )
    return y, y + 15 + random.normal(0, 8, y.shape)


def correct(y, f, rated):
    owner, cluster = np.indices(y.shape).reshape(2, -1)
    rated = np.broadcast_to(rated, y.shape).ravel()
    seen = np.where(rated, y.ravel(), np.nan)
    return corrected_scores(f.ravel(), seen, rated, owner, cluster, np.ones(len(y), dtype=bool))


def by_the_formula(y, f, slope, n=40):
    residuals = (y - slope * f)[:n]
    variance = residuals.var(ddof=1) * (1 / n - 1 / N) + y[:n].var(ddof=1) / N
    value, margin = residuals.mean() + slope * f.mean(), stats.t.ppf(0.975, n - 1) * np.sqrt(variance)
    return pytest.approx((value, value - margin, value + margin))


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


def test_scores_and_differences_on_the_same_vignettes_follow_the_formula():
    y, f = board()
    found = correct(y, f, np.arange(N) < 40)
    covariance = sum(np.cov(y[k, :40], f[k, :40]) for k in range(3))
    slope = covariance[0, 1] / covariance[1, 1]
    assert found.slope == pytest.approx(slope)
    for k in range(3):
        assert ends(found.estimates[k]) == by_the_formula(y[k], f[k], slope)
    assert ends(found.average([(2, 0)], [1])) == by_the_formula(y[2] - y[0], f[2] - f[0], slope)
    assert [(rank.value, rank.best, rank.worst) for rank in found.ranks([0, 1, 2], 0)] == [
        (n, n, n) for n in (3, 2, 1)
    ]


def test_errors_on_separate_vignettes_are_independent_and_a_close_pair_shares_its_ranks():
    y, f = board()
    y[1] -= 8
    found = correct(y, f, np.arange(N) // 30 == np.arange(3)[:, None])
    own = [(each.high - each.value) / stats.t.ppf(0.975, 29) for each in found.estimates]
    assert found.errors[0, 1] == pytest.approx(np.hypot(own[0], own[1]))
    ranks = found.ranks([0, 1, 2], 0)
    assert [(rank.best, rank.worst, rank.could_be_best) for rank in ranks] == [(2, 3, False)] * 2 + [
        (1, 1, True)
    ]


@pytest.mark.parametrize("judge", [lambda y: 0 * y + 100, lambda y: 100 - y, lambda y: y * np.nan])
def test_a_constant_contrary_or_absent_judge_leaves_the_ratings_alone(judge):
    y, _ = board()
    found = correct(y, judge(y), np.arange(N) < 40)
    assert found.slope == 0
    assert ends(found.estimates[0]) == by_the_formula(y[0], y[0], 0)
    assert found.judge_worth == pytest.approx(0, abs=1e-9)


def test_under_30_ratings_give_no_score_and_no_difference():
    found = correct(*board(), np.arange(N) < np.array([[29], [30], [0]]))
    assert [(each.value is None, each.n) for each in found.estimates] == [(True, 29), (False, 30), (True, 0)]
    assert found.average([(1, 0)], [1]).value is None


@pytest.mark.parametrize("end", [0, 100])
def test_at_an_end_of_the_scale_intervals_and_ranks_keep_their_width(end):
    y = np.full((2, N), float(end))
    y[1, :5] = 50
    found = correct(y, np.full_like(y, 50), np.arange(N) < 30)
    wilson = 100 * np.array(proportion_confint(end * 0.3, 30, method="wilson"))
    assert ends(found.estimates[0]) == pytest.approx((end, *wilson))
    assert [(rank.best, rank.worst) for rank in found.ranks([0, 1], 0)] == [(1, 2)] * 2


def test_it_stays_true_where_the_judge_and_the_clinicians_differ_on_where_a_score_applies():
    y, f = board(configurations=1)
    # The judge scores low where the clinicians find nothing to score, and misses their worst.
    applies = np.arange(N) % 3 > 0
    y, f = np.where(applies, y, np.nan), np.where(y < 30, np.nan, f - 20 * ~applies)
    random = np.random.default_rng(1)
    found = np.array([ends(correct(y, f, random.permutation(N) < 70).estimates[0]) for _ in range(200)])
    assert found[:, 0].mean() == pytest.approx(np.nanmean(y), abs=0.3)
    assert ((found[:, 1] <= np.nanmean(y)) & (np.nanmean(y) <= found[:, 2])).mean() >= 0.93


def test_a_vignette_counts_once_and_a_rating_is_set_against_the_verdict_on_that_very_repeat():
    random = np.random.default_rng(0)
    cluster = np.repeat(np.arange(60), [5, 1] * 30)
    y = random.normal(50, 10, len(cluster)) + 20 * (cluster % 2)
    owner = np.zeros_like(cluster)
    rated = np.isin(np.arange(len(y)), draw_order(owner, cluster, random.permutation(len(y)), y > -1)[:30])
    assert sorted(cluster[rated]) == list(range(30))
    found = corrected_scores(y + 9, np.where(rated, y, np.nan), rated, owner, cluster, np.array([True]))
    assert found.estimates[0].value == pytest.approx(
        np.mean([y[cluster == each].mean() for each in range(60)])
    )


def test_every_vignette_is_as_likely_to_come_first():
    keys = [f"v{n}" for n in range(10)]
    firsts = np.bincount([vignette_places(seed, keys).argmin() for seed in range(1000)])
    assert stats.chisquare(firsts).pvalue > 0.01


def test_the_planned_size_is_the_smallest_that_gives_the_precision():
    outlook = Outlook(vignettes=500, variance=400, unexplained=0.5, applies=1)

    def margin(n):
        return stats.t.ppf(0.975, n - 1) * np.sqrt(200 * (1 / n - 1 / 500) + 400 / 500)

    size = outlook.size_for(3)
    assert margin(size) <= 3 < margin(size - 1)
    assert 400 / (size + outlook.judge_worth(size)) == pytest.approx(
        200 * (1 / size - 1 / 500) + 0.8, rel=0.01
    )
    assert (outlook.size_for(50), outlook.size_for(0.1)) == (34, 500)
    # Scores that hardly vary still get Wilson's interval.
    low, high = proportion_confint(0.98 * 34, 34, method="wilson")
    assert Outlook(500, 25, 1, 1, mean=98, off_the_end=0.1).margin(34) == pytest.approx(50 * (high - low))
    # A score that half of the vignettes lack takes a sample of over twice the size.
    assert stats.binom.sf(29, Outlook(500, 400, 1, 0.5).fewest, 0.5 * 0.9) > 0.85
    assert Outlook(50, 400, 1, 0.5).fewest is None


def test_a_judge_that_follows_one_erratic_configuration_is_planned_to_save_nothing_on_the_others():
    random = np.random.default_rng(0)
    seen = random.normal(0, [[20], [0], [0]], (3, 2000))
    y, f = 60 + seen + random.normal(0, 5, seen.shape), 70 + seen
    assert unexplained_shares(y, f) == pytest.approx([25 / 425, 1, 1], abs=0.03)
    assert unexplained_shares(y[:, :4], f[:, :4]) is None
    assert unexplained_shares(np.full_like(y, 100), f) is None
