"""Where a judge differs from the clinicians by more than they differ from each other."""

import numpy as np

from analytics.stats.consensus import TOO_FEW_RATERS, consensus, count_answers
from analytics.stats.distances import DistanceMetric
from analytics.stats.estimate import Floats, Mask
from analytics.stats.jackknife import divide
from analytics.stats.panel import Panel
from analytics.stats.tally import cells_by_item
from studies.rubrics.codes import NOT_APPLICABLE, Codes

MOST_ITEMS = 3
FEWEST_DISAGREEMENTS = 2


def agreed_answers(panel: Panel) -> Codes:
    """T x C: the consensus, or the answer of a transcript's only rater. Negative where there is neither."""
    joint = consensus(panel)
    return np.where(joint == TOO_FEW_RATERS, panel.clinicians.max(axis=1, initial=NOT_APPLICABLE), joint)


def disagreements(panel: Panel) -> Mask:
    """T x C. A question that the judge was not asked is a disagreement on the item that gates it."""
    agreed, judge = agreed_answers(panel), panel.verdicts
    return np.asarray((agreed >= 0) & (judge >= NOT_APPLICABLE) & (judge != agreed))


def weakest_items(panel: Panel, readable: Mask) -> list[str]:
    """The weakest first. Each has disagreements in the `readable` transcripts for the proposer to learn from."""
    by_item = cells_by_item(panel.rubric).astype(float)
    excess = _excess_distance(panel).sum(axis=0) @ by_item
    excess[(disagreements(panel)[readable] @ by_item > 0).sum(axis=0) < FEWEST_DISAGREEMENTS] = 0
    keys = list(panel.rubric.items)
    # An item that is far less weak than the worst would only dilute the trial.
    return [
        keys[at]
        for at in np.argsort(-excess, kind="stable")[:MOST_ITEMS]
        if excess[at] > 0 and excess[at] >= excess.max() * 2 / 3
    ]


def _excess_distance(panel: Panel) -> Floats:
    """T x C: the judge's mean distance from the clinicians, less theirs from each other."""
    excess = np.zeros(panel.verdicts.shape)
    for cells in panel.rubric.cells_of.values():
        columns, distance = [cell.index for cell in cells], DistanceMetric.of(cells[0].scale).headline
        counts = count_answers(panel.clinicians[:, :, columns], len(distance))
        judge, raters = panel.verdicts[:, columns], counts.sum(axis=-1)
        from_them = divide((distance[judge.clip(min=0)] * counts).sum(axis=-1), raters, 0)
        among_them = divide(((counts @ distance) * counts).sum(axis=-1), raters * (raters - 1), 0)
        excess[:, columns] = np.where(judge >= 0, from_them - among_them, 0)
    return excess
