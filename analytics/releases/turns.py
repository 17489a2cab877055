"""How the turn-by-turn results moved. They have no margin, so they are reported and decide nothing."""

import numpy as np

from analytics.releases.findings import Comparison
from analytics.turns.figures import EventCheck
from analytics.turns.results import turn_results
from analytics.turns.tables import TurnDifference, turn_differences
from analytics.turns.validation import marked


def turn_changes(
    comparison: Comparison, checks: list[EventCheck], is_validated: bool
) -> list[TurnDifference]:
    """The candidate less the baseline, on the vignettes that are scored for both."""
    if not (comparison.shared and comparison.rubric.events):
        return []
    sides = (comparison.baseline, comparison.candidate)
    vignettes = np.concatenate([side.positions(comparison.shared) for side in sides])
    owner = np.repeat([0, 1], [len(side.entries) for side in sides])
    batches = [(np.flatnonzero(owner == at), side.codes[:, None]) for at, side in enumerate(sides)]
    results = turn_results(comparison.rubric, batches, owner, vignettes, vignettes >= 0, [False, False])
    if results is None:
        return []
    before, after = (marked(each, checks, is_validated) for each in results.figures)
    return turn_differences(after, before, results.details, (1, 0))
