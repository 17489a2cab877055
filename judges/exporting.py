"""Verdicts as rows, leaving out those that are sealed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt
from django.db.models import Exists, OuterRef, Q, QuerySet

from judges.examples import load_names
from judges.models import Judge, JudgeVersion, Verdict
from judges.reasons import reasons_of
from judges.verdicts import packed_verdicts
from studies.advice import Advice
from studies.computed.cache import computed_once
from studies.errors import Refusal
from studies.models import Study
from studies.transcripts.answer_files import LAST_COLUMNS, LONG_COLUMNS
from studies.transcripts.answer_rows import REMOVED, SETS_AT_ONCE, AnswerSet, long_rows_of, row_counter
from studies.transcripts.models import Transcript
from studies.transcripts.sealing import sealed_transcripts

COLUMNS = ["transcript", "judge", *LONG_COLUMNS, "judge_version", *LAST_COLUMNS]
TEXT_COLUMNS = ["reason", "quotation", "turns", "citation_verified"]


@dataclass(frozen=True)
class ChosenVerdicts:
    """Which of a judge's verdicts an export holds. Their answers are read only as it is written."""

    judge: Judge
    ids: npt.NDArray[np.int64]
    transcript_ids: npt.NDArray[np.int64]
    row_count: int

    @property
    def has_text(self) -> bool:
        return not self.judge.version.run_elsewhere


def verdict_rows(
    study: Study, judges: Iterable[Judge], *, protected_text: bool = False
) -> Iterator[dict[str, Any]]:
    return long_rows_of(verdict_sets(choose_verdicts(study, judges), protected_text=protected_text))


def choose_verdicts(
    study: Study, judges: Iterable[Judge], left_out: npt.ArrayLike = (), *, wide: bool = False
) -> list[ChosenVerdicts]:
    """All but those on sealed transcripts, and on those in `left_out`."""
    listed = [(judge, _list_verdicts(judge.version, wide)) for judge in judges]
    sealed = np.fromiter(sealed_transcripts(study).values_list("pk", flat=True), np.int64)
    withheld, chosen = np.concatenate([sealed, np.asarray(left_out, np.int64)]), []
    for judge, (transcript_ids, ids, rows) in listed:
        kept = np.isin(transcript_ids, withheld, invert=True)
        chosen.append(ChosenVerdicts(judge, ids[kept], transcript_ids[kept], int(rows.sum(where=kept))))
    return chosen


@computed_once
def _list_verdicts(version: JudgeVersion, wide: bool) -> npt.NDArray[np.int64]:
    """The transcripts of `packed_verdicts` in order, with each one's verdict and its number of rows."""
    rows_for = row_counter(version.rubric_version.rubric, wide)
    found = _exported(version).values_list("transcript", "counts", "pk", "packed").iterator()
    numbers = (number for *row, packed in found for number in (*row, rows_for(packed)))
    transcripts, counts, ids, rows = np.fromiter(numbers, np.int64).reshape(-1, 4).T
    # Of a transcript's, the one that counts comes first, or else the last failure.
    order = np.lexsort((-ids, -counts, transcripts))
    first = order[np.unique(transcripts[order], return_index=True)[1]]
    return np.stack([transcripts[first], ids[first], rows[first]])


def _exported(version: JudgeVersion) -> QuerySet[Verdict]:
    return version.verdicts.filter(Q(counts=True) | Q(failed=True, repeat=False))


def verdict_sets(chosen: Iterable[ChosenVerdicts], *, protected_text: bool = False) -> Iterator[AnswerSet]:
    for each in chosen:
        version, has_text = each.judge.version, protected_text and each.has_text
        rubric = version.rubric_version.rubric
        whose = {"judge": each.judge.name, "judge_version": version.hash, "revision": 1}
        if has_text:
            load_names(version)
        for start in range(0, len(each.ids), SETS_AT_ONCE):
            batch = slice(start, start + SETS_AT_ONCE)
            for pk, packed in _read(version, each.ids[batch].tolist(), each.transcript_ids[batch].tolist()):
                yield AnswerSet(pk, rubric, packed, whose, partial(_texts, version, pk) if has_text else None)


def _read(version: JudgeVersion, ids: list[int], transcript_ids: list[int]) -> list[tuple[int, str]]:
    found = dict(Verdict.objects.filter(pk__in=ids).values_list("transcript", "packed"))
    if gone := set(transcript_ids) - found.keys():
        # A retry replaces a failure, and the verdict that it brings may be a sealed one.
        replaced = Transcript.objects.filter(pk__in=gone).exclude(pk__in=sealed_transcripts(version.study))
        found |= packed_verdicts(version, replaced)
    if len(found) < len(ids):
        raise Refusal(REMOVED)
    return sorted(found.items())


def _texts(version: JudgeVersion, transcript_id: int) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    counting = version.verdicts.select_related("transcript__configuration").filter(counts=True)
    verdict = counting.filter(transcript=transcript_id).first()
    return {}, {
        key: dict(zip(TEXT_COLUMNS, (each.reason, each.quote, each.turns, each.verified), strict=True))
        for key, each in (reasons_of(verdict) if verdict else {}).items()
    }


def verdict_notes(study: Study, judges: Iterable[Judge]) -> list[str]:
    notes: list[str] = []
    for judge in judges:
        is_judged = Exists(_exported(judge.version).filter(transcript=OuterRef("pk")))
        if withheld := sealed_transcripts(study).filter(is_judged).count():
            notes.append(
                Advice(
                    f"Left out {withheld:,} of {judge.name}'s verdicts, which are on the sealed holdout.",
                    "“Unseal the holdout”, on the Holdout log page, opens it.",
                    command=f"`calibrant study unseal {study.slug}` opens it.",
                )
            )
    return notes
