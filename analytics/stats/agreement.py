"""The `agreement` document: pooled figures over the scored items, then every item on its own."""

from analytics.stats.applicability import applicability
from analytics.stats.consensus import TIED, consensus, flow
from analytics.stats.estimate import Json
from analytics.stats.failures import MIN_FAILURES, Failures
from analytics.stats.figures import CLINICIAN_FIGURES, ITEM_FIGURES, JUDGE_FIGURES, by_item, pooled
from analytics.stats.pairs import pairs_by_item
from analytics.stats.panel import Panel
from analytics.stats.tally import Tally, cells_by_item, scored_cells, scored_items
from studies.rubrics.codes import Codes


def agreement_report(panel: Panel, failure_bar: float = 1.0, *, pairs: bool = True) -> Json:
    """Without `pairs`, each item's are null. With many raters they are nearly all of the work."""
    outcomes = consensus(panel)
    tally = Tally.of(panel, outcomes=outcomes)
    scored = scored_items(panel.rubric)
    counts = flow(outcomes, scored_cells(panel.rubric))
    judge = None
    if panel.judge is not None:
        judge = {
            "eligible": counts["eligible"],
            "ties": counts["ties"],
            **pooled(tally, JUDGE_FIGURES, scored),
        }
    return {
        "transcripts": len(panel),
        "clinicians": pooled(tally, CLINICIAN_FIGURES, scored),
        "judge": judge,
        "flow": counts,
        "applicability": applicability(panel),
        "items": _items(panel, tally, outcomes, failure_bar, pairs),
    }


def _items(panel: Panel, tally: Tally, outcomes: Codes, failure_bar: float, with_pairs: bool) -> Json:
    items = dict(zip(panel.rubric.items, by_item(tally, ITEM_FIGURES), strict=True))
    failing = (Failures.of(panel, failure_bar).marked @ cells_by_item(panel.rubric) > 0).sum(axis=0).tolist()
    by_pair = pairs_by_item(panel) if with_pairs else [None for _ in items]
    for (key, figures), pairs, count in zip(items.items(), by_pair, failing, strict=True):
        scored = bool(panel.rubric.items[key].dimension)
        figures.update(
            scored=scored, too_few_failures=scored and count < MIN_FAILURES, pairs=pairs, judge=None
        )
    if panel.judge is not None:
        for (key, figures), judge in zip(items.items(), by_item(tally, JUDGE_FIGURES), strict=True):
            own = outcomes[:, [cell.index for cell in panel.rubric.cells_of[key]]]
            figures["judge"] = {"eligible": int((own >= 0).sum()), "ties": int((own == TIED).sum()), **judge}
    return items
