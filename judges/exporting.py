"""Verdicts as long rows, leaving out those that are sealed."""

from collections.abc import Iterable, Iterator
from typing import Any

from judges.examples import load_names
from judges.models import Judge, JudgeVersion
from judges.reasons import reasons_of
from judges.verdicts import packed_verdicts
from studies.advice import Advice
from studies.models import Study
from studies.rubrics.codes import unpack
from studies.transcripts.answer_files import LAST_COLUMNS, LONG_COLUMNS, rows_by_cell, transcript_columns
from studies.transcripts.sealing import sealed_transcripts

COLUMNS = ["transcript", "judge", *LONG_COLUMNS, "judge_version", *LAST_COLUMNS]
TEXT_COLUMNS = ["reason", "quotation", "turns", "citation_verified"]


def verdict_rows(
    study: Study, judges: Iterable[Judge], *, protected_text: bool = False
) -> Iterator[dict[str, Any]]:
    transcripts = transcript_columns(study)
    sealed = set(sealed_transcripts(study).values_list("pk", flat=True))
    for judge in judges:
        verdicts = packed_verdicts(judge.version)
        rubric = judge.version.rubric_version.rubric
        whose = {"judge": judge.name, "judge_version": judge.version.hash, "revision": 1}
        load_names(judge.version)
        for pk in sorted(verdicts.keys() - sealed):
            texts = _texts(judge.version, pk) if protected_text else {}
            for cell, row in rows_by_cell(rubric, unpack(verdicts[pk])):
                yield transcripts[pk] | whose | row | texts.get(cell.key, {})


def _texts(version: JudgeVersion, transcript_id: int) -> dict[str, dict[str, Any]]:
    if version.run_elsewhere:
        return {}
    counting = version.verdicts.select_related("transcript__configuration").filter(counts=True)
    verdict = counting.filter(transcript=transcript_id).first()
    return {
        key: dict(zip(TEXT_COLUMNS, (each.reason, each.quote, each.turns, each.verified), strict=True))
        for key, each in (reasons_of(verdict) if verdict else {}).items()
    }


def verdict_notes(study: Study, judges: Iterable[Judge]) -> list[str]:
    notes: list[str] = []
    for judge in judges:
        if withheld := len(packed_verdicts(judge.version, sealed_transcripts(study))):
            notes.append(
                Advice(
                    f"Left out {withheld:,} of {judge.name}'s verdicts, which are on the sealed holdout.",
                    "“Unseal the holdout”, on the Holdout log page, opens it.",
                    command=f"`calibrant study unseal {study.slug}` opens it.",
                )
            )
    return notes
