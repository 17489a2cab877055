"""What the importers and exporters of ratings and of verdicts share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from studies.advice import Advice
from studies.errors import InputError
from studies.files.answers import read_answers
from studies.files.notes import listed
from studies.files.records import AnswerRecord
from studies.files.redcap_dictionary import dictionary_among
from studies.files.sides import Side
from studies.files.sources import Source
from studies.files.turn_answers import fit_to_turns
from studies.models import Study
from studies.rubrics.codes import FAILED, NO_TURN, state_name
from studies.rubrics.rubric import Cell, Rubric
from studies.spaces import plain_spaces
from studies.transcripts.models import Transcript
from studies.transcripts.stated_split import StatedSplit, side_of
from studies.transcripts.text_matching import TextMatcher
from studies.transcripts.turns import rubric_for

LONG_COLUMNS = ["item", "domain", "answer", "state", "revision", "cluster", "split", "rubric_version"]
# After all of version 1's columns, which scripts may know by position.
LAST_COLUMNS = ["unsealed", "erased"]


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
    side: Side = Side.UNSTATED
    review: bool | None = None

    def codes(self, rubric: Rubric) -> list[int]:
        """`rubric` is for its transcript's turns."""
        return rubric.filled(FAILED) if self.failed else rubric.resolve(rubric.encode(self.answers))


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
    plain = Counter(map(plain_spaces, ids))
    spellings = {name: key for key in ids if " " in (name := plain_spaces(key)) and plain[name] == 1}
    sheets: dict[tuple[str, str], Sheet] = {}
    lacking: list[AnswerRecord] = []
    dictionary, by_text = dictionary_among(sources), TextMatcher(study, notes)
    rubrics: dict[int, Rubric] = {}
    for source in sources:
        for record in read_answers(
            source,
            study.rubric,
            notes,
            rater=rater,
            needs_rater=needs_rater,
            by_judge=by_judge,
            dictionary=dictionary,
        ):
            if record.text_hash:
                by_text.identify(record)
            if record.transcript not in ids:
                record.transcript = spellings.get(plain_spaces(record.transcript), record.transcript)
            if record.transcript not in ids:
                if record.erased is False:
                    raise _no_transcript(record)
                lacking.append(record)
                continue
            if (pk := ids[record.transcript]) not in rubrics:
                rubrics[pk] = rubric_for(study.rubric, pk)
            if study.rubric.has_turns:
                fit_to_turns(record, rubrics[pk])
                if not record.answers and not record.failed:
                    continue
            blank = Sheet(ids[record.transcript], record.transcript, record.rater, {}, record.where, True)
            whose = record.rater if by_judge else record.rater.casefold()
            _merge(sheets.setdefault((record.transcript, whose), blank), record)
    dictionary.check_used()
    if not sheets and not lacking:
        raise InputError(" ".join(["No answers were found.", *notes]))
    if not sheets and (unexplained := [record for record in lacking if not record.erased]):
        raise _no_transcript(unexplained[0])
    _note_lacking(lacking, notes)
    _note_uncounted(rubrics, list(sheets.values()), notes)
    return list(sheets.values())


def _no_transcript(record: AnswerRecord) -> InputError:
    return InputError(
        f"{record.where}: the study has no transcript {record.transcript!r}. "
        "Import the transcripts first, or check the id."
    )


def _note_lacking(lacking: list[AnswerRecord], notes: list[str]) -> None:
    if erased := dict.fromkeys(record.transcript for record in lacking if record.erased):
        notes.append(
            f"Left out the answers on transcripts that were erased before the export: {listed(erased)}. "
            "They count in the study that they came from, so figures here may differ."
        )
    if unsure := dict.fromkeys(record.transcript for record in lacking if not record.erased):
        notes.append(
            f"Left out the answers on transcripts that the study lacks: {listed(unsure)}. They may have been "
            "erased before the export. If not, import them, and then these answers again."
        )


def honour_split(study: Study, sheets: list[Sheet], notes: list[str]) -> None:
    """Version 1's exports of transcripts do not give the split, so its answers are all that can."""
    if any(sheet.side for sheet in sheets):
        stated = StatedSplit()
        cluster_of = dict(study.transcripts.filter(unlisted=False).values_list("pk", "cluster__key"))
        for sheet in sheets:
            if sheet.transcript_id in cluster_of:
                stated.add(cluster_of[sheet.transcript_id], sheet.side)
        changes = stated.changes_to(study)
        notes += changes.notes()
        changes.store()


def _merge(sheet: Sheet, record: AnswerRecord) -> None:
    for cell, answer in record.answers.items():
        if sheet.answers.setdefault(cell, answer) != answer:
            raise InputError(
                f"{record.where}: {cell} is {answer!r} here, but {sheet.answers[cell]!r} for the same "
                f"transcript at {sheet.where}."
            )
    sheet.failed = sheet.failed and record.failed
    sheet.blind &= record.blind
    if record.review is not None:
        sheet.review = sheet.review or record.review
    sheet.side = max(sheet.side, record.side)


def _note_uncounted(rubrics: dict[int, Rubric], sheets: list[Sheet], notes: list[str]) -> None:
    uncounted: list[str] = []
    for sheet in sheets:
        rubric = rubrics[sheet.transcript_id]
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
    return {
        cell.key: key
        for cell in rubric.for_width(len(codes)).cells
        if (key := cell.answer_key(codes[cell.index]))
    }


def long_rows(rubric: Rubric, codes: Sequence[int]) -> Iterator[dict[str, Any]]:
    return (row for _, row in rows_by_cell(rubric, codes))


def turn_column(rubrics: Iterable[Rubric]) -> list[str]:
    """Only where there is a per-turn item, and after the columns that scripts may know by position."""
    return ["turn"] * any(rubric.has_turns for rubric in rubrics)


def rows_by_cell(rubric: Rubric, codes: Sequence[int]) -> Iterator[tuple[Cell, dict[str, Any]]]:
    for cell, code in zip(rubric.for_width(len(codes)).cells, codes, strict=True):
        if code != NO_TURN:
            yield cell, cell_row(rubric, cell, code)


def cell_row(rubric: Rubric, cell: Cell, code: int) -> dict[str, Any]:
    row = {
        "item": cell.item.key,
        "domain": cell.domain.key if cell.domain else "",
        "answer": cell.answer_key(code),
        "state": state_name(code),
        "rubric_version": rubric.hash,
    }
    return row | {"turn": cell.turn} if rubric.has_turns else row


def transcript_columns(study: Study) -> dict[int, dict[str, Any]]:
    return columns_by_transcript(study.transcripts.all())


def columns_by_transcript(transcripts: QuerySet[Transcript]) -> dict[int, dict[str, Any]]:
    fields = ("pk", "key", "erased_at", "cluster__key", "cluster__split", "cluster__unsealed_at")
    return {
        pk: {"transcript": key, "cluster": cluster, "erased": "yes" if erased_at else "no"}
        | side_of(split, unsealed_at).as_fields()
        for pk, key, erased_at, cluster, split, unsealed_at in transcripts.values_list(*fields)
    }
