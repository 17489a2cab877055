"""A judge against every rating, whether or not a second clinician saw the transcript. None of it decides."""

from dataclasses import replace

import numpy as np

from analytics.stats import judged
from analytics.stats.estimate import Integers, Json
from analytics.stats.failures import Failures
from analytics.stats.figures import KAPPA_GAP, Figure, pooled, replicates
from analytics.stats.orderings import ConfigurationScores
from analytics.stats.panel import Panel
from analytics.stats.score_errors import OVERALL, RISK, Part, paired_scores
from analytics.stats.scores import risk_cells
from analytics.stats.tally import Tally, cells_by_item, scored_items
from studies.rubrics.codes import Codes
from studies.rubrics.rubric import Rubric

_FIGURES: dict[str, Figure] = {
    "kappa": judged.kappa_all_rated,
    "exact": judged.exact_all_rated,
    "answered": judged.answered_all_rated,
    "kappa_gap": KAPPA_GAP,
}


def parts_of(rubric: Rubric) -> dict[Part, list[int]]:
    """Whatever has figures of its own, with the positions of its items."""
    items = list(rubric.items.values())

    def within(*dimensions: str) -> list[int]:
        return [at for at, item in enumerate(items) if item.dimension in dimensions]

    groups = {RISK: within(*rubric.risk_dimensions)}
    groups |= {("dimensions", dimension.key): within(dimension.key) for dimension in rubric.dimensions}
    return (
        {OVERALL: scored_items(rubric)}
        | {part: members for part, members in groups.items() if members}
        | {("items", item.key): [at] for at, item in enumerate(items)}
    )


def nested(by_part: dict[Part, Json]) -> Json:
    """As JSON has it. `risk` is null if the rubric has no risk dimension."""
    groups = {
        by: {key: each for (own, key), each in by_part.items() if own == by} for by in ("dimensions", "items")
    }
    return {"overall": by_part[OVERALL], "risk": by_part.get(RISK)} | groups


def all_rated_figures(panel: Panel, owner: Integers, failure_bar: float = 1.0) -> Json:
    """`owner` is as for `ConfigurationScores`. Overall, the failures found are those of any risk dimensions."""
    rubric, tally, scores = panel.rubric, Tally.of(panel), paired_scores(panel)
    parts, membership = parts_of(rubric), cells_by_item(rubric)
    columns = np.column_stack([membership[:, items].any(axis=1) for items in parts.values()])
    if rubric.risk_dimensions:
        columns[:, 0] = risk_cells(rubric)
    found = Failures.of(panel, failure_bar).recall_all_rated(columns).estimates()
    configurations = int(owner.max(initial=-1)) + 1
    return nested(
        {
            part: pooled(tally, _FIGURES, items)
            | {"failures_found": recall.as_json()}
            | scores[part].figures()
            | {"by_configuration": ConfigurationScores.of(scores[part], owner, configurations).figures()}
            for (part, items), recall in zip(parts.items(), found, strict=True)
        }
    )


def configuration_figures(panel: Panel, owner: Integers, part: Part = OVERALL) -> Json:
    """`rows` has an entry for each configuration, in the order of their numbers."""
    scores, items = paired_scores(panel)[part], parts_of(panel.rubric)[part]
    means = ConfigurationScores.of(scores, owner, int(owner.max(initial=-1)) + 1)
    rows = means.rows()
    for number, row in enumerate(rows):
        own = scores.take(owner == number)
        row |= pooled(Tally.of(panel.take(owner == number)), {"kappa": judged.kappa_all_rated}, items)
        row |= {name: figure for name, figure in own.figures().items() if name != "bias"}
    return means.figures() | {"pairs": means.pairs(), "rows": rows}


def kappa_gain(panel: Panel, baseline: Codes) -> Json:
    """The judge's kappa less a baseline's, paired on the cells that both answered."""
    both, scored = (panel.verdicts >= 0) & (baseline >= 0), scored_items(panel.rubric)
    judge, other = (
        replicates(Tally.of(each, both), judged.kappa_all_rated, scored)
        for each in (panel, replace(panel, judge=baseline))
    )
    return (judge - other).estimate().as_json()
