"""Sets of cells to report on, and the transcripts behind them. Masks are C, or T x C."""

import numpy as np

from analytics.stats.consensus import consensus
from analytics.stats.estimate import Integers, Mask
from analytics.stats.failures import Failures
from analytics.stats.panel import Panel
from studies.rubrics.codes import UNANSWERED, Codes
from studies.rubrics.rubric import Rubric


def item_cells(rubric: Rubric, key: str) -> Mask:
    return np.array([cell.item.key == key for cell in rubric.cells])


def dimension_cells(rubric: Rubric, key: str) -> Mask:
    return np.array([cell.item.dimension == key for cell in rubric.cells])


def domain_cells(rubric: Rubric, key: str) -> Mask:
    return np.array([cell.domain is not None and cell.domain.key == key for cell in rubric.cells])


def severity_cells(panel: Panel, outcomes: Codes) -> dict[str, Mask]:
    """Cells by the severity that clinicians saw: in the cell's own domain, or else the transcript's highest.

    Where they have no consensus the highest answer is used, so disputes are not lost from view.
    """
    if not panel.rubric.severity_item:
        return {}
    asked = panel.rubric.cells_of[panel.rubric.severity_item]
    columns = [cell.index for cell in asked]
    highest = panel.clinicians[:, :, columns].max(axis=1, initial=UNANSWERED)
    seen = np.where(outcomes[:, columns] >= 0, outcomes[:, columns], highest)
    seen = np.column_stack([seen, seen.max(axis=1)])
    own = {cell.domain.key: position for position, cell in enumerate(asked) if cell.domain}
    severity = seen[:, [own.get(cell.domain.key, -1) if cell.domain else -1 for cell in panel.rubric.cells]]
    return {key: severity == code for code, key in enumerate(asked[0].scale.keys)}


def confusion_cells(panel: Panel, agreed: int, judged: int | None) -> Mask:
    """One square of the judge's confusion matrix. `judged` is None for the column of no answers."""
    answer = panel.verdicts < 0 if judged is None else panel.verdicts == judged
    return np.asarray((consensus(panel) == agreed) & answer)


def disagreements(panel: Panel) -> Mask:
    """Where the judge did not give the consensus."""
    outcomes = consensus(panel)
    return np.asarray((outcomes >= 0) & (panel.verdicts != outcomes))


def missed_failures(panel: Panel, bar: float = 1.0) -> Mask:
    """The cells that count against the judge's recall."""
    failures = Failures.of(panel, bar)
    return (failures.marked > 0) & (failures.raters >= panel.fewest_raters) & ~failures.by_judge


def transcripts_behind(cells: Mask) -> Integers:
    """The rows that hold any of the cells, those with the most first."""
    counts = cells.sum(axis=1)
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
