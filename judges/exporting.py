"""Verdicts as long rows, leaving out those that are sealed."""

from collections.abc import Iterable, Iterator
from typing import Any

from judges.models import Judge
from judges.verdicts import packed_verdicts
from studies.advice import Advice
from studies.models import Study
from studies.rubrics.codes import unpack
from studies.transcripts.answer_files import LAST_COLUMNS, LONG_COLUMNS, long_rows, transcript_columns
from studies.transcripts.sealing import sealed_transcripts

COLUMNS = ["transcript", "judge", *LONG_COLUMNS, "judge_version", *LAST_COLUMNS]


def verdict_rows(study: Study, judges: Iterable[Judge]) -> Iterator[dict[str, Any]]:
    transcripts = transcript_columns(study)
    sealed = set(sealed_transcripts(study).values_list("pk", flat=True))
    for judge in judges:
        verdicts = packed_verdicts(judge.version)
        rubric = judge.version.rubric_version.rubric
        whose = {"judge": judge.name, "judge_version": judge.version.hash, "revision": 1}
        for pk in sorted(verdicts.keys() - sealed):
            yield from (transcripts[pk] | whose | row for row in long_rows(rubric, unpack(verdicts[pk])))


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
