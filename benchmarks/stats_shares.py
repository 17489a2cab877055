"""How often the 95% interval of a clustered share holds the true share, and how wide it is, on synthetic data."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from analytics.stats.estimate import Floats
from analytics.stats.jackknife import NEGLIGIBLE, divide
from analytics.stats.wilson import clustered_wilson

DRAWS = 4000
POOR_COVERAGE = 0.93
UNEQUAL = "unequal"


class Design(NamedTuple):
    clusters: int
    size: int | str
    share: float
    correlation: float


DESIGNS = [
    Design(clusters, size, share, correlation)
    for clusters, share in product([4, 6, 10, 24, 60, 200], [0.02, 0.1, 0.25, 0.5])
    for size, correlation in [(1, 0.0), *product([2, 5, 12, UNEQUAL], [0.0, 0.1, 0.4, 0.8])]
]


def draw(design: Design, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Beta-binomial hits, and trials. Unequal sizes are geometric, with a mean of 5."""
    shape = (DRAWS, design.clusters)
    trials = random.geometric(1 / 5, shape) if design.size == UNEQUAL else np.full(shape, int(design.size))
    chances = np.full(shape, design.share)
    if design.correlation:
        concentration = 1 / design.correlation - 1
        chances = random.beta(chances * concentration, (1 - chances) * concentration)
    return random.binomial(trials, chances).astype(float), trials.astype(float)


def calibrant(hits: Floats, trials: Floats) -> tuple[Floats, Floats]:
    figures = clustered_wilson(hits[:, None], trials[:, None])
    return figures[:, 1], figures[:, 2]


def uncorrected(hits: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """The rival: no G/(G-1) in the variance, and a size of G wherever all G clusters have the same share."""
    total, clusters = trials.sum(axis=1), trials.shape[1]
    share = hits.sum(axis=1) / total
    residuals = ((hits - share[:, None] * trials) ** 2).sum(axis=1)
    size = np.where(residuals > NEGLIGIBLE, divide(share * (1 - share) * total**2, residuals), clusters)
    weight = stdtrit(clusters - 1, 0.975) ** 2 / np.minimum(size, total)
    centre, margin = share + weight / 2, np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return (centre - margin) / (1 + weight), (centre + margin) / (1 + weight)


def measure(design: Design, random: np.random.Generator) -> list[tuple[float, float]]:
    """Coverage and mean width of each interval, on the same draws."""
    hits, trials = draw(design, random)
    return [
        (((low <= design.share) & (design.share <= high)).mean(), (high - low).mean())
        for low, high in (calibrant(hits, trials), uncorrected(hits, trials))
    ]


def report(label: str, results: Floats) -> None:
    columns = [
        f"{covered.mean():6.1%} {covered.min():6.1%} {(covered < POOR_COVERAGE).sum():4} {width.mean():6.3f}"
        for covered, width in results.transpose(1, 2, 0)
    ]
    print(f"{label:18} {len(results):4}", *columns, sep=" | ")


def main() -> None:
    random = np.random.default_rng(0)
    results = np.array([measure(design, random) for design in DESIGNS])
    print(f"Designs, then mean coverage, the worst, designs under {POOR_COVERAGE:.0%}, and mean width")
    print(f"{'':23} | {'Calibrant':25} | Uncorrected")
    for factor, values in zip(Design._fields, zip(*DESIGNS, strict=True), strict=True):
        for level in dict.fromkeys(values):
            report(f"{factor} {level}", results[[value == level for value in values]])
    report("all", results)
    print("The worst covered:")
    for position in np.argsort(results[:, 0, 0])[:5]:
        print(f"{results[position, 0, 0]:6.1%} {DESIGNS[position]}")


if __name__ == "__main__":
    main()
