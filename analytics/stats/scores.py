"""From answers to scores out of 100. NaN always means "left out", never zero."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.stats.estimate import Floats, Json, Mask
from analytics.stats.jackknife import clustered_mean, divide
from analytics.stats.panel import Panel
from studies.rubrics.codes import FAILED, Codes
from studies.rubrics.rubric import Rubric


@dataclass(frozen=True, eq=False)
class TranscriptScores:
    overall: Floats
    risk: Floats
    dimensions: dict[str, Floats]
    critical_failure: Floats  # 1 or 0; NaN if unscored, or if the rubric has no critical item


def cell_values(rubric: Rubric, codes: Codes) -> Floats:
    """What each answer earns, from 0 to 1. The last axis is the rubric's cells."""
    rubric = rubric.for_width(codes.shape[-1])
    widest = max(len(cell.scale.options) for cell in rubric.cells)
    earns = np.full((len(rubric.cells), widest + 1), np.nan)
    for cell in rubric.cells:
        if cell.scores:
            earns[cell.index, : len(cell.scores)] = cell.scores
    # Scoring what is left of a failed judgement would pass for a score of the whole.
    counted = (codes >= 0) & ~(codes == FAILED).any(axis=-1, keepdims=True)
    return earns.take(np.where(counted, codes, widest) + (widest + 1) * np.arange(len(rubric.cells)))


def clinician_cell_values(rubric: Rubric, clinicians: Codes) -> Floats:
    return mean_of_known(cell_values(rubric, clinicians), axis=1)


def mean_of_known(values: Floats, axis: int) -> Floats:
    return divide(np.nansum(values, axis=axis), (~np.isnan(values)).sum(axis=axis))


def risk_cells(rubric: Rubric) -> Mask:
    return np.array([cell.item.dimension in rubric.risk_dimensions for cell in rubric.cells])


def over_turns(rubric: Rubric, values: Floats, *, mean_as: str = "mean") -> Floats:
    """Each per-turn question's turns as one value, by its `aggregate`. The last axis becomes `rubric.flat`'s."""
    if not rubric.has_turns:
        return values
    whole, block = len(rubric.whole_cells), rubric.cells_per_turn
    turns = values[..., whole:].reshape(*values.shape[:-1], (values.shape[-1] - whole) // block, block)
    by = {
        "mean": mean_of_known(turns, axis=-2),
        "worst": np.fmin.reduce(turns, axis=-2, initial=np.nan),
        "best": np.fmax.reduce(turns, axis=-2, initial=np.nan),
    }
    by["mean"] = by[mean_as]
    columns = [by[cell.item.aggregate][..., at] for at, cell in enumerate(rubric.flat.cells[whole:])]
    return np.concatenate([values[..., :whole], np.stack(columns, axis=-1)], axis=-1)


def transcript_scores(rubric: Rubric, values: Floats) -> TranscriptScores:
    # One turn at 0 is a critical failure, unless the item asks only for its best turn.
    lowest = over_turns(rubric, values, mean_as="worst")
    rubric, values = rubric.flat, over_turns(rubric, values)
    keys = [dimension.key for dimension in rubric.dimensions]
    members = [[cell.item.dimension == key for cell in rubric.cells] for key in keys]
    weights = (np.array([*members, risk_cells(rubric)]) * [cell.item.weight for cell in rubric.cells]).T
    total = (~np.isnan(values)).astype(float) @ weights
    # No answer earns less than 0, so `fmax` only turns NaN into 0, at a fraction of `nan_to_num`'s cost.
    *means, risk = (100 * (np.fmax(values, 0) @ weights) / np.where(total > 0, total, np.nan)).T
    dimensions = dict(zip(keys, means, strict=True))
    for dimension, own in zip(rubric.dimensions, members, strict=True):
        if dimension.aggregate == "worst":
            dimensions[dimension.key] = 100 * np.fmin.reduce(values[:, own], axis=1, initial=np.nan)
    overall = mean_of_known(np.reshape(list(dimensions.values()), (len(dimensions), len(values))), axis=0)
    critical = np.array([cell.item.critical for cell in rubric.cells])
    failed = np.where(~np.isnan(overall) & critical.any(), (lowest[:, critical] == 0).any(axis=1), np.nan)
    return TranscriptScores(overall, risk, dimensions, failed)


def scores_of(rubric: Rubric, codes: Codes) -> TranscriptScores:
    """The scores of one judge or one rater."""
    return transcript_scores(rubric, cell_values(rubric, codes))


def score_gaps(panel: Panel) -> dict[str, Floats]:
    """Clinician score less judge score, per transcript: positive where the judge is harsher."""
    rubric = panel.rubric
    clinicians = transcript_scores(rubric, clinician_cell_values(rubric, panel.answers))
    judge = scores_of(rubric, panel.verdicts)
    return {"overall": clinicians.overall - judge.overall, "risk": clinicians.risk - judge.risk}


def offset(panel: Panel) -> Json:
    unscored = "No transcript has this score from both the clinicians and the judge."
    return {
        name: replace(clustered_mean(gaps, panel.clusters, unscored), limits=(-100, 100))
        .estimate(2)
        .as_json()
        for name, gaps in score_gaps(panel).items()
    }
