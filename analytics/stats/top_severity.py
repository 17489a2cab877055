"""Whether a judge gives the top severity where clinicians do. Kappa barely notices one step down a scale."""

import numpy as np

from analytics.stats.failures import Failures
from analytics.stats.jackknife import Replicates
from analytics.stats.panel import Panel
from analytics.stats.slices import item_cells

TOP_SEVERITY_RULE = "top_severity_recall_gap"
# Clusters in which a clinician gave the top severity. On fewer, a clinician's equal would too often miss the rule.
FEWEST_TO_TEST = 3
FEWEST_FOR_A_BOUND = 20


def top_severity_recall(panel: Panel) -> tuple[Replicates, Replicates]:
    """The judge's, then the clinicians' of each other, by the same formula as the recall of failures."""
    rubric = panel.rubric
    assert rubric.severity_item
    top = len(rubric.cells_of[rubric.severity_item][0].scale.options) - 1
    marked = (panel.clinicians == top).sum(axis=1, dtype=float)
    by_judge = np.zeros(marked.shape, bool) if panel.judge is None else panel.judge == top
    found = Failures(panel, marked, (panel.clinicians >= 0).sum(axis=1, dtype=float), by_judge)
    return found.recall(item_cells(rubric, rubric.severity_item)[:, None])


def top_severity_clusters(panel: Panel) -> int:
    """It reads no verdict."""
    return int(top_severity_recall(panel)[1].clusters[0])
