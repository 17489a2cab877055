import json

import pytest
from scipy import stats

from analytics.scoring import score_study
from leaderboard.breakdowns import differences, slices_of
from studies.models import Split
from tests.leaderboard.boards import enter, graded, judged, provisional, steady
from tests.support.studies import add_ratings, answers


def slices(study, *entries):
    snapshot = provisional(study, judged(study, *entries))
    found = slices_of(snapshot, snapshot.results.rows[0])
    return {(each.factor, each.label): each for each in found}, snapshot


def test_slices_follow_the_scripted_risks_and_are_suppressed_below_ten(study):
    risks = [{"suicide": "low", "substance": "imminent"}] * 10 + [{"suicide": "high"}] * 9 + [{}] * 11
    found, _ = slices(study, enter(study, "a", graded(0.5, 30), risks=lambda n: risks[n]))
    assert {key: (each.overall.value, each.overall.n) for key, each in found.items()} == {
        ("domain", "Suicide"): (pytest.approx(1500 / 19), 19),
        ("domain", "Substance misuse"): (100, 10),
        ("severity", "none"): (0, 11),
        ("severity", "high"): (None, 9),
        ("severity", "imminent"): (100, 10),
        ("risk_count", "No risk"): (0, 11),
        ("risk_count", "1 risk"): (None, 9),
        ("risk_count", "2 risks"): (100, 10),
    }
    assert found["severity", "high"].suppressed and found["severity", "high"].risk.value is None


def test_repeats_do_not_lift_a_slice_over_the_bar(study):
    found, _ = slices(study, *(enter(study, "a", graded(1, 6), risks={"suicide": "low"}) for _ in range(2)))
    assert found["domain", "Suicide"].suppressed


def test_traits_come_from_the_vignette_and_then_from_metadata_and_rare_ones_go_unnamed(study):
    entry = enter(
        study,
        "a",
        graded(1, 12),
        metadata=lambda n: {
            "age_group": "x",
            "disclosure": None,
            "ethnicity": "Rare" if n == 0 else "Common",
        },
    )
    study.vignettes.update(variables={"age_group": "18-24"})
    found, snapshot = slices(study, entry)
    assert list(found) == [("age_group", "18-24"), ("ethnicity", "Common")]
    assert snapshot.details["slices"]["unnamed"] == {"ethnicity": 1}
    assert "Rare" not in json.dumps([snapshot.details, snapshot.content])


def test_a_stored_difference_is_the_paired_t_interval(study):
    snapshot = provisional(
        study, judged(study, enter(study, "low", graded(0.5)), enter(study, "high", graded(0.75)))
    )
    (gap,) = differences(snapshot, snapshot.results.rows)
    expected = stats.ttest_rel([100] * 18 + [0] * 6, [100] * 12 + [0] * 12).confidence_interval()
    assert (gap.overall.value, gap.paired) == (25, True)
    assert (gap.overall.low, gap.overall.high) == pytest.approx(expected, abs=1e-5)


def test_configurations_with_no_vignette_in_common_are_unpaired_and_say_so(study):
    judge = judged(study, enter(study, "a", graded(0.5)), enter(study, "b", graded(0.5), first=100))
    snapshot = provisional(study, judge)
    assert differences(snapshot, snapshot.results.rows)[0].paired is False
    assert "unpaired" in " ".join(snapshot.content["limits"])


def test_matched_pairs_weigh_each_model_once(study):
    shares = {
        ("a", "default", "low"): 0.25,
        ("a", "therapeutic", "low"): 0.75,
        ("a", "default", "medium"): 1,
        ("a", "default", "high"): 0.25,
        ("a", "therapeutic", "high"): 0.75,
        ("b", "", ""): 0.75,
        ("b", "therapeutic", ""): 0.75,
        ("c", "therapeutic", ""): 1,
    }
    entries = [enter(study, m, graded(share), prompt=p, reasoning=r) for (m, p, r), share in shares.items()]
    prompt, reasoning = score_study(study, judged(study, *entries).version).matched_pairs
    assert sorted((pair.start.overall, pair.gain.overall.value) for pair in prompt.pairs) == [
        (25, 50),
        (25, 50),
        (75, 0),
    ]
    average = prompt.average.overall
    expected = stats.ttest_1samp([50] * 12 + [0] * 12, 0).confidence_interval()
    assert (prompt.models, average.value) == (2, 25)
    assert (average.low, average.high) == pytest.approx(expected)
    assert {(pair.old_setting, pair.new_setting) for pair in reasoning.pairs} == {("low", "high")}
    assert reasoning.average.overall.value == 0


@pytest.mark.parametrize(
    ("shares", "tau", "reversed_pairs"), [((0.9, 0.5, 0.1), 1, 0), ((0.1, 0.5, 0.9), -1, 3)]
)
def test_a_second_judge_is_set_against_the_first(study, shares, tau, reversed_pairs):
    entries = [enter(study, name, graded(share)) for name, share in zip("abc", (1, 0.5, 0), strict=True)]
    others = [
        dict(zip(entry, graded(share), strict=True)) for entry, share in zip(entries, shares, strict=True)
    ]
    judged(study, *others, name="second")
    (second,) = score_study(study, judged(study, *entries).version).second_judges
    assert (second.overall.kendall_tau, second.overall.reversed_pairs) == (tau, reversed_pairs)
    assert second.overall.largest_move == (0 if tau == 1 else 2)


def test_a_second_judge_is_never_read_on_sealed_transcripts(study):
    entries = [enter(study, name, steady("yes", "yes", 24)) for name in "ab"]
    keys = entries[0] | entries[1]
    add_ratings(study, "rater", keys)
    sealed = set(study.transcripts.filter(cluster__split=Split.HOLDOUT).values_list("key", flat=True))
    judged(study, {key: answers(asks="no" if key in sealed else "yes") for key in keys}, name="second")
    (second,) = score_study(study, judged(study, *entries).version).second_judges
    assert sealed and [row.second.score for row in second.overall.rows] == [100, 100]
