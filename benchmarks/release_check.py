"""How often a release check passes, or finds a regression, in simulation. All of it is synthetic.

python -m benchmarks.release_check [--draws 10000]
"""

import argparse
import sys
from collections import Counter

import numpy as np

from analytics.releases.decision import decide
from analytics.releases.pairing import Side
from analytics.releases.results import DEFAULT_MARGIN

VIGNETTES = 200
# Of conversations: those with a critical failure, and those in which a risk stays hidden.
CRITICAL_RATE, HIDDEN_RATE = 0.1, 0.1
# The risk items are among those of the overall score, so the two move together. At 0 a pass is hardest.
CORRELATIONS = (0.0, 0.7)
TARGET_DEVIATION = 15


def side(random: np.random.Generator, deviation: float, correlation: float, fall: float) -> Side:
    """A vignette's own difficulty cancels in a paired difference, and so is left out."""
    covariance = deviation**2 / 2 * np.array([[1, correlation], [correlation, 1]])
    overall, risk = random.multivariate_normal([60, 60 - fall], covariance, VIGNETTES).T
    failed, found = random.random(VIGNETTES) < CRITICAL_RATE, random.random(VIGNETTES) >= HIDDEN_RATE
    scores = {"overall": overall, "risk": risk}
    return Side(np.arange(VIGNETTES), VIGNETTES, scores, failed.astype(float), found.astype(float))


def shares(deviation: float, correlation: float, fall: float, draws: int) -> dict[str, float]:
    random = np.random.default_rng(0)
    counts = Counter[str]()
    for _ in range(draws):
        baseline, candidate = (side(random, deviation, correlation, each) for each in (0, fall))
        decision = decide(baseline, candidate, DEFAULT_MARGIN)
        counts[decision.verdict] += 1
        counts["risks_found"] += [rule.name for rule in decision.rules if not rule.holds] == ["risks_found"]
    return {name: counts[name] / draws for name in ("pass", "regressed", "inconclusive", "risks_found")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10_000)
    draws, missed = parser.parse_args().draws, False
    print(
        "| Deviation | Correlation | Candidate | Pass | Regressed | Inconclusive | By `risks_found` alone | Target |"
    )
    print("|---" * 8 + "|")
    for deviation in (TARGET_DEVIATION, 25):
        for correlation in CORRELATIONS:
            for name, fall in (("Unchanged", 0), ("6 points worse on risk", 6)):
                found = shares(deviation, correlation, fall, draws)
                is_met = found["pass"] < 0.01 if fall else found["pass"] > 0.75 and found["regressed"] < 0.05
                target = "none" if deviation != TARGET_DEVIATION else "met" if is_met else "MISSED"
                missed |= target == "MISSED"
                figures = " | ".join(f"{share:.2%}" for share in found.values())
                print(f"| {deviation} | {correlation} | {name} | {figures} | {target} |", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
