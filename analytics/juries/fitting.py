"""Fits a jury's weights and cuts to the clinicians. `members` is always transcripts x members x cells."""

import numpy as np

from analytics.stats.estimate import Floats, Mask
from analytics.stats.failures import MIN_FAILURES, fails
from analytics.stats.panel import Panel
from analytics.stats.scores import mean_of_known
from judges.juries.rule import DECIMALS, Fit, columns_of, fitted_values, positions, predictors, steps_up
from judges.stages import gating_items
from studies.rubrics.codes import Codes
from studies.rubrics.rubric import Cell

PRIOR_TOTAL, PENALTY = 0.6, 10
MIN_ANSWERED = 10
# A cut that no fitted value reaches. JSON has no infinity.
UNREACHED = 1e6


def fit_jury(panel: Panel, members: Codes, failure_bar: float = 1.0) -> Fit:
    rubric, count = panel.rubric, members.shape[1]
    used, voted = _answered_by_both(panel, members), voted_items(panel, members, failure_bar)
    along = np.where(used[:, None], positions(rubric, members), np.nan)
    target = np.where(used, mean_of_known(positions(rubric, panel.answers), axis=1), np.nan)
    means, fitted = {}, np.zeros_like(used)
    for key, cells in rubric.cells_of.items():
        columns = columns_of(cells)
        if _is_unordered(cells[0]) or not used[:, columns].any():
            continue
        each = mean_of_known(along[:, :, columns].transpose(1, 0, 2).reshape(count, -1), axis=1)
        # A member that never answered it in tuning is centred where the others are.
        means[key] = np.nan_to_num(each, nan=float(np.nanmean(each))).round(DECIMALS).tolist()
        target[:, columns] -= np.nanmean(target[:, columns])
        fitted[:, columns] = used[:, columns] & (key not in voted)
    *weights, transcript_weight = _ridge(predictors(rubric, members, means)[fitted], target[fitted])
    fit = Fit(weights=weights, transcript_weight=transcript_weight, means=means, cuts={})
    values, given = fitted_values(rubric, members, fit), panel.answers.transpose(0, 2, 1)
    for key, cells in rubric.cells_of.items():
        if key not in voted:
            columns = columns_of(cells)
            answers = given[:, columns][used[:, columns]]
            counts = np.bincount(
                steps_up(cells[0], answers[answers >= 0]), minlength=len(cells[0].scale.options)
            )
            fit.cuts[key] = quantile_cuts(values[:, columns][used[:, columns]], counts)
    return fit


def voted_items(panel: Panel, members: Codes, failure_bar: float = 1.0) -> dict[str, str]:
    """The items on which a fitted jury takes a vote, each with why."""
    rubric, used = panel.rubric, _answered_by_both(panel, members)
    failed = fails(rubric, panel.answers, failure_bar).any(axis=1) & used
    gates, voted = gating_items(rubric), {}
    for key, cells in rubric.cells_of.items():
        item, columns = cells[0].item, columns_of(cells)
        is_rare = failed[:, columns].any(axis=1).sum() < MIN_FAILURES
        reasons = {
            "It is the severity item": key == rubric.severity_item,
            # A fitted answer could open questions that no member was asked.
            "Other questions depend on it": key in gates,
            "It is critical": item.critical,
            "Its options have no order": _is_unordered(cells[0]),
            f"It is a risk item that under {MIN_FAILURES} tuning transcripts failed": (
                item.dimension in rubric.risk_dimensions and is_rare
            ),
            f"It was answered on under {MIN_ANSWERED} tuning transcripts": (
                used[:, columns].any(axis=1).sum() < MIN_ANSWERED
            ),
        }
        if why := next((why for why, holds in reasons.items() if holds), None):
            voted[key] = why
    return voted


def quantile_cuts(values: Floats, counts: np.ndarray) -> list[float]:
    """Cuts that give each answer as often as `counts` has it. Equal values stay together, at their mid-rank."""
    distinct, ties = np.unique(values, return_counts=True)
    # Doubled, and compared by cross-multiplying, so that it is exact.
    mid_ranks, total = 2 * ties.cumsum() - ties, int(counts.sum())
    margin = 10.0**-DECIMALS
    edges = np.concatenate([[distinct[0] - margin], distinct, [distinct[-1] + margin]])
    cuts = []
    for below in counts.cumsum()[:-1].tolist():
        if below in (0, total):
            cuts.append(UNREACHED if below else -UNREACHED)
        else:
            under = int((mid_ranks * total <= 2 * below * len(values)).sum())
            cuts.append(round(float(edges[under] + edges[under + 1]) / 2, DECIMALS + 1) + 0.0)
    return cuts


def _ridge(terms: Floats, target: Floats) -> list[float]:
    """Shrunk towards equal weights for the members, and none for the transcript's mean."""
    count = terms.shape[1] - 1
    weights = np.array([PRIOR_TOTAL / count] * count + [0.0])
    if terms.size and (penalty := PENALTY * terms.var()) > 1e-9:
        weights = np.linalg.solve(
            terms.T @ terms + penalty * np.eye(count + 1), terms.T @ target + penalty * weights
        )
    return [round(float(weight), DECIMALS) + 0.0 for weight in weights]


def _answered_by_both(panel: Panel, members: Codes) -> Mask:
    return np.asarray((panel.answers >= 0).any(axis=1) & (members >= 0).any(axis=1))


def _is_unordered(cell: Cell) -> bool:
    return cell.scale.level == "nominal" and len(cell.scale.options) > 2
