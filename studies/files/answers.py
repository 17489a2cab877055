"""Reading clinicians' ratings, and the verdicts of judges that were run elsewhere."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from studies.advice import Advice
from studies.errors import InputError
from studies.files import answer_tables, label_studio
from studies.files.answer_tables import AnswerRow
from studies.files.cells import read_name
from studies.files.column_mapping import other_headings
from studies.files.json_values import JSON_SUFFIXES, JsonObject, read_objects
from studies.files.notes import add_note, listed, quoted
from studies.files.records import AnswerRecord
from studies.files.sources import OtherContent, Source
from studies.files.tables import TABLE_SUFFIXES, Table, read_tables, table_of_objects
from studies.files.unpacking import read_each
from studies.files.vocabulary import Vocabulary
from studies.rubrics.rubric import Rubric

SUFFIXES = JSON_SUFFIXES | TABLE_SUFFIXES


def read_answers(
    source: Source,
    rubric: Rubric,
    notes: list[str],
    *,
    rater: str | None = None,
    needs_rater: bool = True,
    by_judge: bool = False,
) -> list[AnswerRecord]:
    """A record for each rater and transcript. Empty only for a file that was skipped within a folder.

    Where no rater is needed, the answers are taken as one judge's, unless they are wanted `by_judge`.
    """
    vocabulary = Vocabulary(rubric)

    def read_file(file: Source) -> Iterator[AnswerRow]:
        row = None
        for table in _tables_in(file, vocabulary, notes):
            for row in answer_tables.rows_in(table, vocabulary, notes, judges=not needs_rater):
                yield row
        if row is None:
            raise OtherContent(f"{file.name}: there are no rows under the headings.")

    rows = read_each([source], SUFFIXES, read_file, notes)
    if needs_rater:
        rows = _with_raters(rows, read_name(rater, "the name", "The rater given"))
    elif not by_judge:
        rows = _of_one_judge(rows, notes)
    records = _latest_revisions(rows, source.name, notes)
    if empty := [record for record in records if not record.answers and not record.failed]:
        transcripts = listed(record.transcript for record in empty)
        add_note(notes, f"{source.name}: left out the rows with no answers, for {transcripts}.")
    if len(empty) == len(records) and not source.found:
        raise InputError(f"{source.name}: there are no answers in this file.")
    return [record for record in records if record.answers or record.failed]


def _tables_in(source: Source, vocabulary: Vocabulary, notes: list[str]) -> Iterator[Table]:
    def is_header(cells: list[str]) -> bool:
        return answer_tables.is_header(cells, vocabulary)

    tables: Iterable[Table]
    if source.suffix in JSON_SUFFIXES:
        whole = table_of_objects(source.name, lambda: _json_rows(source, notes))
        tables = [whole] if is_header(whole.headings) else []
    else:
        tables = read_tables(source, is_header, notes)
    table = None
    for table in tables:
        yield table
    if table is None:
        raise OtherContent(
            other_headings(
                f"{source.name}: no row has the headings of answers: `transcript`, `item` and `answer`, or "
                f"`transcript` and a column for each of {listed(vocabulary.rubric.cell)}."
            )
        )


def _json_rows(source: Source, notes: list[str]) -> Iterator[tuple[str, JsonObject]]:
    for where, fields in read_objects(source, notes):
        if label_studio.is_task(fields):
            rows = label_studio.ratings_of(
                label_studio.with_mapping(fields, where, source.mapping), where, notes
            )
            yield from ((place, source.mapping.fields(row, place)) for place, row in rows)
        else:
            yield where, source.mapping.fields(fields, where)


def _with_raters(rows: Iterable[AnswerRow], given: str) -> Iterator[AnswerRow]:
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
        # Counting one person as two raters would change every figure of agreement.
        if (earlier := spellings.setdefault(_loosen_name(rater), rater)) != rater:
            raise InputError(
                f"{row.where}: the rater {quoted(rater)} is {quoted(earlier)} in an earlier row. "
                "Spell one person's name one way."
            )
        yield row if row.rater else replace(row, rater=rater)


@lru_cache(maxsize=1024)
def _loosen_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())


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
    revisions: dict[tuple[str, str], dict[int, AnswerRecord]] = {}
    for row in rows:
        record = revisions.setdefault((row.transcript, row.rater), {}).setdefault(
            row.revision, AnswerRecord(row.transcript, row.rater, {}, row.where, erased=row.erased)
        )
        record.failed |= row.failed
        record.blind &= row.blind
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
