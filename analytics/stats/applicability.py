"""Agreement on whether a question applies at all, which every other figure leaves out."""

from collections.abc import Mapping

import numpy as np

from analytics.stats import judged
from analytics.stats.distances import DistanceMetric
from analytics.stats.estimate import Estimate, Json
from analytics.stats.figures import CLINICIAN_FIGURES, Figure, pooled
from analytics.stats.panel import Panel, responded
from analytics.stats.tally import Tally, group_items
from studies.rubrics.codes import UNANSWERED, Codes

_JUDGE_FIGURES: dict[str, Figure] = {"exact": judged.exact_with_clinicians, "kappa": judged.judge_kappa}
_ALWAYS_APPLIES = "Every question of this rubric always applies."


def applicability(panel: Panel) -> Json:
    """Over the items that have a condition or allow N/A; the rest would only add free agreement."""
    items = [at for at, item in enumerate(panel.rubric.items.values()) if item.allow_na or item.when]
    groups = group_items(panel.rubric, DistanceMetric("nominal", (0, 1)))
    judge = None if panel.judge is None else _applies(panel.judge)
    tally = Tally.of_codes(groups, panel.clusters, _applies(panel.answers), judge)

    def report(figures: Mapping[str, Figure]) -> Json:
        if items:
            return pooled(tally, figures, items)
        return {name: Estimate.missing(_ALWAYS_APPLIES).as_json() for name in figures}

    return {
        "clinicians": report(CLINICIAN_FIGURES),
        "judge": None if judge is None else report(_JUDGE_FIGURES),
    }


def _applies(codes: Codes) -> Codes:
    return np.where(responded(codes), codes >= 0, np.int8(UNANSWERED))
