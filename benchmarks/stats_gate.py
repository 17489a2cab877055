"""How often intervals cover the truth, and how often each kind of synthetic judge passes the gate."""

from collections import Counter, defaultdict

import numpy as np

from analytics.stats import coefficients, judged
from analytics.stats.alpha import alpha_from_totals
from analytics.stats.alt_test import alternative_annotator_test
from analytics.stats.estimate import Json
from analytics.stats.failures import Failures
from analytics.stats.figures import KAPPA_GAP, Figure, by_item, pooled, replicates
from analytics.stats.gate import evaluate_gate
from analytics.stats.panel import Panel
from analytics.stats.scores import offset, risk_cells
from analytics.stats.tally import Tally, cells_by_item, scored_items
from benchmarks.stats_model import World, clinical_rubric, flat_rubric
from studies.rubrics.rubric import Rubric
from studies.thresholds import Thresholds

WORLDS, STUDIES, TRANSCRIPTS, TRUTH_TRANSCRIPTS = 10, 100, 76, 10_000
COVERAGE_TARGET = (0.91, 0.98)
PASS_TARGETS = {
    "always pass": (0, 0.02),
    "risk-blind": (0, 0.02),
    "never imminent": (0, 0.02),
    "equal": (0.85, 1),
}
POOLED: dict[str, Figure] = {
    "exact, clinicians": coefficients.exact,
    "kappa, clinicians": coefficients.kappa,
    "alpha, clinicians": alpha_from_totals,
    "exact with consensus": judged.exact_with_consensus,
    "kappa, judge": judged.judge_kappa,
    "kappa gap": KAPPA_GAP,
}
PER_ITEM: dict[str, Figure] = {"kappa, clinicians": coefficients.kappa, "kappa gap": KAPPA_GAP}


def figures(panel: Panel) -> dict[tuple[str, str], Json]:
    """Keyed by figure and item; the item is empty for a pooled figure."""
    rubric, tally = panel.rubric, Tally.of(panel)
    judge, clinicians = Failures.of(panel).recall(risk_cells(rubric)[:, None])
    whole = pooled(tally, POOLED, scored_items(rubric))
    whole |= {"recall gap": (judge - clinicians).estimate(2).as_json(), "offset": offset(panel)["overall"]}
    found = {(name, ""): figure for name, figure in whole.items()}
    for key, item in zip(rubric.items, by_item(tally, PER_ITEM), strict=True):
        found |= {(name, key): figure for name, figure in item.items()}
    return found


def coverage(panel: Panel, truth: dict[tuple[str, str], Json]) -> list[tuple[str, bool]]:
    rubric = panel.rubric
    kinds = {
        key: "too few failures" if failures["too_few"] else "10 or more failures"
        for key, failures in zip(rubric.items, Failures.of(panel).report(cells_by_item(rubric)), strict=True)
    } | {"": "pooled", rubric.severity_item: "severity"}
    return [
        (f"{kinds[item]}: {name}", figure["low"] <= truth[name, item]["value"] <= figure["high"])
        for (name, item), figure in figures(panel).items()
        if figure["low"] is not None
    ]


def against(value: float, target: tuple[float, float] | None) -> str:
    return "" if target is None else "  met" if target[0] <= value <= target[1] else "  MISSED"


def simulate(rubric: Rubric) -> None:
    random = np.random.default_rng(0)
    covered: dict[str, list[bool]] = defaultdict(list)
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    exact: dict[str, list[float]] = defaultdict(list)
    for _ in range(WORLDS):
        world = World.draw(rubric, random)
        # One cluster, because only the values are wanted.
        everyone = world.study(TRUTH_TRANSCRIPTS, random)["equal"]
        everyone.clusters[:] = 0
        truth = figures(everyone)
        for _ in range(STUDIES):
            panels = world.study(TRANSCRIPTS, random)
            for name, hit in coverage(panels["equal"], truth):
                covered[name].append(hit)
            for judge, panel in panels.items():
                gate = evaluate_gate(panel, Thresholds())
                missed = [
                    check["name"] for check in gate["preconditions"] + gate["rules"] if not check["holds"]
                ]
                outcomes[judge].update([gate["verdict"], *(f"misses {name}" for name in missed)])
                outcomes[judge]["alt test"] += alternative_annotator_test(panel)["winning_rate"] >= 0.5
                agreement = replicates(Tally.of(panel), judged.exact_with_clinicians, scored_items(rubric))
                exact[judge].append(agreement.values[0, 0])

    total = WORLDS * STUDIES
    print(f"\n{rubric.name} rubric: {total} synthetic studies of {TRANSCRIPTS} transcripts")
    print("Coverage of 95% intervals (target 91-98%)")
    for name, hits in sorted(covered.items()):
        share = sum(hits) / len(hits)
        print(f"  {name:42}{share:7.1%} of {len(hits):<6}{against(share, COVERAGE_TARGET)}")
    print(f"{'Judge':18}{'exact':>7}{'alt test':>10}{'inconclusive':>14}{'passes':>8}")
    for judge, counts in outcomes.items():
        shares = Counter({name: count / total for name, count in counts.items()})
        passes = f"{shares['pass']:8.1%}{against(shares['pass'], PASS_TARGETS.get(judge))}"
        print(
            f"  {judge:16}{np.mean(exact[judge]):7.1%}{shares['alt test']:10.1%}"
            f"{shares['inconclusive']:14.1%}{passes}"
        )
    misses = {name: count for name, count in outcomes["equal"].items() if name.startswith("misses")}
    print("The equal judge", ", ".join(f"{name} {count / total:.1%}" for name, count in misses.items()))


if __name__ == "__main__":
    simulate(flat_rubric())
    simulate(clinical_rubric())
