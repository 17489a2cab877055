"""Stores transcripts: all of an import, or none of it.

Files are read, staged and compared with the study before any lock is taken. A large import is then written under
a hidden study, in short transactions, and one last transaction moves it to the real one. So no reader sees part of
an import, and what a crash leaves is never seen.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from django.db import IntegrityError, connection

from studies.files.notes import add_note
from studies.files.records import TranscriptRecord
from studies.files.sides import Sides
from studies.files.sources import Source
from studies.files.transcripts import read_transcripts
from studies.hidden import TRIES, Discarded, discarding, stand_in_for
from studies.holdout import split_new_clusters
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.import_plan import ImportPlan
from studies.transcripts.import_rows import ImportRows
from studies.transcripts.import_warnings import watched
from studies.transcripts.models import Purpose
from studies.transcripts.staging import staged

# Up to this many take one short transaction.
FEW = 200


def import_transcripts(
    study: Study,
    sources: list[Source],
    *,
    model: str | None = None,
    purpose: str = Purpose.BENCHMARK,
    unlisted: bool = False,
) -> ImportResult:
    result = ImportResult()
    with planned_import(study, sources, result, model=model, purpose=purpose, unlisted=unlisted) as plan:
        store_planned(plan, result)
    return result


@contextmanager
def planned_import(
    study: Study,
    sources: list[Source],
    result: ImportResult,
    *,
    model: str | None = None,
    purpose: str = Purpose.BENCHMARK,
    unlisted: bool = False,
) -> Iterator[ImportPlan]:
    """For a caller that has more to do in the import's transaction, with `storing`."""
    sides = Sides()
    records = read_transcripts(sources, result.notes, model=model, sides=sides)
    records = watched(study, records, result.warnings, is_ranked=purpose == Purpose.BENCHMARK)
    with staged(study, records, result.notes, unlisted=unlisted) as batches:
        yield ImportPlan(study, batches, purpose, sides)


def store_transcripts(
    study: Study, records: Iterable[TranscriptRecord], purpose: str = Purpose.BENCHMARK
) -> ImportResult:
    result = ImportResult()
    with staged(study, records, result.notes) as batches:
        store_planned(ImportPlan(study, batches, purpose, Sides()), result)
    return result


def store_planned(plan: ImportPlan, result: ImportResult) -> None:
    with storing(plan, result):
        pass


@contextmanager
def storing(plan: ImportPlan, result: ImportResult) -> Iterator[ImportRows]:
    """The block ends the transaction that makes the import visible. If it raises, nothing is imported."""
    for _ in range(TRIES):
        if plan.added <= FEW or connection.in_atomic_block:
            break
        with discarding(stand_in_for(plan.study)) as hidden, ExitStack() as last_step:
            rows = ImportRows(plan, hidden)
            try:
                rows.write()
                last_step.enter_context(rows.revealed())
            except (Discarded, IntegrityError):
                plan = plan.made_again()
                continue
            _finish(rows, result)
            yield rows
            return
    with locked(plan.study):
        rows = ImportRows(plan if plan.is_current() else plan.made_again())
        rows.write()
        _finish(rows, result)
        yield rows


def _finish(rows: ImportRows, result: ImportResult) -> None:
    plan, study = rows.plan, rows.plan.study
    _report(plan, result)
    rows.update_existing()
    if plan.purpose == Purpose.BENCHMARK:
        stated, of_unlisted = plan.stated, plan.stated_of_unlisted
        # An unlisted transcript can give a side to a cluster that it brings, as in an export, and moves no other.
        for key in rows.settle(of_unlisted.sides):
            stated.sides[key] |= of_unlisted.sides[key]
        changes = stated.changes_to(study, rows.created)
        result.notes += changes.notes()
        changes.store()
        split_new_clusters(study, [pk for key, pk in rows.created.items() if key not in stated.sides])


def check_planned(plan: ImportPlan, result: ImportResult) -> None:
    """What `store_planned` would report, without its lock."""
    _report(plan, result)
    if plan.purpose == Purpose.BENCHMARK:
        result.notes += plan.stated.changes_to(plan.study).notes()


def _report(plan: ImportPlan, result: ImportResult) -> None:
    result.added += plan.added
    result.unchanged += plan.unchanged
    for note in plan.notes:
        add_note(result.notes, note)
