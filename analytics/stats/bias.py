"""Whether a judge's error depends on something that should not matter.

The error here is the judge's score less the clinicians', so above 0 the judge is the more generous.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytics.stats.estimate import Estimate, Floats, Integers, Json
from analytics.stats.jackknife import UNBOUNDED, Replicates, divide, leave_one_out, number_clusters, sums
from analytics.stats.panel import Panel
from analytics.stats.scores import score_gaps

MIN_CASES = 10
_UNSCORED = "No such transcript has a score from both the clinicians and the judge."


def length_bias(panel: Panel, lengths: Floats, score: str = "overall") -> Json:
    """`slope` is the points that the judge adds each time the assistant's replies double in length."""
    errors = -score_gaps(panel)[score]
    known = ~np.isnan(errors) & (lengths > 0)
    x, y = np.log2(lengths[known].astype(float)), errors[known]
    x = x - x[:1]
    numbers, count = number_clusters(panel.clusters[known])
    totals = leave_one_out(sums(numbers, np.column_stack([np.ones(len(x)), x, y, x * x, x * y]), count))
    n, sx, sy, xx, xy = np.hsplit(totals, 5)
    values = divide(xy - divide(sx * sy, n), xx - divide(sx**2, n))
    slope = Replicates(values, n, UNBOUNDED, _UNSCORED, "The replies do not differ in length.").estimate(
        MIN_CASES
    )
    return {"slope": slope.as_json(), "flagged": _excludes_zero(slope)}


def group_bias(panel: Panel, groups: Sequence[str | None], score: str = "overall") -> list[Json]:
    """Each group's error, and its `difference` from the rest. A transcript with no group is left out.

    `flagged` allows for the number of groups, so it is stricter than the 95% interval beside it.
    """
    return errors_by_group(-score_gaps(panel)[score], panel.clusters, groups)


def errors_by_group(errors: Floats, clusters: Integers, groups: Sequence[str | None]) -> list[Json]:
    known = ~np.isnan(errors) & np.array([bool(group) for group in groups], dtype=bool)
    names = sorted({group for group in groups if group})
    member = np.array([[group == name for name in names] for group in groups], dtype=bool)
    member = member.reshape(len(groups), len(names))[known]
    numbers, count = number_clusters(clusters[known])

    def mean_error(chosen: np.ndarray) -> Replicates:
        total, n = (
            leave_one_out(sums(numbers, part, count)) for part in (chosen * errors[known, None], chosen)
        )
        return Replicates(
            divide(total, n), n, (-100, 100), _UNSCORED, "There is no other group to compare with."
        )

    own, rest = mean_error(member), mean_error(~member)
    # The smaller side decides how far the difference can be trusted.
    gap = replace(
        own - rest,
        cells=np.where((own.clusters <= rest.clusters) | (rest.clusters == 0), own.cells, rest.cells),
    )
    strict = gap.estimates(MIN_CASES, 1 - 0.025 / (len(names) if len(names) > 2 else 1))
    return [
        {
            "group": name,
            "error": error.as_json(),
            "difference": shown.as_json(),
            "flagged": _excludes_zero(tested),
        }
        for name, error, shown, tested in zip(
            names, own.estimates(MIN_CASES), gap.estimates(MIN_CASES), strict, strict=True
        )
    ]


def _excludes_zero(estimate: Estimate) -> bool | None:
    if estimate.low is None or estimate.high is None:
        return None
    return estimate.low > 0 or estimate.high < 0
