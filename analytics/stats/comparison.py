"""Two judges, compared on the same cells."""

from dataclasses import replace

import numpy as np

from analytics.stats import judged
from analytics.stats.estimate import Json
from analytics.stats.failures import Failures
from analytics.stats.figures import replicates
from analytics.stats.jackknife import Replicates
from analytics.stats.panel import Panel
from analytics.stats.score_errors import OVERALL, paired_scores
from analytics.stats.scores import risk_cells
from analytics.stats.tally import Formula, Tally, scored_items
from studies.rubrics.codes import UNANSWERED, Codes


def compare_judges(panel: Panel, other: Codes, failure_bar: float = 1.0) -> Json:
    """The panel's judge is `first`. Each `difference` is second less first, so above 0 favours `other`,
    except in `absolute_error`.

    A transcript that either judge was not run on is left out; a failed verdict stays in, as a miss.
    """
    run_by_both = (panel.verdicts != UNANSWERED).any(axis=1) & (other != UNANSWERED).any(axis=1)
    panels = [panel.take(run_by_both), replace(panel, judge=other).take(run_by_both)]
    rubric, scored = panel.rubric, scored_items(panel.rubric)
    both_answered = (panels[0].verdicts >= 0) & (panels[1].verdicts >= 0)
    common = [Tally.of(each, both_answered) for each in panels]
    failures, risky = [Failures.of(each, failure_bar) for each in panels], risk_cells(rubric)[:, None]
    figures = {
        "kappa": [replicates(tally, judged.judge_kappa, scored) for tally in common],
        "exact_with_consensus": [
            replicates(Tally.of(each), judged.exact_with_consensus, scored) for each in panels
        ],
        "failure_recall": [each.recall(risky)[0] for each in failures],
        "kappa_all_rated": [replicates(tally, judged.kappa_all_rated, scored) for tally in common],
        "exact_all_rated": [replicates(tally, judged.exact_all_rated, scored) for tally in common],
        "failure_recall_all_rated": [each.recall_all_rated(risky) for each in failures],
    }

    def by_item(formula: Formula) -> Json:
        return dict(
            zip(rubric.items, _paired(*(replicates(tally, formula) for tally in common)), strict=True)
        )

    return {
        "transcripts": len(panels[0]),
        **{name: _paired(*pair)[0] for name, pair in figures.items()},
        "absolute_error": _paired(*_absolute_errors(panels), lower_is_better=True)[0],
        "items": by_item(judged.judge_kappa),
        "items_all_rated": by_item(judged.kappa_all_rated),
        "mostly_single": panels[0].is_mostly_single,
    }


def _absolute_errors(panels: list[Panel]) -> tuple[Replicates, Replicates]:
    first, second = (paired_scores(each)[OVERALL] for each in panels)
    both = ~np.isnan(first.judge + second.judge)
    return first.take(both).absolute_error(), second.take(both).absolute_error()


def _paired(first: Replicates, second: Replicates, *, lower_is_better: bool = False) -> list[Json]:
    compared, (if_above, if_below) = [], ("first", "second") if lower_is_better else ("second", "first")
    for one, two, gap in zip(
        first.estimates(), second.estimates(), (second - first).estimates(), strict=True
    ):
        better = if_above if (gap.low or 0) > 0 else if_below if (gap.high or 0) < 0 else None
        compared.append(
            {"first": one.as_json(), "second": two.as_json(), "difference": gap.as_json(), "better": better}
        )
    return compared
