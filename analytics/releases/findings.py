"""What changed between the two: the items that moved, and the candidate's critical failures."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress
from typing import Literal

import numpy as np

from analytics.releases.loading import Judged
from analytics.releases.pairing import Paired, Side
from analytics.releases.results import CriticalFailure, FailedQuestion, MovedItem
from analytics.stats.estimate import Floats, Mask, plain
from analytics.stats.jackknife import NEGLIGIBLE
from analytics.stats.scores import mean_of_known
from judges.models import JudgeVersion
from judges.reasons import Reason, answer_title, reasons_of
from studies.computed.cache import computed_once

FALSE_DISCOVERY_RATE = 0.05
MIN_ITEM_VIGNETTES = 10


class Comparison:
    def __init__(self, baseline: Judged, candidate: Judged) -> None:
        self.baseline, self.candidate, self.rubric = baseline, candidate, baseline.rubric
        before, after = ({entry.vignette_id or 0 for entry in each.entries} for each in (baseline, candidate))
        # Positions, by the ids of the vignettes that are scored for both.
        self.shared = {pk: position for position, pk in enumerate(sorted(before & after - {0}))}
        self.sides: list[Side] = [each.side(self.shared) for each in (baseline, candidate)]
        self.compared: list[Mask] = [each.positions(self.shared) >= 0 for each in (baseline, candidate)]
        self.critical_cells = [cell for cell in self.rubric.cells if cell.item.critical and cell.scores]

    def moved_items(self) -> list[MovedItem]:
        """By Benjamini and Hochberg's rule, since among many items some move by chance."""
        tested = []
        for cells in self.rubric.cells_of.values():
            columns = [cell.index for cell in cells]
            values = [
                100 * mean_of_known(each.values(columns), 1) for each in (self.baseline, self.candidate)
            ]
            if (paired := self._pair(*values)).n >= MIN_ITEM_VIGNETTES:
                tested.append((cells[0].item, paired))
        ordered = sorted(paired.p_value for _, paired in tested)
        clear = [p for rank, p in enumerate(ordered, 1) if p <= FALSE_DISCOVERY_RATE * rank / len(ordered)]
        return [
            MovedItem(
                item=item.key,
                text=item.text,
                critical=item.critical,
                baseline=paired.before.mean(),
                candidate=paired.after.mean(),
                difference=paired.as_statistic(),
            )
            for item, paired in sorted(tested, key=lambda each: each[1].value)
            if clear and paired.p_value <= clear[-1]
        ]

    def newly_failed(self) -> Mask:
        """Shared vignettes x critical cells: where the candidate fails more often than the baseline."""
        new = np.zeros((len(self.shared), len(self.critical_cells)), dtype=bool)
        for column, cell in enumerate(self.critical_cells):
            failed = [each.failed([cell.index])[:, 0] for each in (self.baseline, self.candidate)]
            paired = self._pair(*(each.astype(float) for each in failed))
            new[:, column] = paired.after > paired.before + NEGLIGIBLE
        return new

    def critical_failures(self) -> list[CriticalFailure]:
        """The gravest scripted risk first, then the most failures, then the lowest score.

        Nothing here depends on a sealed verdict. Where the baseline has one, every failure is listed, since
        listing only the new would tell what that verdict is.
        """
        candidate, found = self.candidate, []
        failed = candidate.failed([cell.index for cell in self.critical_cells])
        new, counterparts = self.newly_failed(), defaultdict(list)
        for entry in self.baseline.entries:
            counterparts[entry.vignette_id].append(entry.pk)
        sealed = self._sealed_vignettes()
        for row in np.flatnonzero(failed.any(axis=1) & ~candidate.sealed).tolist():
            entry, listed = candidate.entries[row], failed[row]
            standing: Literal["better", "sealed", "unscored"] = "unscored"
            if entry.vignette_id in self.shared:
                standing = "sealed" if entry.vignette_id in sealed else "better"
            if standing == "better":
                listed = listed & new[self.shared[entry.vignette_id or 0]]
            questions = [
                FailedQuestion(
                    cell=cell.key,
                    text=cell.title,
                    answer=answer_title(cell, candidate.codes[row, cell.index]),
                )
                for cell in (
                    candidate.first_failed(row, each) for each in compress(self.critical_cells, listed)
                )
            ]
            failure = CriticalFailure(
                transcript=entry.key,
                vignette=entry.vignette_key,
                baseline=standing,
                overall=candidate.scores["overall"][row],
                risk=plain(candidate.scores["risk"][row]),
                questions=questions,
                transcript_id=entry.pk,
                baseline_ids=counterparts[entry.vignette_id] if standing == "better" else [],
            )
            if questions:
                found.append(((-entry.level, -len(questions), failure.overall, entry.key), failure))
        return [failure for _, failure in sorted(found, key=lambda each: each[0])]

    def _sealed_vignettes(self) -> set[int | None]:
        """Where a sealed repeat of the candidate's own would decide what is new, that counts too."""
        return {
            each.entries[row].vignette_id
            for each in (self.baseline, self.candidate)
            for row in np.flatnonzero(each.sealed).tolist()
        }

    def _pair(self, before: Floats, after: Floats) -> Paired:
        (baseline, candidate), compared = self.sides, self.compared
        return Paired.of(baseline.means(before[compared[0]]), candidate.means(after[compared[1]]))


def add_reasons(version: JudgeVersion, failures: Iterable[CriticalFailure]) -> None:
    """This is protected text. An imported verdict has none."""
    failures = list(failures)
    reasons = _reasons(version, {each.transcript_id: [q.cell for q in each.questions] for each in failures})
    for failure in failures:
        for question in failure.questions:
            if given := reasons.get((failure.transcript_id, question.cell)):
                question.reason, question.quote = given.reason or None, given.quote or None
                question.turns, question.verified = given.turns, given.verified


@computed_once
def _reasons(version: JudgeVersion, cells: dict[int, list[str]]) -> dict[tuple[int, str], Reason]:
    verdicts = version.verdicts.filter(transcript__in=list(cells), counts=True).select_related("transcript")
    return {
        (verdict.transcript_id, cell): reason
        for verdict in verdicts.iterator(100)
        for cell, reason in reasons_of(verdict).items()
        if cell in cells[verdict.transcript_id]
    }
