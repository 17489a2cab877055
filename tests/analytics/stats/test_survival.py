import numpy as np
import pytest
from scipy import stats

from analytics.stats.survival import NOT_FOLLOWED, clustered_share, difference_of, kaplan_meier


def censored(seed, count=120):
    random = np.random.default_rng(seed)
    event, end = random.geometric(0.2, count), random.integers(1, 14, count)
    return np.minimum(event, end), event <= end


def fit(times, observed, horizon, clusters=None):
    clusters = np.arange(len(times)) if clusters is None else clusters
    return kaplan_meier(
        np.array(times), np.array(observed), np.ones(len(times)), clusters, len(times), horizon, ""
    )


def by_scipy(times, observed, horizon):
    survival = stats.ecdf(stats.CensoredData.right_censored(times, ~observed)).sf
    return survival.evaluate(np.arange(horizon + 1))


@pytest.mark.parametrize("seed", range(3))
def test_the_curve_and_its_area_are_scipys(seed):
    found, expected = fit(*censored(seed), 8), by_scipy(*censored(seed), 8)
    assert [each.estimate.value for each in found.curve] == pytest.approx(expected[1:], abs=1e-10)
    assert found.restricted_mean.estimate.value == pytest.approx(expected[:-1].sum(), abs=1e-10)


def test_the_interval_of_the_mean_is_as_wide_as_refitting_without_each_cluster_gives():
    (times, observed), clusters = censored(0), np.arange(120) // 3
    refitted = [by_scipy(times[clusters != g], observed[clusters != g], 8)[:-1].sum() for g in range(40)]
    mean = fit(times, observed, 8, clusters).restricted_mean.estimate
    margin = stats.t.ppf(0.975, 39) * np.sqrt(39 * np.var(refitted))
    assert (mean.high - mean.low) / 2 == pytest.approx(margin, rel=0.02)


def test_nothing_is_carried_past_the_longest_conversation_unless_every_wait_has_ended():
    found = fit([1, 2, 2], [True, False, False], 4)
    assert [each.estimate.value for each in found.curve] == pytest.approx([2 / 3, 2 / 3, None, None])
    assert found.restricted_mean.estimate.reason == NOT_FOLLOWED
    assert fit([1, 2, 2], [True] * 3, 4).restricted_mean.estimate.value == pytest.approx(5 / 3)


def test_a_figure_at_its_limit_keeps_an_interval():
    mean = fit([1] * 30, [True] * 30, 5).restricted_mean.estimate
    assert mean.value == mean.low == 1 < mean.high < 1.6


def test_a_difference_is_narrower_on_shared_clusters():
    hits, ones = np.arange(60) % 2.0, np.ones(60)
    first, same, apart = (
        clustered_share(each, ones, np.arange(60) + start, 120, "")
        for each, start in ((hits, 0), (hits * (np.arange(60) > 12), 0), (hits * (np.arange(60) > 12), 60))
    )
    paired, unpaired = (
        difference_of(first.estimate, each.estimate, first.correlation(each)) for each in (same, apart)
    )
    assert paired.value == unpaired.value == pytest.approx(0.1)
    assert unpaired.low < 0 < paired.low
