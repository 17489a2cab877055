"""Judges that read nothing, as marks for a real one to beat. They answer every cell, gated or not."""

import numpy as np

from analytics.stats.consensus import count_answers
from analytics.stats.estimate import Floats, Integers, Mask
from analytics.stats.jackknife import divide, number_clusters
from analytics.stats.panel import Panel
from studies.rubrics.codes import NO_TURN, UNANSWERED, Codes

FOLDS = 5
MIN_CLUSTERS_TO_FIT = 10


def constant_answers(panel: Panel) -> Codes:
    """Each item's commonest answer."""
    codes = np.full((len(panel), len(panel.rubric.cells)), UNANSWERED, dtype=np.int8)
    for columns, counts in _answers_by_item(panel):
        if counts.any():
            codes[:, columns] = counts.sum(axis=0).argmax()
    codes[panel.no_turn] = NO_TURN
    return codes


def length_answers(panel: Panel, lengths: Floats, fitted_on: Mask) -> Codes | None:
    """Answers from the length of the replies alone. None if `fitted_on` has too few clusters.

    Each row of `fitted_on` is answered by a fit that left its cluster out, and any other by a fit on them all.
    """
    numbers, count = number_clusters(panel.clusters[fitted_on])
    if count < MIN_CLUSTERS_TO_FIT:
        return None
    fold = np.full(len(panel), FOLDS)
    fold[fitted_on] = numbers % FOLDS
    size = np.log1p(lengths)
    codes = np.full((len(panel), len(panel.rubric.cells)), UNANSWERED, dtype=np.int8)
    for columns, counts in _answers_by_item(panel):
        is_nominal = panel.rubric.cells[columns[0]].scale.level == "nominal"
        for left_out in np.unique(fold):
            seen, asked = fitted_on & (fold != left_out), fold == left_out
            if counts[seen].any():
                answers = _by_quantile(size[seen], counts[seen], size[asked], is_nominal)
                codes[np.ix_(asked, columns)] = answers[:, None]
    codes[panel.no_turn] = NO_TURN
    return codes


def _by_quantile(size: Floats, counts: Integers, asked: Floats, is_nominal: bool) -> Integers:
    """Gives each answer as often as the clinicians did. A rounded regression would never give a rare one."""
    per_row, per_option = counts.sum(axis=1), counts.sum(axis=0)
    options = np.arange(len(per_option))
    # For each option, how far above the mean the lengths of its answers lie, in all.
    excess = (size - np.average(size, weights=per_row)) @ counts
    if is_nominal:
        options = np.argsort(divide(excess, per_option, 0), kind="stable")
    elif excess @ options < 0:
        options = options[::-1]
    seen = np.sort(size.repeat(per_row))
    middle = (np.searchsorted(seen, asked, "left") + np.searchsorted(seen, asked, "right")) / 2
    used = options[per_option[options] > 0]
    return np.asarray(used[np.searchsorted(per_option[used].cumsum()[:-1], middle, "right")])


def _answers_by_item(panel: Panel) -> list[tuple[list[int], Integers]]:
    """Each item's cells, and transcripts x options: how many answers it got."""
    found, answers = [], panel.answers
    for cells in panel.rubric.cells_of.values():
        columns = [cell.index for cell in cells]
        counts = count_answers(answers[:, :, columns], len(cells[0].scale.options))
        found.append((columns, counts.sum(axis=1)))
    return found
