"""The alternative annotator test of Calderon, Reichart and Dror (2025). It is reported and never decides."""

import numpy as np

from analytics.stats.estimate import Floats, Json, Mask
from analytics.stats.panel import Panel
from analytics.stats.special import stdtr
from analytics.stats.tally import scored_cells
from studies.rubrics.codes import Codes

MIN_INSTANCES = 30
ALLOWANCE = 0.2
FALSE_DISCOVERY_RATE = 0.05


def alternative_annotator_test(panel: Panel) -> Json:
    """An instance is a scored cell that the judge, the clinician and at least one colleague answered."""
    given = panel.clinicians >= 0
    usable = (given.sum(axis=1) >= 2) & (panel.verdicts >= 0) & scored_cells(panel.rubric)
    nominal = np.array([cell.scale.level == "nominal" for cell in panel.rubric.cells])
    raters: list[Json] = []
    for position, rater in enumerate(panel.raters):
        rows, cells = np.nonzero(usable & given[:, position])
        if len(rows) < MIN_INSTANCES:
            continue
        others = np.delete(panel.clinicians[rows, :, cells], position, axis=1)
        own = _loss(panel.clinicians[rows, position, cells], others, nominal[cells])
        judge = _loss(panel.verdicts[rows, cells], others, nominal[cells])
        raters.append(
            {
                "rater": rater,
                "instances": len(rows),
                "advantage": float((judge <= own).mean()),
                "p_value": _p_value(np.sign(judge - own)),
            }
        )
    if not raters:
        reason = f"No clinician shares {MIN_INSTANCES} answers with both the judge and another clinician."
        return {"winning_rate": None, "advantage_probability": None, "raters": [], "reason": reason}
    rejected = _rejected([rater["p_value"] for rater in raters])
    return {
        "winning_rate": float(rejected.mean()),
        "advantage_probability": float(np.mean([rater["advantage"] for rater in raters])),
        "raters": [
            rater | {"judge_wins": wins} for rater, wins in zip(raters, rejected.tolist(), strict=True)
        ],
        "reason": None,
    }


def _rejected(p_values: list[float]) -> Mask:
    # Importing scipy.stats is slow, and every command loads this module.
    from scipy.stats import false_discovery_control

    return np.asarray(false_discovery_control(p_values, method="by") <= FALSE_DISCOVERY_RATE)


def _loss(answers: Codes, others: Codes, nominal: Mask) -> Floats:
    """Mismatches on a nominal scale and squared error on an ordered one, in the same order as RMSE."""
    gaps = (answers[:, None].astype(float) - others) * (others >= 0)
    return np.asarray(np.where(nominal[:, None], gaps != 0, gaps**2).sum(axis=1))


def _p_value(leads: Floats) -> float:
    """For a mean lead of the clinician over the judge that is below the allowance. Never NaN, which SciPy refuses."""
    error = leads.std(ddof=1) / np.sqrt(len(leads))
    if error == 0:
        return float(leads.mean() >= ALLOWANCE)
    return float(stdtr(len(leads) - 1, (leads.mean() - ALLOWANCE) / error))
