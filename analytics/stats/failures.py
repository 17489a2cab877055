"""Failures that clinicians marked, and how many of them a judge or another clinician also finds."""

from dataclasses import dataclass

import numpy as np

from analytics.stats.estimate import DECIMALS, Floats, Json, Mask
from analytics.stats.jackknife import SHARE, Replicates, divide, leave_one_out, number_clusters, sums
from analytics.stats.panel import Panel
from analytics.stats.scores import cell_values
from studies.rubrics.codes import Codes
from studies.rubrics.rubric import Rubric

MIN_FAILURES = 10
NOT_RATED = "No clinician answered these questions."
NONE_MARKED = "No clinician marked a failure."
NO_FAILURES = "No clinician marked a failure on a question that two of them answered."


def fails(rubric: Rubric, codes: Codes, bar: float) -> Mask:
    """Answers that earn less than the bar. No answer is never a failure."""
    return np.round(cell_values(rubric, codes), DECIMALS) < bar


@dataclass(frozen=True, eq=False)
class Failures:
    """Each array is T x C."""

    panel: Panel
    marked: Floats  # how many clinicians failed the cell
    raters: Floats
    by_judge: Mask

    @classmethod
    def of(cls, panel: Panel, bar: float = 1.0) -> "Failures":
        answers = panel.answers
        marked = fails(panel.rubric, answers, bar).sum(axis=1, dtype=float)
        by_judge = (
            np.zeros(marked.shape, bool) if panel.judge is None else fails(panel.rubric, panel.judge, bar)
        )
        return cls(panel, marked, (answers >= 0).sum(axis=1, dtype=float), by_judge)

    def recall(self, columns: Mask, cells: Mask | bool = True) -> tuple[Replicates, Replicates]:
        """The judge's recall, then the clinicians' of each other. `columns` is C x figures."""
        marked = self.marked * ((self.raters >= 2) & cells)

        def total(values: np.ndarray) -> Floats:
            return self._total(values @ columns.astype(float))

        all_marked, used = total(marked), total(marked > 0)
        by_judge = total(marked * self.by_judge)
        by_others = total(divide(marked * (marked - 1), self.raters - 1, 0))
        return (
            Replicates(divide(by_judge, all_marked), used, SHARE, NO_FAILURES),
            Replicates(divide(by_others, all_marked), used, SHARE, NO_FAILURES),
        )

    def recall_all_rated(self, columns: Mask) -> Replicates:
        """The judge's recall, of failures in cells that only one clinician answered too."""
        found, marked, used = (
            self._total(values @ columns.astype(float))
            for values in (self.marked * self.by_judge, self.marked, self.marked > 0)
        )
        return Replicates(divide(found, marked), used, SHARE, NONE_MARKED)

    def report(self, columns: Mask, cells: Mask | bool = True) -> list[Json]:
        """For each column of cells: how common failures are, and who finds them."""
        marked, raters = (np.dot(part * cells, columns.astype(float)) for part in (self.marked, self.raters))
        judge, clinicians = self.recall(columns, cells)
        answers = self._total(raters)
        figures = {
            "prevalence": Replicates(divide(self._total(marked), answers), answers, SHARE, NOT_RATED),
            "clinician_recall": clinicians,
        }
        if self.panel.judge is not None:
            figures |= {"judge_recall": judge, "recall_gap": judge - clinicians}
        estimates = {name: figure.estimates() for name, figure in figures.items()}
        return [
            {"transcripts": count, "too_few": count < MIN_FAILURES, "judge_recall": None, "recall_gap": None}
            | {name: column[at].as_json() for name, column in estimates.items()}
            for at, count in enumerate((marked > 0).sum(axis=0).tolist())
        ]

    def _total(self, per_transcript: Floats) -> Floats:
        numbers, count = number_clusters(self.panel.clusters)
        return leave_one_out(sums(numbers, per_transcript, count))
