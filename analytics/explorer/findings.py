"""What one scorer found in each transcript, worked out by the leaderboard's own functions.

Nothing is stored, so nothing is left to go stale. A judge's findings are kept in memory, like the catalogue.
"""

from collections import defaultdict
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Self

import numpy as np
from django.db.models import Count, Max, QuerySet, Sum

from analytics.explorer.catalogue import Catalogue
from analytics.panels import load_panel
from analytics.scoring.answers import score_answers
from analytics.scoring.vignettes import scripted_risks
from analytics.severities import UNKNOWN
from analytics.stats.estimate import DECIMALS, Floats, Integers, Mask
from analytics.stats.scores import clinician_cell_values, over_turns
from analytics.stats.surfaced import risks_surfaced
from judges.models import JudgeVersion, Verdict
from judges.verdicts import packed_verdicts
from studies.holdout import thresholds_of
from studies.models import Study
from studies.rubrics.codes import FAILED, Codes, unpack_rows
from studies.rubrics.definition import Item
from studies.rubrics.rubric import Rubric
from studies.transcripts.models import Transcript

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
    missed_risk: Mask
    item_scored: Mask
    item_failed: Mask
    item_critical: Mask

    @classmethod
    def blank(cls, rubric: Rubric, count: int) -> Self:
        answered, judge_failed, flagged, missed_risk = np.zeros((4, count), dtype=bool)
        by_item = np.zeros((3, count, len(scored_items(rubric))), dtype=bool)
        scores = np.full((count, len(score_titles(rubric))), np.nan)
        critical, severity = np.full(count, np.nan), np.full(count, UNKNOWN, dtype=np.int8)
        return cls(answered, judge_failed, flagged, scores, critical, severity, missed_risk, *by_item)

    def without(self, rubric: Rubric, withheld: Mask) -> Self:
        """A copy in which these transcripts are as if nobody had answered them."""
        blank, arrays = self.blank(rubric, 1), {}
        for field in fields(self):
            arrays[field.name] = getattr(self, field.name).copy()
            arrays[field.name][withheld] = getattr(blank, field.name)
        return type(self)(**arrays)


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


def findings_of(study: Study, catalogue: Catalogue, version: JudgeVersion | None) -> Findings:
    """With no version, the clinicians'. They include the sealed ones: pages go through `Exploration`."""
    bar = thresholds_of(study).failure_bar
    if version:
        return _of_judge(catalogue, version, bar)
    rated = load_panel(study, blind=False, with_unlisted=True)
    found = Findings.blank(study.rubric, len(catalogue))
    _fill(found, study.rubric, catalogue, rated.transcript_ids, rated.panel.answers, bar)
    return found


@dataclass
class _Kept:
    # The count, sum and greatest of its verdicts' ids, and what they found. One field, as threads share it.
    state: tuple[tuple[int, ...], Findings] | None = None


@lru_cache(maxsize=4)
def _kept(catalogue: Catalogue, version: JudgeVersion, bar: float) -> _Kept:
    return _Kept()


def _tally(verdicts: QuerySet[Verdict]) -> tuple[int, ...]:
    """A verdict's answers are never edited: one that is replaced gets another id."""
    return tuple(each or 0 for each in verdicts.aggregate(Count("pk"), Sum("pk"), Max("pk")).values())


def _of_judge(catalogue: Catalogue, version: JudgeVersion, bar: float) -> Findings:
    """While a judge runs, verdicts are only added, so only their transcripts are worked out again."""
    rubric, kept = version.rubric_version.rubric, _kept(catalogue, version, bar)
    verdicts, state = version.verdicts.all(), kept.state
    tally, among = _tally(verdicts), None
    if state and state[0] == tally:
        return state[1]
    if state and _tally(verdicts.filter(pk__lte=state[0][-1])) == state[0]:
        among = Transcript.objects.filter(pk__in=verdicts.filter(pk__gt=state[0][-1]).values("transcript"))
        found = state[1].without(rubric, catalogue.among(among.values_list("pk", flat=True)))
        verdicts = verdicts.filter(transcript__in=among)
    else:
        found = Findings.blank(rubric, len(catalogue))
    packed, by_width = packed_verdicts(version, among), defaultdict(list)
    for pk, row in packed.items():
        by_width[len(row)].append(pk)
    for width, ids in by_width.items():
        _fill(found, rubric, catalogue, ids, unpack_rows([packed[pk] for pk in ids], width)[:, None], bar)
    flagged = verdicts.filter(counts=True).exclude(unverified_citations=[])
    found.flagged[catalogue.among(flagged.values_list("transcript", flat=True))] = True
    kept.state = tally, found
    return found


def _fill(
    found: Findings, rubric: Rubric, catalogue: Catalogue, ids: list[int], codes: Codes, bar: float
) -> None:
    sample, rubric = catalogue.sample, rubric.for_width(codes.shape[-1])
    known = np.isin(ids, sample.ids)
    positions, codes = np.searchsorted(sample.ids, np.array(ids, dtype=int)[known]), codes[known]
    scripted = scripted_risks(rubric, catalogue.facts)
    severity_cells = [cell.index for cell in rubric.cells_of.get(rubric.severity_item or "", [])]
    items = scored_items(rubric)
    in_item = np.array([[cell.item is item for item in items] for cell in rubric.cells], dtype=np.float32)
    for start in range(0, len(positions), _AT_ONCE):
        rows, part = positions[start : start + _AT_ONCE], codes[start : start + _AT_ONCE]
        scored = score_answers(rubric, part)
        found.answered[rows] = True
        found.judge_failed[rows] = (part == FAILED).any(axis=(1, 2))
        found.scores[rows] = np.column_stack([*scored.scores.values(), *scored.dimensions.values()])
        found.critical_failure[rows] = scored.critical_failure
        found.severity[rows] = part[:, :, severity_cells].max(axis=(1, 2), initial=UNKNOWN)
        found.missed_risk[rows] = (risks_surfaced(rubric, part, scripted[sample.cluster[rows]]) < 1).any(
            axis=1
        )
        by_item = (found.item_scored, found.item_failed, found.item_critical)
        for target, cells in zip(by_item, cell_findings(rubric, part, bar), strict=True):
            target[rows] = cells @ in_item > 0
