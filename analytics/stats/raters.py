"""How the clinicians compare with each other. The rubric is fixed from this before any judge is tuned."""

import numpy as np

from analytics.stats.estimate import Json
from analytics.stats.figures import CLINICIAN_FIGURES, by_item, pooled
from analytics.stats.jackknife import Replicates, divide, leave_one_out, number_clusters, sums
from analytics.stats.pairs import headline_kappa, pair_tallies
from analytics.stats.panel import Panel
from analytics.stats.scores import cell_values
from analytics.stats.tally import Tally, scored_items


def rater_report(panel: Panel, min_kappa: float = 0.40) -> Json:
    scored = scored_items(panel.rubric)
    return {
        "pairs": [
            {"raters": raters, **pooled(tally, {"kappa": headline_kappa}, scored)}
            for raters, tally in pair_tallies(panel)
        ],
        "raters": [
            {"rater": rater, "transcripts": count, "leniency": estimate.as_json()}
            for rater, count, estimate in zip(
                panel.raters, panel.rated.sum(axis=0).tolist(), _leniency(panel).estimates(), strict=True
            )
        ],
        "disputed_items": _disputed_items(panel, min_kappa),
    }


def _leniency(panel: Panel) -> Replicates:
    """Points out of 100 that a rater gives above the mean of the others, on the cells that they share."""
    values = cell_values(panel.rubric, panel.answers)
    known, earned = ~np.isnan(values), np.nan_to_num(values)
    others = known.sum(axis=1, keepdims=True) - 1
    shared = known & (others > 0)
    above = (earned - divide(earned.sum(axis=1, keepdims=True) - earned, others, 0)) * shared
    numbers, count = number_clusters(panel.clusters)
    by_rater = np.zeros((2, len(panel), len(panel.raters)))
    by_rater[:, np.arange(len(panel))[:, None], panel.answered_by] = above.sum(axis=2), shared.sum(axis=2)
    total, cells = (leave_one_out(sums(numbers, part, count)) for part in by_rater)
    return Replicates(100 * divide(total, cells), cells, (-100, 100), "This rater shares no scored question.")


def _disputed_items(panel: Panel, min_kappa: float) -> list[Json]:
    """The items whose kappa is below the minimum, the lowest first."""
    disputed = [
        {"item": key, **figures}
        for key, figures in zip(panel.rubric.items, by_item(Tally.of(panel), CLINICIAN_FIGURES), strict=True)
        if figures["kappa"]["value"] is not None and figures["kappa"]["value"] < min_kappa
    ]
    return sorted(disputed, key=lambda item: item["kappa"]["value"])
