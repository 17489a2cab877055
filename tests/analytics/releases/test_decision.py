import numpy as np
import pytest
from scipy import stats

from analytics.releases.decision import decide
from analytics.releases.pairing import Paired, Side, SignTest


def side(overall, risk=None, failed=0, found=1, vignette=None):
    overall = np.array(overall, dtype=float)
    vignette = np.arange(len(overall)) if vignette is None else np.array(vignette)
    scores = {"overall": overall, "risk": overall if risk is None else np.array(risk, dtype=float)}
    return Side(vignette, vignette.max() + 1, scores, failed + 0.0 * overall, found + 0.0 * overall)


def failing(count, start=0, of=40):
    return np.isin(np.arange(of), range(start, start + count))


def unmet(decision):
    return decision.verdict, [rule.name for rule in decision.rules if not rule.holds]


FLAT, NOISE = np.full(40, 70.0), np.tile([-1.0, 1.0], 20)


def test_bounds_intervals_and_tests_are_scipys():
    before, after = np.random.default_rng(1).normal(60, 10, (2, 35))
    paired, test = Paired.of(before, after), stats.ttest_rel(after, before)
    assert paired.bounds == pytest.approx(test.confidence_interval(0.9))
    assert (paired.as_statistic().low, paired.as_statistic().high) == pytest.approx(
        test.confidence_interval()
    )
    assert paired.p_value == pytest.approx(test.pvalue)
    assert SignTest(9, 2).p_value == pytest.approx(stats.binomtest(9, 11, alternative="greater").pvalue)


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        (side(FLAT), ("pass", [])),
        (side(FLAT - 3), ("pass", [])),
        (side(FLAT - 3.01), ("regressed", ["overall", "risk"])),
        (side(FLAT, risk=FLAT - 6 + 10 * NOISE), ("regressed", ["risk"])),
        (side(FLAT, risk=FLAT - 6 + 30 * NOISE), ("inconclusive", ["risk"])),
        (side(FLAT - 2.5 + 3 * NOISE, risk=FLAT), ("inconclusive", ["overall"])),
        (side(FLAT, risk=FLAT * np.nan), ("inconclusive", ["risk"])),
        (side(FLAT, failed=failing(4)), ("pass", [])),
        (side(FLAT, failed=failing(5)), ("inconclusive", ["new_critical_failures"])),
        (side(FLAT, failed=failing(6)), ("regressed", ["critical_failures", "new_critical_failures"])),
        (side(FLAT, found=~failing(6)), ("inconclusive", ["risks_found"])),
    ],
)
def test_each_rule_at_its_edge(candidate, expected):
    assert unmet(decide(side(FLAT), candidate, 3)) == expected


def test_one_fixed_failure_lets_five_new_ones_pass():
    assert decide(side(FLAT, failed=failing(1, 30)), side(FLAT, failed=failing(5)), 3).verdict == "pass"


def test_few_vignettes_can_show_a_regression_and_never_a_pass():
    few = decide(side(FLAT[:29]), side(FLAT[:29]), 3)
    assert unmet(few) == ("inconclusive", ["vignettes"])
    assert (few.to_settle.vignettes, few.to_settle.repeats) == (30, None)
    assert decide(side(FLAT[:5]), side(FLAT[:5] - 20), 3).verdict == "regressed"
    assert decide(side(FLAT[:1]), side(FLAT[:1] - 20), 3).verdict == "inconclusive"


def test_repeats_are_averaged_within_their_vignette():
    repeated = side([0, 0, 0, 100, 80], vignette=[0, 0, 0, 0, 1])
    paired = decide(side([25, 60]), repeated, 3).scores["overall"]
    assert (paired.n, paired.value) == (2, 10)


def test_more_repeats_of_an_unchanged_chatbot_are_no_regression():
    random, scores = np.random.default_rng(0), np.full(1000, 70.0)
    baseline = side(scores[:200], failed=random.random(200) < 0.1)
    candidate = side(scores, failed=random.random(1000) < 0.1, vignette=np.arange(1000) % 200)
    decision = decide(baseline, candidate, 3)
    assert decision.critical.p_value < 0.001 and decision.verdict == "pass"


def test_what_would_settle_it_does():
    advice = decide(side(FLAT), side(FLAT + 20 * NOISE), 3).to_settle
    # ((1.645 + 0.842) * 20.25 / 3) ** 2, and that many conversations over 40 vignettes.
    assert (advice.vignettes, advice.repeats) == (282, 8)
    assert decide(side(np.full(282, 70)), side(70 + np.tile([-20, 20], 141)), 3).verdict == "pass"
    assert decide(side(FLAT), side(FLAT - 3 + 20 * NOISE), 3).to_settle.vignettes is None
    # Repeats that agree with each other show that more of them would not help.
    twice = np.arange(80) % 40
    steady = decide(side(FLAT[twice], vignette=twice), side((FLAT + 20 * NOISE)[twice], vignette=twice), 3)
    assert (steady.to_settle.vignettes, steady.to_settle.repeats) == (282, None)
