"""Stores transcripts: all of an import, or none of it.

Files are read, staged and compared with the study before any lock is taken. A large import is then written under
a hidden study in short transactions, and one more commits it. What a crash leaves before that is never seen. After it
the rows move to the real study, and whoever next needs them completes a move that was cut short.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from django.db import IntegrityError, connection

from studies.committed_imports import finish_import
from studies.files.notes import add_note
from studies.files.records import TranscriptRecord
from studies.files.sides import Sides
from studies.files.sources import Source
from studies.files.transcripts import read_transcripts
from studies.hidden import TRIES, Discarded, discarding, stand_in_for
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.import_plan import ImportPlan
from studies.transcripts.import_rows import ImportRows
from studies.transcripts.import_split import ImportSplit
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
    """The block ends the transaction that commits the import. If it raises, nothing is imported.

    It sees the import's configurations in the study, and perhaps none of its other rows.
    """
    for _ in range(TRIES):
        if plan.added <= FEW or connection.in_atomic_block:
            break
        with discarding(stand_in_for(plan.study)) as hidden, ExitStack() as committing:
            rows = ImportRows(plan, hidden)
            split = ImportSplit(rows)
            try:
                rows.write()
                if plan.purpose == Purpose.BENCHMARK:
                    split.prepare()
                committing.enter_context(rows.committing())
            except (Discarded, IntegrityError):
                plan = plan.made_again()
                continue
            _finish(rows, split, result)
            yield rows
        finish_import(plan.study)
        return
    with locked(plan.study):
        rows = ImportRows(plan if plan.is_current() else plan.made_again())
        rows.write()
        _finish(rows, ImportSplit(rows), result)
        yield rows


def _finish(rows: ImportRows, split: ImportSplit, result: ImportResult) -> None:
    _report(rows.plan, result)
    rows.update_existing()
    if rows.plan.purpose == Purpose.BENCHMARK:
        result.notes += split.store()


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
