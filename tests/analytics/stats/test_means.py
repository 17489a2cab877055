import numpy as np
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import proportion_confint

from analytics.stats.contrasts import Contrasts
from analytics.stats.differences import Differences
from analytics.stats.means import group_means, mean_estimates, share_estimates

RANDOM = np.random.default_rng(0)
MEANS = RANDOM.normal(60, 8, (3, 40)) + RANDOM.normal(0, 10, 40)


def test_each_group_has_the_t_interval_of_its_known_values():
    means = MEANS.copy()
    means[1, :7] = np.nan
    groups = np.column_stack([np.arange(40) < 20, np.arange(40) % 3 == 0])
    found = group_means(means, groups)
    for row, column in np.ndindex(3, 2):
        values = means[row, groups[:, column] & ~np.isnan(means[row])]
        interval = stats.ttest_1samp(values, 0).confidence_interval()
        assert found[row, column] == pytest.approx([values.mean(), *interval, len(values)])


def test_one_value_has_no_interval_and_none_has_no_mean():
    one, none = mean_estimates(np.array([[5, np.nan], [np.nan, np.nan]]), "Nothing.")
    assert (one.value, one.low, one.n) == (5, None, 1) and one.reason
    assert (none.value, none.reason) == (None, "Nothing.")


@pytest.mark.parametrize("failures", [0, 1, 30, 200])
def test_independent_transcripts_get_a_wilson_interval(failures):
    (share,) = share_estimates((np.arange(200) < failures)[None] * 1.0, np.ones((1, 200)), "")
    assert share.value == failures / 200
    # Student's t takes the normal's place, and a variance from the data costs one degree of freedom.
    size, alpha = 199 if 0 < failures < 200 else 200, 2 * stats.norm.sf(stats.t.ppf(0.975, 199))
    assert (share.low, share.high) == pytest.approx(
        proportion_confint(share.value * size, size, alpha, "wilson"), abs=1e-9
    )


def test_repeats_that_fail_together_do_not_narrow_a_share():
    hits = (np.arange(50) < 10)[None] * 1.0
    (once,), (repeated,) = (share_estimates(hits * n, np.full((1, 50), n), "") for n in (1.0, 4.0))
    assert (repeated.low, repeated.high, repeated.n) == pytest.approx((once.low, once.high, 200))


def test_clusters_that_vary_have_the_wilson_interval_of_their_cluster_robust_error():
    hits, trials = np.array([0, 1, 5, 2, 0, 7]), np.array([3, 4, 5, 2, 6, 8])
    outcomes = np.concatenate([np.arange(size) < own for own, size in zip(hits, trials, strict=True)]) * 1.0
    fit = OLS(outcomes, np.ones(28)).fit(cov_type="cluster", cov_kwds={"groups": np.repeat(range(6), trials)})
    size, alpha = outcomes.var() / fit.bse[0] ** 2, 2 * stats.norm.sf(stats.t.ppf(0.975, 5))
    (share,) = share_estimates(hits[None] * 1.0, trials[None] * 1.0, "")
    assert (share.low, share.high) == pytest.approx(proportion_confint(15 / 28 * size, size, alpha, "wilson"))


def test_a_share_rests_only_on_the_vignettes_that_have_a_trial():
    trials = np.array([[2.0, 2, 0], [0, 2, 0], [0, 0, 0]])
    two, one, none = share_estimates(trials / 2, trials, "Nothing.")
    assert [two] == share_estimates(np.ones((1, 2)), np.full((1, 2), 2.0), "")
    assert (one.value, one.low, one.high, one.n) == (0.5, None, None, 2) and one.reason
    assert (none.value, none.reason) == (None, "Nothing.")


def test_a_difference_on_shared_vignettes_is_the_paired_t_interval():
    gap = Contrasts.of(MEANS).weighted(np.array([1.0, 0, -1]))
    assert (gap.low, gap.high) == pytest.approx(stats.ttest_rel(MEANS[0], MEANS[2]).confidence_interval())


def test_a_difference_with_no_shared_vignette_has_welchs_error():
    means = MEANS[:2].copy()
    means[0, :20] = means[1, 20:] = np.nan
    differences = Differences.of(means)
    assert differences.shared.tolist() == [[20, 0], [0, 20]]
    assert differences.errors[0, 1] == pytest.approx(
        np.hypot(stats.sem(MEANS[0, 20:]), stats.sem(MEANS[1, :20]))
    )
