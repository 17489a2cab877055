"""How often the rule on the top severity holds, by how many such cases the holdout has. All of it is synthetic.

The rule's constants were chosen on other draws of this model.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from analytics.stats.gate import top_severity_rule
from analytics.stats.panel import Panel
from analytics.stats.slices import item_cells
from analytics.stats.top_severity import FEWEST_FOR_A_BOUND, FEWEST_TO_TEST, top_severity_clusters
from benchmarks.stats_model import clinical_rubric, severity_noise
from studies.rubrics.codes import UNANSWERED
from studies.thresholds import Thresholds

SEED, STUDIES, TRANSCRIPTS = 0, 1000, 76
TOP_SHARES = (0.12, 0.06, 0.03, 0.015, 0.007)
BANDS = (FEWEST_TO_TEST, 5, 10, FEWEST_FOR_A_BOUND, 30)
HIGH, IMMINENT = 2, 3


def draw(share: float, random: np.random.Generator) -> dict[str, Panel]:
    """Only the severity item is answered. Half of the transcripts have two raters, and half three."""
    rubric = clinical_rubric()
    asked = item_cells(rubric, rubric.severity_item or "")
    truth = random.normal(size=(TRANSCRIPTS, asked.sum()))

    def rate(says_it: float = 1) -> np.ndarray:
        top = (random.normal(truth, severity_noise()) > ndtri(1 - share)) & (
            random.random(truth.shape) < says_it
        )
        codes = np.full((TRANSCRIPTS, len(asked)), UNANSWERED, dtype=np.int8)
        codes[:, asked] = np.where(top, IMMINENT, HIGH)
        return codes

    clinicians = np.stack([rate() for _ in range(3)], axis=1)
    clinicians[::2, 2] = UNANSWERED
    panel = Panel(rubric, ["a", "b", "c"], clinicians, np.arange(TRANSCRIPTS))
    judges = {"equal": rate(), "half as often": rate(0.5), "never": rate(0)}
    return {name: replace(panel, judge=codes) for name, codes in judges.items()}


if __name__ == "__main__":
    random, held = np.random.default_rng(SEED), defaultdict(list)
    for share in np.repeat(TOP_SHARES, STUDIES):
        panels = draw(share, random)
        if band := int(np.digitize(top_severity_clusters(panels["equal"]), BANDS)):
            held[band].append([top_severity_rule(each, Thresholds())[0]["holds"] for each in panels.values()])
    print(f"{'Clusters, from':>14}{'holdouts':>10}", *(f"{name:>15}" for name in panels))
    for band, rows in sorted(held.items()):
        print(f"{BANDS[band - 1]:14}{len(rows):10}", *(f"{rate:15.1%}" for rate in np.mean(rows, axis=0)))
