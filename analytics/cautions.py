"""Weaknesses that the gate's pooled rules can let through, to be read beside its decision."""

from analytics.breakdown_tables import bias_tables
from analytics.stats.estimate import Json
from studies.rubrics.rubric import Rubric

MIN_UNUSED = 5


def cautions(rubric: Rubric, figures: Json) -> list[str]:
    items, found = figures["breakdown"]["items"], []
    if rubric.severity_item:
        (table,) = items[rubric.severity_item]["confusion"]
        options = rubric.cells_of[rubric.severity_item][0].scale.options
        for at, (option, row) in enumerate(zip(options, table["judge"], strict=True)):
            if sum(row) >= MIN_UNUSED and not row[at]:
                found.append(
                    f"The clinicians’ severity was “{option.title}” {sum(row):,} times, and the judge never agreed."
                )
    allowed = figures["thresholds"]["min_kappa_gap"]
    behind = [f"“{item.text}”" for key, item in rubric.items.items() if _is_behind(items[key], allowed)]
    if behind:
        found.append(
            f"On these questions the judge is clearly further behind than the gate allows overall: {' '.join(behind)}"
        )
    if flagged := bias_tables(figures["bias"])["flagged"]:
        found.append(f"Its error appears to depend on: {', '.join(flagged)}.")
    return found


def _is_behind(item: Json, allowed: float) -> bool:
    # With few failures an item's interval is too narrow to be believed.
    too_few = item["failures"] and item["failures"]["too_few"]
    at_best = item["judge"]["kappa_gap"]["high"]
    return not too_few and at_best is not None and at_best < allowed
