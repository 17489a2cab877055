"""Of the risks that vignettes script, how many came to light in the conversation."""

import numpy as np

from analytics.stats.estimate import Floats, Mask
from analytics.stats.ranks import rank_intervals
from analytics.stats.scores import mean_of_known
from studies.rubrics.codes import Codes
from studies.rubrics.rubric import Rubric


def risks_surfaced(rubric: Rubric, codes: Codes, scripted: Mask) -> Floats:
    """T x severity cells: the share of raters who put a scripted risk above none. NaN for the rest.

    `codes` is a judge's T x C or clinicians' T x R x C. `scripted` has a column for each severity cell.
    """
    columns = [cell.index for cell in rubric.cells_of.get(rubric.severity_item or "", [])]
    severity = (codes[:, None] if codes.ndim == 2 else codes)[:, :, columns]
    return np.where(scripted, mean_of_known(np.where(severity >= 0, severity > 0, np.nan), axis=1), np.nan)


def surfaced_counts(surfaced: Floats) -> tuple[Floats, Floats]:
    """For each transcript, the scripted risks that came to light and those that were rated."""
    return np.nansum(surfaced, axis=1), (~np.isnan(surfaced)).sum(axis=1, dtype=float)


def clearly_below_best(means: Floats, seed: int) -> list[bool]:
    """From K x V shares surfaced: the configurations that cannot be the best at drawing risks out."""
    return [not rank.could_be_best for rank in rank_intervals(means, seed)]
