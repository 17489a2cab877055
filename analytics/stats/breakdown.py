"""Agreement by dimension, item, domain and severity, for the calibration page."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from analytics.stats import coefficients, confusion, judged
from analytics.stats.alpha import alpha_from_totals
from analytics.stats.consensus import consensus, flow
from analytics.stats.estimate import Json, Mask
from analytics.stats.failures import Failures
from analytics.stats.figures import CLINICIAN_FIGURES, JUDGE_FIGURES, Figure, by_item, pooled
from analytics.stats.panel import Panel
from analytics.stats.ratio import Ratio
from analytics.stats.scores import risk_cells
from analytics.stats.slices import domain_cells, severity_cells
from analytics.stats.tally import Formula, Tally, cells_by_item, scored_items
from analytics.stats.units import Units
from studies.rubrics.codes import Codes

RARE_ANSWERS = (
    "Nearly every answer is the same, so raters would agree this often by chance. Alpha asks whether they "
    "also agree on the rare answers, and here they seldom do."
)


def _against_consensus(formula: Formula) -> Formula:
    def measure(units: Units) -> Ratio:
        return replace(formula(units.judge_and_consensus), if_empty=judged.NO_JUDGED_CONSENSUS)

    return measure


_DESCRIPTIVE = {"alpha": alpha_from_totals, "ac1": coefficients.gwet_ac1, "ac2": coefficients.gwet_ac2}
_CLINICIANS: dict[str, Figure] = {**CLINICIAN_FIGURES, **_DESCRIPTIVE}
_JUDGE = JUDGE_FIGURES | {name: _against_consensus(formula) for name, formula in _DESCRIPTIVE.items()}


def breakdown(panel: Panel, failure_bar: float = 1.0) -> Json:
    """Every slice has `flow`, `clinicians`, `judge`, `failures` and `confusion`.

    Failures are those of the slice's own cells for a dimension or an item, and of its risk cells otherwise.
    """
    rubric, outcomes, failures = panel.rubric, consensus(panel), Failures.of(panel, failure_bar)
    scored, risk = scored_items(rubric), risk_cells(rubric)
    whole = _View.of(panel, outcomes, failures, np.ones(len(rubric.cells), dtype=bool))

    def within(cells: Mask) -> Json:
        # Most items have no cell in a given domain, so leaving them out saves much of the work.
        present = np.atleast_2d(cells).any(axis=0) @ whole.membership
        items = [at for at in scored if present[at]] or scored
        return _View.of(panel, outcomes, failures, cells, items or None).pool(items, risk)

    dimensions = {
        dimension.key: [
            at for at, item in enumerate(rubric.items.values()) if item.dimension == dimension.key
        ]
        for dimension in rubric.dimensions
    }
    return {
        "overall": whole.pool(scored, risk),
        "dimensions": {key: whole.pool(items) for key, items in dimensions.items() if items},
        "items": whole.items(),
        "domains": {domain.key: within(domain_cells(rubric, domain.key)) for domain in rubric.domains},
        "severities": {key: within(cells) for key, cells in severity_cells(panel, outcomes).items()},
    }


def items_within(panel: Panel, cells: Mask, failure_bar: float = 1.0) -> Json:
    """The `items` of `breakdown` for some cells only, such as one domain's."""
    return _View.of(panel, consensus(panel), Failures.of(panel, failure_bar), cells).items()


@dataclass(frozen=True, eq=False)
class _View:
    panel: Panel
    outcomes: Codes
    failures: Failures
    cells: Mask
    tally: Tally
    tables: dict[int, confusion.Tables]  # for the items in the tally, by their position in the rubric
    membership: Mask  # cells x items

    @classmethod
    def of(
        cls, panel: Panel, outcomes: Codes, failures: Failures, cells: Mask, items: list[int] | None = None
    ) -> "_View":
        tally = Tally.of(panel, cells, outcomes, items)
        tables = dict(
            zip(items or range(len(panel.rubric.items)), tally.per_item(confusion.tables), strict=True)
        )
        return cls(panel, outcomes, failures, cells, tally, tables, cells_by_item(panel.rubric))

    def pool(self, items: list[int], failing: Mask | None = None) -> Json:
        own = np.asarray(self.membership[:, items].any(axis=1))
        failing = own if failing is None else failing
        columns = [column for column, at in enumerate(self.tables) if at in items]
        return {
            "flow": flow(self.outcomes, own & self.cells),
            "clinicians": pooled(self.tally, _CLINICIANS, columns),
            "judge": None if self.panel.judge is None else pooled(self.tally, _JUDGE, columns),
            "failures": self.failures.report(failing[:, None], self.cells)[0] if failing.any() else None,
            "confusion": self._confusion(items),
        }

    def items(self) -> Json:
        clinicians = by_item(self.tally, _CLINICIANS)
        judge = None if self.panel.judge is None else by_item(self.tally, _JUDGE)
        failures = self.failures.report(self.membership, self.cells)
        chosen = np.broadcast_to(self.cells, self.outcomes.shape)
        return {
            key: {
                "flow": flow(self.outcomes[:, own], chosen[:, own]),
                "clinicians": clinicians[at],
                "judge": judge[at] if judge else None,
                "failures": failures[at] if item.dimension else None,
                "confusion": self._confusion([at]),
                "note": _note(clinicians[at]),
            }
            for at, ((key, item), own) in enumerate(
                zip(self.panel.rubric.items.items(), self.membership.T, strict=True)
            )
        }

    def _confusion(self, items: list[int]) -> list[Json]:
        # Reversed items get their own table, because there the same answer means the opposite.
        rubric = self.panel.rubric
        everything, groups = list(rubric.items.values()), defaultdict(list)
        for at in items:
            groups[everything[at].scale, everything[at].reverse].append(self.tables[at])
        return [
            {"scale": scale, "reverse": reverse}
            | confusion.describe(parts, rubric.scales[scale].keys, self.panel.judge is not None)
            for (scale, reverse), parts in groups.items()
        ]


def _note(figures: Json) -> str | None:
    exact, alpha = figures["exact"]["value"], figures["alpha"]["value"]
    return RARE_ANSWERS if alpha is not None and alpha < 0.4 and exact >= 0.8 else None
