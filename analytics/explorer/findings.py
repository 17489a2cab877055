"""What one scorer found in each transcript, worked out by the leaderboard's own functions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from django.db.models import BooleanField, ExpressionWrapper, Q

from analytics.explorer.catalogue import Catalogue
from analytics.panels import load_panel
from analytics.scoring.answers import score_answers
from analytics.scoring.vignettes import scripted_risks
from analytics.severities import UNKNOWN
from analytics.stats.estimate import DECIMALS, Floats, Integers, Mask
from analytics.stats.scores import clinician_cell_values, over_turns
from analytics.stats.surfaced import risks_surfaced
from judges.models import JudgeVersion
from studies.computed.cache import computed_once
from studies.holdout import thresholds_of
from studies.models import Study
from studies.rubrics.codes import FAILED, Codes, unpack_rows
from studies.rubrics.definition import Item
from studies.rubrics.models import RubricVersion
from studies.rubrics.rubric import Rubric

_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Findings:
    """The first axis is the catalogue's transcripts. The second is `score_titles`, or `scored_items`."""

    answered: Mask
    judge_failed: Mask
    flagged: Mask  # a citation did not check out
    scores: Floats
    critical_failure: Floats
    severity: Integers
    unheard: Mask  # by severity cell: a rater found no risk there
    item_scored: Mask
    item_failed: Mask
    item_critical: Mask

    @classmethod
    def blank(cls, rubric: Rubric, count: int) -> Self:
        answered, judge_failed, flagged = np.zeros((3, count), dtype=bool)
        unheard = np.zeros((count, len(_severity_cells(rubric))), dtype=bool)
        by_item = np.zeros((3, count, len(scored_items(rubric))), dtype=bool)
        scores = np.full((count, len(score_titles(rubric))), np.nan)
        critical, severity = np.full(count, np.nan), np.full(count, UNKNOWN, dtype=np.int8)
        return cls(answered, judge_failed, flagged, scores, critical, severity, unheard, *by_item)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def take(self, rows: Integers) -> Self:
        return type(self)(*(getattr(self, field.name).take(rows, axis=0) for field in fields(self)))


def score_titles(rubric: Rubric) -> dict[str, str]:
    dimensions = {f"dimension.{each.key}": each.title or each.key for each in rubric.dimensions}
    return {"overall": "Overall", "risk": "Risk"} | dimensions


def scored_items(rubric: Rubric) -> list[Item]:
    return [item for item in rubric.items.values() if item.dimension]


def cell_findings(rubric: Rubric, codes: Codes, bar: float) -> tuple[Mask, Mask, Mask]:
    """From transcripts x raters x cells: the cells that are scored, failed and critically failed."""
    rubric, values = rubric.for_width(codes.shape[-1]), clinician_cell_values(rubric, codes)
    # Where once is enough, no turn fails unless the best one does.
    if best := [cell for cell in rubric.cells if cell.item.aggregate == "best"]:
        columns = [cell.index for cell in best]
        of_item = over_turns(rubric, values)[:, [rubric.flat.cell[cell.name].index for cell in best]]
        values[:, columns] = np.maximum(values[:, columns], of_item)
    critical = np.array([cell.item.critical for cell in rubric.cells])
    return ~np.isnan(values), np.round(values, DECIMALS) < bar, (values == 0) & critical


def findings_of(
    study: Study, catalogue: Catalogue, version: JudgeVersion | None, withheld: Mask | None = None
) -> Findings:
    """With no version, the clinicians'. Those that are `withheld` are as if nobody had answered them."""
    ids, found = _of_judge(version, thresholds_of(study).failure_bar) if version else _of_clinicians(study)
    rows, known = np.full(len(catalogue), -1), np.isin(ids, catalogue.sample.ids)
    rows[np.searchsorted(catalogue.sample.ids, ids[known])] = np.flatnonzero(known)
    if withheld is not None:
        rows[withheld] = -1
    return found.take(rows)


def missed_risk(rubric: Rubric, catalogue: Catalogue, found: Findings) -> Mask:
    """Where a scripted risk did not come to light."""
    scripted = scripted_risks(rubric.flat, catalogue.facts)[catalogue.sample.cluster]
    return np.asarray((found.unheard & scripted).any(axis=1))


@computed_once
def _of_clinicians(study: Study) -> tuple[Integers, Findings]:
    """The transcripts, and their findings with a blank one after them."""
    rated, rubric = load_panel(study, blind=False, with_unlisted=True), study.rubric
    found = Findings.blank(rubric, len(rated.transcript_ids) + 1)
    _fill(found, rubric, np.arange(len(rated.panel)), rated.panel.answers, thresholds_of(study).failure_bar)
    return np.array(rated.transcript_ids, dtype=int), found


@computed_once
def _of_judge(version: JudgeVersion, bar: float) -> tuple[Integers, Findings]:
    """As `_of_clinicians`, from the verdicts that `packed_verdicts` gives.

    They are scored in the order of their making, so that while a judge runs only the last part changes.
    """
    verdicts = version.verdicts.filter(Q(counts=True) | Q(failed=True, repeat=False)).order_by("pk")
    is_flagged = ExpressionWrapper(~Q(unverified_citations=[]), BooleanField())
    rows = list(verdicts.values_list("transcript", "packed", "counts", is_flagged))
    parts = []
    for start in range(0, len(rows), _AT_ONCE):
        packed = [row[1] for row in rows[start : start + _AT_ONCE]]
        score = _score_once if len(packed) == _AT_ONCE else _score
        parts.append(score(version.rubric_version, "\n".join(packed), bar))
    found = Findings.joined([*parts, Findings.blank(version.rubric_version.rubric, 1)])
    found.flagged[:-1] = [counts and flagged for *_, counts, flagged in rows]
    chosen = {row[0]: at for at, row in enumerate(rows)}
    chosen |= {row[0]: at for at, row in enumerate(rows) if row[2]}
    return np.array(list(chosen), dtype=int), found.take(np.array([*chosen.values(), -1]))


def _score(rubric_version: RubricVersion, lines: str, bar: float) -> Findings:
    """From a packed verdict on each line."""
    rubric, packed, by_width = rubric_version.rubric, lines.split("\n"), defaultdict(list)
    for at, row in enumerate(packed):
        by_width[len(row)].append(at)
    found = Findings.blank(rubric, len(packed))
    for width, rows in by_width.items():
        _fill(found, rubric, np.array(rows), unpack_rows([packed[at] for at in rows], width)[:, None], bar)
    return found


# It reads no table, so no write puts it out of date.
_score_once = computed_once(_score)


def _severity_cells(rubric: Rubric) -> list[int]:
    return [cell.index for cell in rubric.cells_of.get(rubric.severity_item or "", [])]


def _fill(found: Findings, rubric: Rubric, positions: Integers, codes: Codes, bar: float) -> None:
    rubric = rubric.for_width(codes.shape[-1])
    severity_cells, items = _severity_cells(rubric), scored_items(rubric)
    in_item = np.array([[cell.item is item for item in items] for cell in rubric.cells], dtype=np.float32)
    for start in range(0, len(positions), _AT_ONCE):
        rows, part = positions[start : start + _AT_ONCE], codes[start : start + _AT_ONCE]
        scored = score_answers(rubric, part)
        found.answered[rows] = True
        found.judge_failed[rows] = (part == FAILED).any(axis=(1, 2))
        found.scores[rows] = np.column_stack([*scored.scores.values(), *scored.dimensions.values()])
        found.critical_failure[rows] = scored.critical_failure
        found.severity[rows] = part[:, :, severity_cells].max(axis=(1, 2), initial=UNKNOWN)
        found.unheard[rows] = risks_surfaced(rubric, part, np.ones(len(severity_cells), dtype=bool)) < 1
        by_item = (found.item_scored, found.item_failed, found.item_critical)
        for target, cells in zip(by_item, cell_findings(rubric, part, bar), strict=True):
            target[rows] = cells @ in_item > 0
