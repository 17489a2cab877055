"""Configurations that share only some of their vignettes, against SciPy on the shared ones."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from analytics.scoring import score_study
from analytics.stats.differences import NONE_IN_COMMON, Differences
from analytics.stats.ranks import rank_intervals
from leaderboard.breakdowns import differences, slices_of
from leaderboard.models import Snapshot
from leaderboard.overlap import NOT_KEPT
from leaderboard.publish import draft
from tests.leaderboard.boards import by_name, enter, graded, judged, provisional, steady, text_of
from tests.support.studies import answers

HARD, EASY = graded(0.2, 30), steady("yes", "yes", 30)


def patchy(seed, configurations=8):
    random = np.random.default_rng(seed)
    means = np.linspace(50, 62, configurations)[:, None] + np.linspace(-25, 25, 80)
    means += random.normal(0, 5, means.shape)
    means[random.random(means.shape) < 0.1] = np.nan
    means[1, :35] = means[5, 50:] = np.nan
    return means


def shared(means, one, other):
    paired = means[one] - means[other]
    return paired[~np.isnan(paired)]


def as_version_1(study, judge):
    snapshot = draft(study, judge)
    del snapshot.content["paired_on_shared"], snapshot.details["overlaps"], snapshot.details["format"]
    snapshot.status = "provisional"
    snapshot.save()
    return Snapshot.objects.get(pk=snapshot.pk)


@pytest.fixture
def unequal(study):
    """The two are identical on the 30 vignettes that they share, and one has 30 easy ones besides."""
    return judged(
        study,
        enter(study, "a", HARD + EASY, prompt="therapeutic", risks={"suicide": "high"}),
        enter(study, "a", HARD, prompt="default", risks={"suicide": "high"}),
    )


def test_each_difference_is_the_paired_t_interval_on_the_shared_vignettes():
    means = patchy(0)
    found = Differences.of(means)
    for pair in permutations(range(8), 2):
        paired, gap = shared(means, *pair), found.average([pair], [1])
        interval = stats.ttest_1samp(paired, 0).confidence_interval()
        assert (gap.value, gap.low, gap.high, gap.n) == pytest.approx((paired.mean(), *interval, len(paired)))
        assert found.errors[pair] == pytest.approx(stats.sem(paired))
        assert found.clear_order()[pair] == (interval.low > 0) * 1 - (interval.high < 0)


def test_an_average_of_differences_has_the_jackknifes_error():
    means, pairs = patchy(1), [(1, 0), (5, 4), (7, 6)]

    def average(kept):
        return np.mean([shared(kept, *pair).mean() for pair in pairs])

    left_out = [average(np.delete(means, vignette, axis=1)) for vignette in range(80)]
    found = Differences.of(means).average(pairs, [1 / 3] * 3)
    assert found.value == pytest.approx(average(means))
    error = (found.high - found.value) / stats.t.ppf(0.975, found.n - 1)
    assert error == pytest.approx(np.sqrt(79 * np.var(left_out)), rel=0.02)


@pytest.mark.parametrize("few_missing", [0, 1], ids=["dense", "sparse"])
@pytest.mark.parametrize("seed", range(4))
def test_rank_ranges_follow_the_definition_pair_by_pair(seed, few_missing, monkeypatch):
    monkeypatch.setattr("analytics.stats.ranks._FEW_MISSING", few_missing)
    means = patchy(seed)
    draws, scores = np.random.default_rng(9).integers(80, size=(2000, 80)), np.nanmean(means, axis=1)
    for own, rank in enumerate(rank_intervals(means, 9)):
        paired = np.delete(means[own] - means, own, axis=0)
        gap, count = np.nanmean(paired, axis=1), (~np.isnan(paired)).sum(axis=1)
        error = np.nanstd(paired, axis=1, ddof=1) / np.sqrt(count)
        moved = np.nansum((paired - gap[:, None])[:, draws], axis=2).T / count
        q = np.quantile((np.abs(moved) / error).max(axis=1), 0.95)
        margin = stats.t.isf(stats.norm.sf(q * np.sqrt(count / (count - 1))), count - 1) * error
        value = 1 + sum(scores > scores[own])
        best, worst = min(1 + sum(gap < -margin), value), max(8 - sum(gap > margin), value)
        assert (rank.value, rank.best, rank.worst) == (value, best, worst)


def test_a_lead_from_easier_vignettes_is_not_clear_even_if_the_pairing_reverses_it():
    hard = np.linspace(10, 30, 30)
    means = np.array([np.r_[hard, np.full(30, 100)], np.r_[hard + 5, np.full(30, np.nan)]])
    assert [(rank.value, rank.best, rank.worst) for rank in rank_intervals(means, 0)] == [
        (1, 1, 2),
        (2, 1, 2),
    ]


def test_identical_answers_differ_by_nothing_wherever_they_are_compared(study, unequal, client):
    snapshot = provisional(study, unequal)
    rows = snapshot.results.rows
    assert [(row.overall.value, row.rank.overall.best, row.rank.overall.worst) for row in rows] == [
        (60, 1, 2),
        (20, 1, 2),
    ]
    keys = {"c": [row.key for row in rows]}
    (gap,) = client.get(f"/api/v1/snapshots/{snapshot.pk}/comparison/", keys).json()["differences"]
    assert gap["overall"] == gap["risk"] == {"value": 0, "low": 0, "high": 0, "n": 30, "reason": None}
    page = text_of(client.get("/leaderboard/pilot/compare/"))
    assert "No clear difference" in page and "30 vignettes in common" in page and "+40.0" not in page
    (change,) = snapshot.results.matched_pairs
    assert change.average.overall.value == change.pairs[0].gain.risk.value == 0
    assert [
        (each.overall.value, each.overall.n) for row in rows for each in slices_of(snapshot, row)[:1]
    ] == [
        (60, 60),
        (20, 30),
    ]


def test_a_stored_difference_has_the_sign_of_the_order_asked_for(study):
    judge = judged(study, enter(study, "a", graded(0.5, 20) + EASY), enter(study, "b", graded(0.75, 20)))
    snapshot = provisional(study, judge)
    a, b = map(by_name(snapshot.results.rows).get, "ab")
    assert [differences(snapshot, rows)[0].overall.value for rows in ([a, b], [b, a])] == [-25, 25]


def test_a_risk_difference_is_not_called_paired_without_a_shared_risk_score(study):
    risky, safe = steady("yes", "yes"), [answers("none", None, "yes")] * 12
    snapshot = provisional(
        study, judged(study, enter(study, "a", risky + safe), enter(study, "b", safe + risky))
    )
    (gap,) = differences(snapshot, snapshot.results.rows)
    assert (gap.paired, gap.overall.n, gap.risk.value, gap.risk.reason) == (True, 24, None, NONE_IN_COMMON)


def test_two_judges_do_not_clearly_disagree_over_vignettes_that_one_side_lacks(study):
    a, b = enter(study, "a", graded(0.5, 30) + EASY * 2), enter(study, "b", graded(0.5, 30))
    harsh = dict(zip(a, graded(0.5, 30) + graded(0, 60), strict=True))
    judged(study, harsh, b, name="second")
    (second,) = score_study(study, judged(study, a, b).version).second_judges
    assert (second.overall.largest_move, second.overall.reversed_pairs) == (1, 0)


def test_an_older_snapshot_withholds_what_it_cannot_pair(study, unequal, client):
    snapshot = as_version_1(study, unequal)
    (gap,) = differences(snapshot, snapshot.results.rows)
    assert (gap.overall.value, gap.overall.reason, gap.shared_vignettes) == (None, NOT_KEPT, 30)
    (change,) = client.get("/api/v1/leaderboards/pilot/").json()["matched_pairs"]
    assert change["average"]["overall"]["value"] is change["pairs"][0]["gain"]["risk"]["value"] is None
    for page in ("compare/", "pairs/"):
        assert "too old to hold" in text_of(client.get(f"/leaderboard/pilot/{page}"))
    assert "can overstate a lead" in text_of(client.get("/leaderboard/pilot/"))


def test_an_older_snapshot_still_serves_what_was_right(study):
    entries = [
        enter(study, "a", graded(0.5)),
        enter(study, "a", graded(0.75), prompt="therapeutic"),
        enter(study, "apart", graded(0.25), first=100),
        enter(study, "some", graded(1, 12)),
    ]
    snapshot = as_version_1(study, judged(study, *entries))
    some, better, plain, apart = snapshot.results.rows
    gaps = [differences(snapshot, [plain, other])[0] for other in (better, apart, some)]
    assert [(gap.overall.value, gap.risk.value) for gap in gaps] == [(-25, -25), (25, 25), (None, None)]
    assert snapshot.results.matched_pairs[0].average.overall.value == 25


def test_nobody_leads_where_each_is_clearly_behind_another_and_a_pair_starts_on_shared_vignettes(
    study, client
):
    judge = judged(
        study,
        enter(study, "a", graded(0.1, 30) + EASY, prompt="default"),
        enter(study, "a", graded(0.45, 30), prompt="therapeutic"),
        enter(study, "b", graded(0.8, 30), first=30),
    )
    results = provisional(study, judge).results
    rows = {(row.model, row.prompt): row for row in results.rows}
    assert rows["b", None].rank.overall.value == 1
    page = text_of(client.get("/leaderboard/pilot/"))
    assert "No configuration leads overall" in page and "could be the best," not in page
    [pair] = results.matched_pairs[0].pairs
    assert pair.start.overall + pair.gain.overall.value == pytest.approx(
        rows["a", "therapeutic"].overall.value
    )
