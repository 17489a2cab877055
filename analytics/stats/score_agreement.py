"""Whether raters agree on whole transcripts' scores, which is what a leaderboard rests on."""

import numpy as np

from analytics.stats.correlations import interval_alpha, intraclass, pearson, rank_correlations
from analytics.stats.estimate import Estimate, Floats, Integers, Json
from analytics.stats.panel import Panel
from analytics.stats.scores import clinician_cell_values, scores_of, transcript_scores

_INCOMPLETE = "An intraclass correlation needs the same clinicians, two or more, on every transcript."
_ICC_FORMS = [f"icc_{model}_{unit}" for unit in "1k" for model in "123"]


def score_agreement(panel: Panel) -> Json:
    """For `overall` and `risk`: among the clinicians, and between the judge and their joint score."""
    rubric = panel.rubric
    each = scores_of(rubric, panel.clinicians.reshape(-1, len(rubric.cells)))
    joint = transcript_scores(rubric, clinician_cell_values(rubric, panel.answers))
    judge = None if panel.judge is None else scores_of(rubric, panel.judge)
    return {
        name: {
            "clinicians": _among(getattr(each, name).reshape(panel.clinicians.shape[:2]), panel.clusters),
            "judge": judge and _between(getattr(judge, name), getattr(joint, name), panel.clusters),
        }
        for name in ("overall", "risk")
    }


def _among(scores: Floats, clusters: Integers) -> Json:
    shared = (~np.isnan(scores)).sum(axis=1) >= 2
    scores, clusters = scores[shared], clusters[shared]
    scores = scores[:, ~np.isnan(scores).all(axis=0)]
    figures = {"alpha": interval_alpha(scores, clusters).estimate()}
    if scores.size and not np.isnan(scores).any():
        figures |= {name: form.estimate() for name, form in intraclass(scores, clusters).items()}
    else:
        figures |= dict.fromkeys(_ICC_FORMS, Estimate.missing(_INCOMPLETE))
    return {name: figure.as_json() for name, figure in figures.items()}


def _between(judge: Floats, clinicians: Floats, clusters: Integers) -> Json:
    both = ~np.isnan(judge + clinicians)
    x, y, clusters = judge[both], clinicians[both], clusters[both]
    spearman, kendall = rank_correlations(x, y, clusters)
    figures = {
        "alpha": interval_alpha(np.column_stack([x, y]), clusters),
        "pearson": pearson(x, y, clusters),
        "spearman": spearman,
        "kendall": kendall,
        **intraclass(np.column_stack([x, y]), clusters),
    }
    return {name: figure.estimate().as_json() for name, figure in figures.items()}
