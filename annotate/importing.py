"""Ratings from files: all of an import, or none of it.

A large import's ratings are written beforehand and hidden. Under the lock they are revealed, apart from those of
a rater who has submitted on that transcript meanwhile, which are worked out again.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django.db import transaction
from django.db.models import F

from annotate.imported_raters import accounts_for
from annotate.imported_reviews import join_reviews
from annotate.imported_revisions import Change, Pair, in_batches, standings, work_out, write_revisions
from annotate.models import Assignment
from annotate.rating_writers import HiddenRatings, RatingWriter, is_worth_hiding, reveal
from annotate.rules import rules_of
from studies.accounts.models import User
from studies.bulk import insert_like
from studies.errors import InputError
from studies.files.notes import quoted
from studies.files.sources import Source
from studies.hidden import Hidden, prepared_and_locked
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.answer_files import Sheet, honour_split, read_sheets
from studies.transcripts.imports import require_not_undone
from studies.transcripts.models import Exposure

# By transcript and the files' name for the rater, who may have no id until the last transaction.
_Prepared = dict[tuple[int, str], Change]


def import_ratings(
    study: Study, sources: list[Source], *, rater: str | None = None, revise: bool = False
) -> ImportResult:
    result = ImportResult()
    store_ratings(study, read_sheets(study, sources, result.notes, rater=rater), revise, result)
    return result


def store_ratings(study: Study, sheets: list[Sheet], revise: bool, result: ImportResult) -> None:
    with storing_ratings(study, sheets, revise, result):
        pass


@contextmanager
def storing_ratings(
    study: Study, sheets: list[Sheet], revise: bool, result: ImportResult, dry_run: bool = False
) -> Iterator[None]:
    """The block ends the import's last transaction. A dry run writes no answers, and the block must roll it back."""
    if failed := next((sheet for sheet in sheets if sheet.failed), None):
        raise InputError(f"{failed.where}: only a judge's verdict can have the state 'failed'.")
    prepare = partial(_prepare, study, sheets, revise, dry_run) if is_worth_hiding(len(sheets)) else None
    with prepared_and_locked(study, prepare) as prepared:
        read_for = study.rated_version_id
        study.refresh_rubric()
        if study.rated_version_id != read_for:
            raise InputError("The rubric's questions were changed while the file was read. Import it again.")
        require_not_undone(study, (sheet.transcript_id for sheet in sheets))
        accounts = accounts_for(study, sheets, result.notes)
        earlier = set(study.assignments.filter(round=None).values_list("pk", flat=True))
        changes = _changes(study, sheets, accounts, lock=True)
        late = []
        for pair, change in changes.items():
            made = prepared and prepared.get(change.key)
            if made and (made.sheets, made.standing) == (change.sheets, change.standing):
                changes[pair] = made
            else:
                late.append(change)
        work_out(study, late, revise)
        _store(study, changes, result, dry_run)
        rated = {(sheet.transcript_id, accounts[sheet.rater].pk): sheet.review for sheet in sheets}
        join_reviews(study, rated, earlier, result.notes)
        _join_rounds(study, sheets, result)
        honour_split(study, sheets, result.notes)
        if (result.added or result.revised) and rules_of(study).closed_at:
            raise InputError("Rating is closed in this study. Reopen it before importing ratings.")
        yield


def _prepare(study: Study, sheets: list[Sheet], revise: bool, dry_run: bool, hidden: Hidden) -> _Prepared:
    with locked(study):
        accounts = accounts_for(study, sheets, [])
        transaction.set_rollback(True)
    changes = list(_changes(study, sheets, accounts).values())
    work_out(study, changes, revise)
    if not dry_run:
        write_revisions(
            HiddenRatings(hidden), [each for change in changes for each in change.ratings(0, False)]
        )
    return {change.key: change for change in changes}


def _changes(
    study: Study, sheets: list[Sheet], accounts: dict[str, User], *, lock: bool = False
) -> dict[Pair, Change]:
    by_pair = defaultdict(list)
    for sheet in sheets:
        by_pair[sheet.transcript_id, accounts[sheet.rater].pk].append(sheet)
    found = standings(study, by_pair, lock=lock)
    return {pair: Change(own, found.get(pair)) for pair, own in by_pair.items()}


def _join_rounds(study: Study, sheets: list[Sheet], result: ImportResult) -> None:
    """A drawn round may be rated on paper, and a pilot must stay out of the figures however it was rated."""
    imported = {sheet.transcript_id for sheet in sheets}
    for drawn in study.rounds.filter(seed__isnull=False):
        drawn.adopt_loose_assignments()
        if drawn.pilot and (shared := imported.intersection(drawn.transcripts.values_list("pk", flat=True))):
            result.notes.append(
                f"Transcripts in the pilot {quoted(drawn.name)}, whose ratings no figure counts: {len(shared):,}."
            )


def store_sheet(study: Study, sheet: Sheet, rater: User, revise: bool, result: ImportResult) -> None:
    """Call it with the study locked."""
    changes = _changes(study, [sheet], {sheet.rater: rater}, lock=True)
    work_out(study, list(changes.values()), revise, rater.username)
    _store(study, changes, result)


def _store(study: Study, changes: dict[Pair, Change], result: ImportResult, dry_run: bool = False) -> None:
    for change in changes.values():
        result.include(change.counts)
    changes = {pair: change for pair, change in changes.items() if change.revisions}
    done = Assignment.State.DONE
    new = [pair for pair, change in changes.items() if not change.standing]
    insert_like(Assignment(study=study, state=done), ["transcript_id", "rater_id"], new)
    if dry_run:
        return
    for ids in in_batches([each.standing.assignment_id for each in changes.values() if each.standing]):
        # Their open pages are out of date.
        Assignment.objects.filter(pk__in=ids).update(state=done, edits=F("edits") + 1, last_tab="")
    assigned: dict[Pair, int] = {}
    exposed: set[Pair] = set()
    for ids in in_batches({transcript for transcript, _ in changes}):
        rows = Assignment.objects.filter(transcript__in=ids).values_list("transcript", "rater", "pk")
        assigned |= {(transcript, rater): pk for transcript, rater, pk in rows}
        exposed.update(Exposure.objects.filter(transcript__in=ids).values_list("transcript", "user"))
    ratings = [
        each for pair, change in changes.items() for each in change.ratings(assigned[pair], pair in exposed)
    ]
    reveal({revision.id: rating for revision, rating in ratings if revision.id}, study.rated_version_id)
    write_revisions(RatingWriter(study.rated_version_id), [each for each in ratings if not each[0].id])
