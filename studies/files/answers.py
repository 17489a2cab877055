"""Reading clinicians' ratings, and the verdicts of judges that were run elsewhere."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from studies.advice import Advice
from studies.errors import InputError
from studies.files import answer_tables
from studies.files.answer_sources import SUFFIXES, tables_in
from studies.files.answer_tables import AnswerRow
from studies.files.cells import plain_number, read_name
from studies.files.notes import add_note, listed, quoted
from studies.files.records import MISSING_VALUES, AnswerRecord
from studies.files.redcap_dictionary import Dictionary, dictionary_among
from studies.files.row_numbers import with_conversations
from studies.files.sources import OtherContent, Source
from studies.files.unpacking import read_each
from studies.files.vocabulary import Vocabulary
from studies.rubrics.rubric import Rubric
from studies.spaces import plain_spaces


def read_answers(
    source: Source,
    rubric: Rubric,
    notes: list[str],
    *,
    rater: str | None = None,
    needs_rater: bool = True,
    by_judge: bool = False,
    dictionary: Dictionary | None = None,
) -> list[AnswerRecord]:
    """A record for each rater and transcript. Empty only for a file that was skipped within a folder.

    Where no rater is needed, the answers are taken as one judge's, unless they are wanted `by_judge`.
    `dictionary` is REDCap's, from among all of an import's files.
    """
    vocabulary = Vocabulary(rubric, source.mapping.values)
    dictionary = dictionary or dictionary_among([source])
    rows = read_rows(source, vocabulary, dictionary, notes, judges=not needs_rater, has_rater=bool(rater))
    if needs_rater:
        rows = _with_raters(rows, plain_spaces(read_name(rater, "the name", "The rater given")), notes)
    elif not by_judge:
        rows = _of_one_judge(rows, notes)
    records = _latest_revisions(rows, source.name, notes)
    if empty := [record for record in records if not record.answers and not record.failed]:
        transcripts = listed(record.transcript for record in empty)
        add_note(notes, f"{source.name}: left out the rows with no answers, for {transcripts}.")
    # With no rows at all, it was a dictionary.
    if len(empty) == len(records) and not source.found and (records or not dictionary.fields):
        raise InputError(f"{source.name}: there are no answers in this file.")
    return [record for record in records if record.answers or record.failed]


def read_rows(
    source: Source,
    vocabulary: Vocabulary,
    dictionary: Dictionary,
    notes: list[str],
    *,
    judges: bool = False,
    has_rater: bool = False,
) -> Iterator[AnswerRow]:
    def read_file(file: Source) -> Iterator[AnswerRow]:
        is_empty = True
        for table in tables_in(file, vocabulary, dictionary, notes, needs_rater=not (judges or has_rater)):
            is_empty &= table is not None
            if table:
                rows = answer_tables.rows_in(table, vocabulary, notes, judges=judges)
                for row in with_conversations(rows, table, file):
                    is_empty = False
                    yield row
        if is_empty:
            raise OtherContent(f"{file.name}: there are no rows under the headings.")

    return read_each([source], SUFFIXES, read_file, notes)


def _with_raters(rows: Iterable[AnswerRow], given: str, notes: list[str]) -> Iterator[AnswerRow]:
    spellings: dict[str, str] = {}
    for row in rows:
        if given and row.rater not in ("", given):
            raise InputError(
                f"{row.where}: the file says that the rater is {quoted(row.rater)}, "
                f"but {quoted(given)} was given."
            )
        rater = row.rater or given
        if not rater and row.answers:
            raise InputError(
                Advice(
                    f"{row.where}: no rater is named.",
                    "Fill in a `rater` column.",
                    command="Fill in a `rater` column, or give --rater.",
                    preview="Fill in a `rater` column, or “Rater” under Options.",
                )
            )
        if row.rater == "NA":
            add_note(notes, "'NA' was read as a rater's initials. R also writes it for a missing name.")
        elif row.rater in MISSING_VALUES and row.answers:
            raise InputError(
                f"{row.where}: the rater is {quoted(rater)}, which programs write for a missing value, "
                "so several people may share it. Name the rater."
            )
        # Counting one person as two raters would change every figure of agreement.
        if (earlier := spellings.setdefault(_loosen_name(rater), rater)) != rater:
            raise InputError(
                f"{row.where}: the rater {quoted(rater)} is {quoted(earlier)} in an earlier row. "
                "Spell one person's name one way."
            )
        yield row if row.rater else replace(row, rater=rater)


@lru_cache(maxsize=1024)
def _loosen_name(name: str) -> str:
    return plain_number(" ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split()))


def _of_one_judge(rows: Iterable[AnswerRow], notes: list[str]) -> Iterator[AnswerRow]:
    judges: dict[str, str] = {}
    for row in rows:
        if row.rater and (earlier := judges.setdefault(row.transcript, row.rater)) != row.rater:
            raise InputError(
                f"{row.where}: {quoted(row.transcript)} has answers from both {quoted(earlier)} and "
                f"{quoted(row.rater)}. Import one judge's verdicts at a time."
            )
        yield replace(row, rater="")
    if len(names := sorted(set(judges.values()))) > 1:
        add_note(notes, f"The verdicts of {listed(names)} were all read as one judge's.")


def _latest_revisions(rows: Iterable[AnswerRow], name: str, notes: list[str]) -> list[AnswerRecord]:
    revisions: dict[tuple[str, str, str], dict[int, AnswerRecord]] = {}
    for row in rows:
        record = revisions.setdefault((row.transcript, row.text_hash, row.rater), {}).setdefault(
            row.revision, AnswerRecord(row.transcript, row.rater, {}, row.where, erased=row.erased)
        )
        record.text_hash, record.is_task_number = row.text_hash, row.is_task_number
        record.failed |= row.failed
        record.blind &= row.blind
        if row.review is not None:
            record.review = record.review or row.review
        record.side = max(record.side, row.side)
        for cell, answer in row.answers:
            if (earlier := record.answers.setdefault(cell, answer)) != answer:
                raise InputError(
                    f"{row.where}: {quoted(cell)} of {quoted(row.transcript)} has two answers, "
                    f"{quoted(earlier)} and {quoted(answer)}. This rating starts at {record.where}."
                )
    if earlier_count := sum(len(records) - 1 for records in revisions.values()):
        add_note(notes, f"{name}: left out revisions that a later one replaces ({earlier_count:,} in all).")
    return [records[max(records)] for records in revisions.values()]
