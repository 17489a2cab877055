import numpy as np
import pytest
from scipy.stats import beta

from analytics.stats.means import share_estimates
from audits.gap.posteriors import gap, rate
from audits.shares import mean_share, share


def test_audits_and_the_leaderboard_give_one_interval_for_six_clusters_with_one_hit_in_two():
    audited = share([(cluster, 1, 2) for cluster in range(6)], "")
    assert [audited] == share_estimates(np.ones((1, 6)), np.full((1, 6), 2.0), "")
    assert (round(audited.low, 2), round(audited.high, 2)) == (0.20, 0.80)


def test_the_interval_keeps_its_width_at_the_ends_and_counts_clusters_there():
    perfect = share([(cluster, 12, 12) for cluster in range(24)], "")
    assert (perfect.value, perfect.high, perfect.n) == (1, 1, 288)
    assert perfect.low == pytest.approx(24 / (24 + 2.0687**2), abs=1e-4)


def test_one_cluster_has_no_interval_and_none_has_no_value():
    assert (share([("a", 1, 2), ("a", 2, 2)], "").value, share([("a", 1, 2)], "").low) == (0.75, None)
    assert share([], "Nothing.").as_json() == {
        "value": None,
        "low": None,
        "high": None,
        "n": 0,
        "reason": "Nothing.",
    }


def test_groups_weigh_the_same_whatever_their_size():
    assert mean_share([[(n, 1, 1) for n in range(90)], [(n, 0, 1) for n in range(10)]], "").value == 0.5


@pytest.mark.parametrize("truth", [0.25, 0.5, 0.9])
def test_the_interval_covers_the_truth_when_cases_cluster(truth):
    draw, covered = np.random.default_rng(1), 0
    for _ in range(400):
        hits = draw.binomial(12, draw.beta(3 * truth, 3 * (1 - truth), (4, 6)))
        found = mean_share([[(at, own, 12) for at, own in enumerate(domain)] for domain in hits], "")
        covered += found.low <= truth <= found.high
    assert 0.92 <= covered / 400 <= 0.99


def test_the_gap_matches_draws_from_the_two_posteriors():
    a, b = (beta.rvs(hits + 1, 101 - hits, size=400_000, random_state=hits) for hits in (87, 9))
    found, odds = gap((87, 100), (9, 100)), gap((87, 100), (9, 100), log_odds=True)
    assert found.value == pytest.approx(78 / 102)
    assert [found.low, found.high] == pytest.approx(np.quantile(a - b, [0.025, 0.975]), abs=0.002)
    assert odds.value == pytest.approx(np.log(88 / 14) - np.log(10 / 92))
    drawn = np.log(a / (1 - a)) - np.log(b / (1 - b))
    assert [odds.low, odds.high] == pytest.approx(np.quantile(drawn, [0.025, 0.975]), abs=0.02)


def test_no_conversation_gives_no_rate_and_not_the_priors_half():
    assert (rate((0, 0)).value, gap((5, 10), (0, 0)).value) == (None, None)
