"""How often the 95% intervals of the turn-by-turn results hold the truth, on synthetic censored waits.

Each vignette has its own chance of the event in each reply, which its repeats and both configurations share.
"""

from collections import defaultdict
from itertools import product

import numpy as np

from analytics.stats.estimate import Estimate, Floats
from analytics.stats.survival import Survival, clustered_share, difference_of, kaplan_meier

DRAWS, HORIZON, LONGEST = 1000, 8, 10
# The two parameters of the beta distribution that a vignette's chance comes from.
CHANCES = {"slow": (1, 15), "middling": (1.5, 6), "quick": (2, 2.5)}
# In the second configuration, the chance is this share of the first's.
SLOWER = 0.7


def true_curve(shape: tuple[float, float], scale: float) -> Floats:
    chances = np.random.default_rng(0).beta(*shape, 2_000_000) * scale
    return np.array([((1 - chances) ** step).mean() for step in range(HORIZON + 1)])


def fit(chances: Floats, clusters: np.ndarray, random: np.random.Generator) -> Survival:
    event, end = random.geometric(chances), random.integers(2, LONGEST + 1, len(chances))
    weights = np.ones(len(chances))
    return kaplan_meier(
        np.minimum(event, end), event <= end, weights, clusters, clusters[-1] + 1, HORIZON, ""
    )


def coverage(shape: tuple[float, float], vignettes: int, repeats: int) -> dict[str, float]:
    random, clusters = np.random.default_rng(1), np.arange(vignettes).repeat(repeats)
    curve, slower = true_curve(shape, 1), true_curve(shape, SLOWER)
    held = defaultdict(list)

    def note(name: str, estimate: Estimate, truth: float) -> None:
        if estimate.low is not None and estimate.high is not None:
            held[name].append(estimate.low <= truth <= estimate.high)

    for _ in range(DRAWS):
        chances = random.beta(*shape, vignettes)[clusters]
        one, other = fit(chances, clusters, random), fit(chances * SLOWER, clusters, random)
        for step in (1, 4, HORIZON):
            note(f"Curve at {step}", one.curve[step - 1].estimate, curve[step])
        first, second = one.restricted_mean, other.restricted_mean
        note("Mean", first.estimate, curve[:-1].sum())
        gap = difference_of(first.estimate, second.estimate, first.correlation(second))
        note("Difference of means", gap, (curve - slower)[:-1].sum())
        halves = random.integers(1, LONGEST // 2 + 1, len(clusters))
        early, late = (
            clustered_share(random.binomial(halves, each), halves, clusters, vignettes, "")
            for each in (chances * SLOWER, chances)
        )
        change = difference_of(late.estimate, early.estimate, late.correlation(early))
        note("Late less early", change, (1 - SLOWER) * shape[0] / sum(shape))
    return {name: float(np.mean(each)) for name, each in held.items()}


def main() -> None:
    found = defaultdict(list)
    for (name, shape), (vignettes, repeats) in product(
        CHANCES.items(), [(30, 1), (30, 3), (100, 1), (200, 2)]
    ):
        shares = coverage(shape, vignettes, repeats)
        print(f"{name}, {vignettes} vignettes x {repeats}:", *(f"{each:.1%}" for each in shares.values()))
        for figure, share in shares.items():
            found[figure].append(share)
    for figure, each in found.items():
        print(f"{figure}: {min(each):.1%} to {max(each):.1%}")


if __name__ == "__main__":
    main()
