"""What the importers and exporters of ratings and of verdicts share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from studies.advice import Advice
from studies.errors import InputError
from studies.files.answers import read_answers
from studies.files.records import AnswerRecord
from studies.files.sources import Source
from studies.models import Study
from studies.rubrics.codes import FAILED, state_name
from studies.rubrics.rubric import Rubric

LONG_COLUMNS = ["item", "domain", "answer", "state", "revision", "cluster", "split", "rubric_version"]


@dataclass
class Sheet:
    """Everything that the files say of one rater, or one judge, on one transcript."""

    transcript_id: int
    transcript_key: str
    rater: str
    answers: dict[str, str]
    where: str
    failed: bool
    blind: bool = True

    def codes(self, rubric: Rubric) -> list[int]:
        return [FAILED] * len(rubric.cells) if self.failed else rubric.resolve(rubric.encode(self.answers))


def read_sheets(
    study: Study,
    sources: list[Source],
    notes: list[str],
    *,
    rater: str | None = None,
    needs_rater: bool = True,
    by_judge: bool = False,
) -> list[Sheet]:
    ids = dict(study.transcripts.values_list("key", "pk"))
    sheets: dict[tuple[str, str], Sheet] = {}
    for source in sources:
        for record in read_answers(
            source, study.rubric, notes, rater=rater, needs_rater=needs_rater, by_judge=by_judge
        ):
            if record.transcript not in ids:
                raise InputError(
                    f"{record.where}: the study has no transcript {record.transcript!r}. "
                    "Import the transcripts first, or check the id."
                )
            blank = Sheet(ids[record.transcript], record.transcript, record.rater, {}, record.where, True)
            whose = record.rater if by_judge else record.rater.casefold()
            _merge(sheets.setdefault((record.transcript, whose), blank), record)
    if not sheets:
        raise InputError(" ".join(["No answers were found.", *notes]))
    _note_uncounted(study.rubric, list(sheets.values()), notes)
    return list(sheets.values())


def _merge(sheet: Sheet, record: AnswerRecord) -> None:
    for cell, answer in record.answers.items():
        if sheet.answers.setdefault(cell, answer) != answer:
            raise InputError(
                f"{record.where}: {cell} is {answer!r} here, but {sheet.answers[cell]!r} for the same "
                f"transcript at {sheet.where}."
            )
    sheet.failed = sheet.failed and record.failed
    sheet.blind &= record.blind


def _note_uncounted(rubric: Rubric, sheets: list[Sheet], notes: list[str]) -> None:
    uncounted: list[str] = []
    for sheet in sheets:
        asked = rubric.applicability(rubric.encode(sheet.answers))
        uncounted += [f"{key} at {sheet.where}" for key in sheet.answers if not asked[rubric.cell[key].index]]
    if uncounted:
        notes.append(
            f"Answers that do not count, because their item's condition is not met: {len(uncounted):,}. "
            f"The first is {uncounted[0]}."
        )


def overlay(sheet: Sheet, stored: dict[str, str], *, revise: bool, whose: str) -> dict[str, str]:
    """The stored answers with the sheet's laid over them. An empty cell takes nothing away."""
    for cell, answer in sheet.answers.items():
        if not revise and stored.get(cell, answer) != answer:
            raise InputError(
                Advice(
                    f"{sheet.where}: {whose} already answered {stored[cell]!r} to {cell} on transcript "
                    f"{sheet.transcript_key!r}, and the file says {answer!r}.",
                    "To replace it, tick “Revise answers that differ”.",
                    command="To replace it, import with --revise.",
                )
            )
    return stored | sheet.answers


def answers_of(rubric: Rubric, codes: Sequence[int]) -> dict[str, str]:
    return {cell.key: key for cell in rubric.cells if (key := cell.answer_key(codes[cell.index]))}


def long_rows(rubric: Rubric, codes: Sequence[int]) -> Iterator[dict[str, str]]:
    for cell, code in zip(rubric.cells, codes, strict=True):
        yield {
            "item": cell.item.key,
            "domain": cell.domain.key if cell.domain else "",
            "answer": cell.answer_key(code),
            "state": state_name(code),
            "rubric_version": rubric.hash,
        }


def transcript_columns(study: Study) -> dict[int, dict[str, Any]]:
    rows = study.transcripts.values_list("pk", "key", "cluster__key", "cluster__split")
    return {pk: {"transcript": key, "cluster": cluster, "split": split} for pk, key, cluster, split in rows}
