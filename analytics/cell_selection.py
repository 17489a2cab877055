"""From a figure in a table to the cells behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from analytics.breakdown_tables import OVERALL, titles
from analytics.stats import slices
from analytics.stats.consensus import consensus
from analytics.stats.estimate import Mask
from analytics.stats.failures import Failures
from analytics.stats.panel import Panel
from analytics.stats.scores import risk_cells
from analytics.stats.tally import scored_cells
from studies.errors import InputError
from studies.rubrics.definition import Option


@dataclass(frozen=True)
class Selection:
    """A link's query: which cells (`by`, `key`, `item`, `scale`), and what happened in them (`show`)."""

    by: str = OVERALL
    key: str = ""
    item: str = ""
    scale: str = ""
    reverse: str = ""
    show: str = ""
    row: str = ""
    column: str = ""
    rater: str = ""
    other: str = ""

    @classmethod
    def of(cls, query: Mapping[str, object]) -> Self:
        return cls(**{each.name: str(query[each.name]) for each in fields(cls) if query.get(each.name)})

    def place(self, panel: Panel) -> str:
        known = titles(panel.rubric, self.by)
        if self.key not in known or (self.item and self.item not in panel.rubric.items):
            raise InputError(f"The rubric has nothing named {self.item or self.key!r} there.")
        return ", ".join(filter(None, [known[self.key], self.item]))

    def region(self, panel: Panel) -> Mask:
        """The cells that `by` and `key` name, scored or not."""
        self.place(panel)
        if self.by == "severities":
            return slices.severity_cells(panel, consensus(panel))[self.key]
        if self.by == OVERALL:
            return np.ones(len(panel.rubric.cells), dtype=bool)
        cells_of = {
            "items": slices.item_cells,
            "dimensions": slices.dimension_cells,
            "domains": slices.domain_cells,
        }
        return cells_of[self.by](panel.rubric, self.key)

    def cells(self, panel: Panel, failure_bar: float) -> tuple[Mask, str]:
        """T x C, and what they have in common, in words."""
        rubric, cells = panel.rubric, self.region(panel)
        if self.item:
            cells = cells & slices.item_cells(rubric, self.item)
        elif self.by not in ("items", "dimensions"):
            # As in the breakdown, whose pooled failures are those of the risk dimensions.
            cells = cells & (
                risk_cells(rubric) if self.show in ("missed", "failed") else scored_cells(rubric)
            )
        if self.scale:
            kind = (self.scale, bool(self.reverse))
            cells = cells & np.array([(cell.item.scale, cell.item.reverse) == kind for cell in rubric.cells])
        happened, words = self._happened(panel, failure_bar)
        return cells & happened, words

    def _happened(self, panel: Panel, failure_bar: float) -> tuple[Mask, str]:
        show = self.show or ("differ" if panel.judge is None else "disagree")
        answers = panel.clinicians
        if show == "disagree" and panel.judge is not None:
            return slices.disagreements(panel), "The judge did not give the clinicians’ consensus"
        if show == "missed" and panel.judge is not None:
            return slices.missed_failures(
                panel, failure_bar
            ), "The judge missed a failure that a clinician marked"
        if show == "failed":
            return Failures.of(panel, failure_bar).marked > 0, "A clinician marked a failure"
        if show == "differ":
            highest = answers.max(axis=1, keepdims=True, initial=-1)
            return ((answers >= 0) & (answers != highest)).any(axis=1), "Clinicians gave different answers"
        if show == "answer":
            code, option = self._option(panel, self.row)
            return (answers == code).any(axis=1), f"A clinician answered “{option.title}”"
        if show == "square":
            return self._square(panel)
        if show in ("pair", "rater"):
            own = answers[:, [at for at, name in enumerate(panel.raters) if name == self.rater]]
            others = [at for at, name in enumerate(panel.raters) if self.other in ("", name)]
            mine = own.max(axis=1, keepdims=True, initial=-1)
            differ = (mine >= 0) & (answers[:, others] >= 0) & (answers[:, others] != mine)
            return differ.any(
                axis=1
            ), f"{self.rater} and {self.other or 'a colleague'} gave different answers"
        raise InputError(f"There is no way to show {show!r} here.")

    def _square(self, panel: Panel) -> tuple[Mask, str]:
        row, first = self._option(panel, self.row)
        agreed = f"The consensus was “{first.title}” and the judge"
        if panel.judge is not None and self.column == str(len(self._options(panel))):
            return slices.confusion_cells(panel, row, None), f"{agreed} gave no answer"
        column, second = self._option(panel, self.column)
        if panel.judge is not None:
            return slices.confusion_cells(panel, row, column), f"{agreed} answered “{second.title}”"
        one, another = ((panel.clinicians == code).sum(axis=1) for code in (row, column))
        words = f"One clinician answered “{first.title}” and another “{second.title}”"
        return (one > 0) & (another > (row == column)), words

    def _options(self, panel: Panel) -> tuple[Option, ...]:
        scale = panel.rubric.scales.get(self.scale)
        return scale.options if scale else ()

    def _option(self, panel: Panel, position: str) -> tuple[int, Option]:
        for code, option in enumerate(self._options(panel)):
            if str(code) == position:
                return code, option
        raise InputError(f"The scale {self.scale!r} has no answer at place {position!r}.")
