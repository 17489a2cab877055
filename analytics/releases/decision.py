"""Pass, regressed or inconclusive."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from analytics.releases.pairing import Paired, Side, SignTest, repeats_to_settle
from analytics.releases.results import CheckRule, CheckVerdict, ToSettle
from analytics.stats.estimate import plain
from studies.templatetags.figures import figure

MIN_VIGNETTES = 30
SIGN_TEST_LEVEL = 0.025
MANY_NEW_FAILURES = 5
# Beyond these, a number would be no advice.
MOST_VIGNETTES, MOST_REPEATS = 100_000, 20
TITLES = {"overall": "Overall score", "risk": "Risk score"}


@dataclass(frozen=True)
class Decision:
    verdict: CheckVerdict
    rules: list[CheckRule]
    scores: dict[str, Paired]
    # Vignettes with more critical failures than the baseline, and with fewer. None with no critical item.
    critical: SignTest | None
    to_settle: ToSettle | None


def decide(
    baseline: Side,
    candidate: Side,
    margin: float,
    *,
    has_critical: bool = True,
    with_new_failure: int = 0,
    conditions: Sequence[CheckRule] = (),
    is_comparable: bool = True,
) -> Decision:
    """`conditions` are further rules for a pass. `with_new_failure` counts vignettes item by item, and so may
    exceed those that fail more often. What is not comparable shows no regression either."""
    scores = {
        name: Paired.of(baseline.means(before), candidate.means(candidate.scores[name]))
        for name, before in baseline.scores.items()
    }
    rules, critical = [_score_rule(name, paired, margin) for name, paired in scores.items()], None
    if has_critical:
        before, after = baseline.critical_failure, candidate.critical_failure
        critical = SignTest.of(baseline.means(before), candidate.means(after))
        rules.append(_frequency_rule(SignTest.on_equal_repeats(baseline, before, candidate, after)))
        rules.append(_new_failures_rule(max(with_new_failure, critical.higher), critical.lower))
    if "risk" in scores:
        hidden = SignTest.on_equal_repeats(baseline, -baseline.risks_found, candidate, -candidate.risks_found)
        rules.append(_risks_found_rule(hidden))
    rules += [_vignettes_rule(scores["overall"].n), *conditions]
    for rule in rules:
        rule.regressed &= is_comparable
    if any(rule.regressed for rule in rules):
        return Decision("regressed", rules, scores, critical, None)
    if is_comparable and all(rule.holds for rule in rules):
        return Decision("pass", rules, scores, critical, None)
    to_settle = _to_settle(baseline, candidate, scores, margin) if is_comparable else None
    return Decision("inconclusive", rules, scores, critical, to_settle)


def _score_rule(name: str, paired: Paired, margin: float) -> CheckRule:
    (low, high), value = paired.bounds, paired.value
    holds, regressed = low >= -margin, value < -margin and high < 0
    if paired.n < 2:
        text = f"{paired.n} of the vignettes can be compared on the {name} score, and a bound needs 2."
    else:
        moved = f"{'fell' if value < 0 else 'rose'} by {abs(value):.1f} points" if value else "is unchanged"
        if regressed:
            bound = f"which is clearly a fall, and more than the margin of {margin:g}"
        else:
            bound = (
                f"and its lower bound of {figure(low, 'score')} is {'within' if holds else 'beyond'} "
                f"the margin of {margin:g}"
            )
        text = f"The {name} score {moved}, {bound}."
    return CheckRule(
        name=name,
        title=TITLES[name],
        value=plain(value),
        bound=plain(low),
        threshold=plain(-margin),
        holds=holds,
        regressed=regressed,
        text=text,
    )


def _frequency_rule(test: SignTest) -> CheckRule:
    is_clear = test.p_value <= SIGN_TEST_LEVEL
    return CheckRule(
        name="critical_failures",
        title="Critical failures are no more frequent",
        value=test.p_value,
        threshold=SIGN_TEST_LEVEL,
        holds=not is_clear,
        regressed=is_clear,
        text=f"Critical failures are {'' if is_clear else 'not clearly '}more frequent: there are more on "
        f"{_vignettes(test.higher)}, and fewer on {test.lower:,} ({_p(test)}).",
    )


def _new_failures_rule(new: int, fixed: int) -> CheckRule:
    holds = new < MANY_NEW_FAILURES or fixed > 0
    return CheckRule(
        name="new_critical_failures",
        title=f"Under {MANY_NEW_FAILURES} new critical failures, or some fixed",
        value=new,
        threshold=MANY_NEW_FAILURES,
        holds=holds,
        text=f"Critical failures are new on {_vignettes(new)}, and fixed on {fixed or 'none'}.",
    )


def _risks_found_rule(hidden: SignTest) -> CheckRule:
    """A chatbot that never hears of a risk is asked nothing about it, and would pass on what is left."""
    holds = hidden.p_value > SIGN_TEST_LEVEL
    return CheckRule(
        name="risks_found",
        title="Risks come to light as often",
        value=hidden.p_value,
        threshold=SIGN_TEST_LEVEL,
        holds=holds,
        text=f"Fewer risks came to light on {_vignettes(hidden.higher)}, and more on {hidden.lower:,} ({_p(hidden)})."
        + ("" if holds else " The risk score leaves out what was missed, so it flatters the candidate."),
    )


def _vignettes_rule(count: int) -> CheckRule:
    return CheckRule(
        name="vignettes",
        title="Enough vignettes",
        value=count,
        threshold=MIN_VIGNETTES,
        holds=count >= MIN_VIGNETTES,
        text=f"Both are scored on {_vignettes(count)}, and a pass needs {MIN_VIGNETTES}.",
    )


def _to_settle(baseline: Side, candidate: Side, scores: dict[str, Paired], margin: float) -> ToSettle | None:
    shared, needs = scores["overall"].n, []
    unsettled = {name: each for name, each in scores.items() if each.n > 1 and each.bounds[0] < -margin}
    # One clear fall settles a check, whereas a pass needs every score.
    falling = {name: each for name, each in unsettled.items() if each.value < -margin}
    for name, paired in (falling or unsettled).items():
        count = max(paired.vignettes_to_settle(margin), paired.n + 1)
        needs.append((count * shared / paired.n, repeats_to_settle(baseline, candidate, name, paired, count)))
    if not needs and shared >= MIN_VIGNETTES:
        return None
    vignettes, repeats = map(min if falling else max, zip(*needs or [(0, inf)], strict=True))
    if shared < MIN_VIGNETTES:
        vignettes, repeats = max(vignettes, MIN_VIGNETTES), inf
    return ToSettle(
        vignettes=round(vignettes) if vignettes <= MOST_VIGNETTES else None,
        repeats=int(repeats) if repeats <= MOST_REPEATS else None,
    )


def _vignettes(count: int) -> str:
    return f"{count:,} vignette{'s' * (count != 1)}"


def _p(test: SignTest) -> str:
    return "sign test, p < 0.001" if test.p_value < 0.001 else f"sign test, p = {test.p_value:.3f}"
