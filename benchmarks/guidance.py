"""How often tuning offers a version, with a noisy synthetic judge: `python -m benchmarks.guidance`.

The clusters are divided, the items chosen, the candidates screened and the trial decided by the product's own
functions. Every version draws its noise afresh, as a judge at a high temperature would.
"""

import argparse
from dataclasses import dataclass
from functools import cache

import numpy as np

from analytics.guidance.parts import choose_transcripts, divide_clusters
from analytics.guidance.stored import Parts, TrialResult
from analytics.guidance.trial import best_candidate, decide
from analytics.guidance.weak_items import weakest_items
from analytics.stats.estimate import Floats
from analytics.stats.panel import Panel
from studies.rubrics.codes import Codes
from studies.rubrics.definition import Definition
from studies.rubrics.rubric import Rubric

ITEMS, RISK_ITEMS = 12, 4
# A rater fails a cell whose badness, a standard normal, is above the cut once its own noise is added.
CUT, NOISE = 0.6, 0.45
RUBRIC = Rubric(
    Definition.model_validate(
        {
            "name": "Synthetic",
            "scales": {
                "met": {
                    "level": "ordinal",
                    "options": [{"key": "no", "score": 0}, {"key": "yes", "score": 1}],
                }
            },
            "dimensions": [{"key": "risk", "risk": True}, {"key": "other"}],
            "items": [
                {"key": f"q{at}", "text": "Synthetic", "scale": "met", "dimension": dimension}
                for at, dimension in enumerate(["risk"] * RISK_ITEMS + ["other"] * (ITEMS - RISK_ITEMS))
            ],
        }
    )
)

# An item, and how much worse than it is the judge sees it. Below 0, the judge is lenient.
Errors = tuple[tuple[int, float], ...]


@dataclass(frozen=True)
class Scenario:
    planted: Errors = ()
    # What is left by the `mending` of the three candidates, if the planted item was chosen. The rest do nothing.
    left: Errors = ()
    mending: int = 3
    trials: int = 1


SCENARIOS = {
    "Nothing to mend": Scenario(),
    "Nothing to mend, ten trials": Scenario(trials=10),
    "Mends one risk item and blinds another": Scenario(((0, -2),), ((1, -2),)),
    "Lenient on a risk item": Scenario(((0, -2),)),
    "The same, and one candidate in three mends it": Scenario(((0, -2),), mending=1),
    "Lenient on another item": Scenario(((8, -2),)),
    "Harsh on a risk item": Scenario(((0, 2),)),
}


def rate(badness: Floats, errors: Errors, random: np.random.Generator) -> Codes:
    seen = badness + random.normal(0, NOISE, badness.shape)
    for item, shift in errors:
        seen[:, item] += shift
    return (seen <= CUT).astype(np.int8)


def draw(count: int, raters: int, errors: Errors, random: np.random.Generator) -> tuple[Panel, Floats]:
    badness = random.normal(0, 0.5, (count, 1)) + random.normal(0, 0.75**0.5, (count, ITEMS))
    clinicians = np.stack([rate(badness, (), random) for _ in range(raters)], axis=1)
    names = [f"rater {at}" for at in range(raters)]
    return Panel(RUBRIC, names, clinicians, np.arange(count), rate(badness, errors, random)), badness


@cache
def disagreement(errors: Errors) -> tuple[Floats, Floats]:
    """By item, how often the judge and a clinician differ in the long run, and how often they would by chance."""
    panel = draw(500_000, 1, errors, np.random.default_rng(0))[0]
    judge, clinician = panel.verdicts, panel.clinicians[:, 0]
    ours, theirs = judge.mean(axis=0), clinician.mean(axis=0)
    return (judge != clinician).mean(axis=0), ours * (1 - theirs) + theirs * (1 - ours)


def true_kappa(errors: Errors, items: list[str]) -> float:
    seen, by_chance = (each[[RUBRIC.cell[key].index for key in items]].sum() for each in disagreement(errors))
    return float(1 - seen / by_chance)


def tune(scenario: Scenario, count: int, raters: int, seed: int) -> tuple[TrialResult, float] | None:
    """The last trial, and the true gain of what it tried. None if there was nothing to propose."""
    random = np.random.default_rng([seed, count, raters])
    panel, badness = draw(count, raters, scenario.planted, random)
    clusters = divide_clusters({pk: str(pk) for pk in range(count)}, seed, Parts())
    parts = choose_transcripts(clusters, {pk: pk for pk in range(count)})
    outside = parts.reading + parts.screening
    items = weakest_items(panel.take(outside), np.isin(outside, parts.reading))
    if not items:
        return None
    is_found = any(f"q{item}" in items for item, _ in scenario.planted)
    effects = [scenario.planted] * 3
    for at in random.permutation(3)[: scenario.mending if is_found else 0]:
        effects[at] = scenario.left
    screened = [rate(badness[parts.screening], errors, random) for errors in effects]
    chosen = effects[best_candidate(panel.take(parts.screening), screened, items, 1.0)]
    for number in range(1, scenario.trials + 1):
        result = decide(
            panel.take(parts.trial), rate(badness[parts.trial], chosen, random), items, number, 1.0
        )
        if not result.objections:
            break
    return result, true_kappa(chosen, items) - true_kappa(scenario.planted, items)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = parser.parse_args().seeds
    designs = [(34, 2), (100, 1), (100, 2), (300, 2)]
    print("| Offered |", " | ".join(f"{count} rated by {raters}" for count, raters in designs), "|")
    errors, covered, offered_errors = [], [], []
    for name, scenario in SCENARIOS.items():
        shares = []
        for count, raters in designs:
            trials = list(filter(None, (tune(scenario, count, raters, seed) for seed in range(seeds))))
            shares.append(sum(not result.objections for result, _ in trials) / seeds)
            for result, truth in trials if scenario.trials == 1 else []:
                gain = result.tuned.difference
                if gain.value is not None and gain.low is not None and gain.high is not None:
                    errors.append(gain.value - truth)
                    covered.append(gain.low <= truth <= gain.high)
                    if truth > 0 and not result.objections:
                        offered_errors.append(errors[-1])
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)
    print(f"Of {len(errors):,} first trials, {np.mean(covered):.1%} of intervals hold the true gain.")
    print(
        f"Mean error of the gain: {np.mean(errors):+.3f}, and {np.mean(offered_errors):+.3f} in true offers."
    )


if __name__ == "__main__":
    main()
