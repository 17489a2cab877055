"""Each kind of import, for the command and for uploads alike: read every file, then store all or nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from django.db import transaction

from annotate.importing import storing_ratings
from annotate.practice import store_references
from judges.importing import VerdictImport
from studies.advice import Advice
from studies.documents import StoredDocument
from studies.errors import InputError
from studies.files.column_mapping import ANSWER_COLUMNS, TRANSCRIPT_COLUMNS, ColumnMapping
from studies.files.notes import listed, quoted
from studies.files.records import TranscriptRecord
from studies.files.sides import Sides
from studies.files.sources import Source
from studies.files.text import with_encoding
from studies.files.transcripts import read_transcripts
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.spaces import plain_spaces
from studies.transcripts.answer_files import Sheet, honour_split, read_sheets
from studies.transcripts.import_plan import ImportPlan
from studies.transcripts.import_warnings import watched
from studies.transcripts.importing import check_planned, storing
from studies.transcripts.models import Purpose
from studies.transcripts.staging import staged


class ImportOptions(StoredDocument, extra="forbid"):
    kind: str
    model: str = ""
    practice: bool = False
    unlisted: bool = False
    rater: str = ""
    judge: str = ""
    revise: bool = False
    columns: dict[str, str] = {}
    speakers: dict[str, str] = {}
    values: dict[str, str] = {}
    encoding: str = ""

    def __init__(self, kind: str, **options: Any) -> None:
        options["kind"] = kind
        super().__init__(**options)


class ImportObserver:
    """Hears how an import is going, and may stop it by raising."""

    def read(self, record: TranscriptRecord | Sheet) -> None:
        """A transcript, or one rater's answers on one, has been read."""

    def storing(self) -> None:
        """Everything has been read."""

    def numbered(self, number: int | None) -> None:
        """An import of transcripts has a number, if it adds any."""

    def stored(self, result: ImportResult) -> None:
        """Called last, inside the import's transaction. A dry run never gets here."""


def column_targets(study: Study, kind: str) -> list[str]:
    if kind == "transcripts":
        return list(TRANSCRIPT_COLUMNS)
    rubric = study.rubric.flat
    unused = "judge" if kind == "ratings" else "rater"
    return list(
        dict.fromkeys(
            [*(c for c in ANSWER_COLUMNS if c != unused), *rubric.cell, *rubric.items, *rubric.multiple]
        )
    )


def run_import(
    study: Study,
    sources: list[Source],
    options: ImportOptions,
    *,
    dry_run: bool = False,
    observer: ImportObserver | None = None,
) -> ImportResult:
    result, observer = ImportResult(), observer or ImportObserver()
    mapping = ColumnMapping(options.columns, options.speakers, options.values)
    mapping.check(column_targets(study, options.kind))
    sources = [replace(source, mapping=mapping) for source in with_encoding(sources, options.encoding)]
    if options.kind != "transcripts":
        store = _read_answers(study, sources, options, result, observer)
        rubric = study.rubric.flat
        mapping.check_all_met(
            result.notes, [*{**rubric.items, **rubric.multiple, **rubric.scales, **rubric.cell}]
        )
        observer.storing()
        with store(dry_run):
            if dry_run:
                transaction.set_rollback(True)
            else:
                observer.stored(result)
        return result
    purpose = Purpose.PRACTICE if options.practice else Purpose.BENCHMARK
    sides = Sides()
    records = read_transcripts(sources, result.notes, model=options.model, sides=sides)
    records = watched(study, records, result.warnings, is_ranked=not options.practice)
    with staged(study, _observed(records, observer), result.notes, unlisted=options.unlisted) as batches:
        mapping.check_all_met(result.notes)
        plan = ImportPlan(study, batches, purpose, sides)
        if dry_run:
            check_planned(plan, result)
        else:
            observer.storing()
            with storing(plan, result) as added:
                observer.numbered(added.first_id)
                observer.stored(result)
    return result


def _observed(records: Iterator[TranscriptRecord], observer: ImportObserver) -> Iterator[TranscriptRecord]:
    for record in records:
        observer.read(record)
        yield record


def _read_answers(
    study: Study,
    sources: list[Source],
    options: ImportOptions,
    result: ImportResult,
    observer: ImportObserver,
) -> Callable[[bool], AbstractContextManager[None]]:
    """Returns what stores them, given whether it is a dry run. Its block ends the last transaction."""
    kind = options.kind
    sheets = read_sheets(
        study,
        sources,
        result.notes,
        rater=options.rater,
        needs_rater=kind == "ratings",
        by_judge=kind == "verdicts",
    )
    by_judge = (
        _by_judge(sheets, plain_spaces(options.judge).strip(), result.notes) if kind == "verdicts" else {}
    )
    for sheet in [sheet for own in by_judge.values() for sheet in own] or sheets:
        observer.read(sheet)

    @contextmanager
    def storing_others(dry_run: bool) -> Iterator[None]:
        judges = [VerdictImport(study, own, name, options.revise) for name, own in by_judge.items()]
        with locked(study):
            if kind == "verdicts":
                honour_split(study, sheets, result.notes)
                for each in judges:
                    each.store(result)
            else:
                store_references(study, sheets, options.revise, result)
            yield

    return (
        partial(storing_ratings, study, sheets, options.revise, result)
        if kind == "ratings"
        else storing_others
    )


def _by_judge(sheets: list[Sheet], name: str, notes: list[str]) -> dict[str, list[Sheet]]:
    by_judge: dict[str, list[Sheet]] = defaultdict(list)
    for sheet in sheets:
        by_judge[sheet.rater].append(sheet)
    if unnamed := by_judge.get(""):
        problem = f"{unnamed[0].where}: no judge is named."
        if len(by_judge) > 1:
            raise InputError(f"{problem} Fill in the `judge` column.")
        if not name:
            raise InputError(
                Advice(
                    problem,
                    "Add a `judge` column, or fill in “Judge’s name”.",
                    command="Add a `judge` column, or give --judge.",
                )
            )
    elif not name or not sheets:
        return by_judge
    if len(by_judge) == 1:
        return {name: sheets}
    if name not in by_judge:
        raise InputError(
            f"The verdicts are from several judges, {listed(by_judge)}, and none is {quoted(name)}. "
            "Name one of them, or name none to import them all."
        )
    notes.append(f"Left out the verdicts of {listed(other for other in by_judge if other != name)}.")
    return {name: by_judge[name]}
