"""Verdicts as rows, leaving out those that are sealed."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from judges.examples import load_names
from judges.models import Judge, JudgeVersion
from judges.reasons import reasons_of
from judges.verdicts import packed_verdicts
from studies.advice import Advice
from studies.models import Study
from studies.transcripts.answer_files import LAST_COLUMNS, LONG_COLUMNS
from studies.transcripts.answer_rows import AnswerSet, long_rows_of
from studies.transcripts.sealing import sealed_transcripts

COLUMNS = ["transcript", "judge", *LONG_COLUMNS, "judge_version", *LAST_COLUMNS]
TEXT_COLUMNS = ["reason", "quotation", "turns", "citation_verified"]


def verdict_rows(
    study: Study, judges: Iterable[Judge], *, protected_text: bool = False
) -> Iterator[dict[str, Any]]:
    return long_rows_of(study, verdict_sets(study, judges, protected_text=protected_text))


def verdict_sets(study: Study, judges: Iterable[Judge], *, protected_text: bool = False) -> list[AnswerSet]:
    sealed = set(sealed_transcripts(study).values_list("pk", flat=True))
    sets = []
    for judge in judges:
        version = judge.version
        verdicts, rubric = packed_verdicts(version), version.rubric_version.rubric
        whose = {"judge": judge.name, "judge_version": version.hash, "revision": 1}
        has_text = protected_text and not version.run_elsewhere
        load_names(version)
        sets += [
            AnswerSet(pk, rubric, verdicts[pk], whose, partial(_texts, version, pk) if has_text else None)
            for pk in sorted(verdicts.keys() - sealed)
        ]
    return sets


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
        if withheld := len(packed_verdicts(judge.version, sealed_transcripts(study))):
            notes.append(
                Advice(
                    f"Left out {withheld:,} of {judge.name}'s verdicts, which are on the sealed holdout.",
                    "“Unseal the holdout”, on the Holdout log page, opens it.",
                    command=f"`calibrant study unseal {study.slug}` opens it.",
                )
            )
    return notes
