"""Changing a study's names for the blind view, and what that means for work already done."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet, Sum

from annotate.changes import Citation
from annotate.highlights import View, moved
from annotate.holding_saves import hold_all_saves
from annotate.models import Answer, Assignment, Rating
from annotate.view_changes import Affected, ViewChange, assigned_in
from studies.bulk import batches_of, update_rows
from studies.errors import InputError
from studies.hidden import discard_hidden
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.blinding import (
    BLINDING_VERSION,
    MAX_EDITION,
    edition_and_version,
    trace,
    view_number,
)
from studies.transcripts.known_names import name_key
from studies.transcripts.models import NameList, Transcript
from studies.transcripts.names import Names, forget_names, names_of, read_names

RULES = {
    "added": "Hide where it is used as the chatbot’s name or its maker’s",
    "everywhere": "Hide wherever it appears",
    "exempt": "Never hide",
}
MAX_NAME = 100
MAX_NAMES = 200
_BATCH = 900


@dataclass(frozen=True)
class Reread:
    """A transcript that reads differently now from when some of its ratings were submitted."""

    transcript: Transcript
    ratings: int
    # Each turn that differs: its number, its text at the first of those ratings, and its text now.
    turns: list[tuple[int, str, str]]


def change_names(study: Study, wanted: Iterable[tuple[str, str | None]]) -> list[Reread] | None:
    """Gives each name one of `RULES`, or with None takes it off the list.

    Returns the rated transcripts that this makes read differently, or None if the list is as it was.
    """
    wanted = list(wanted)
    before = read_names(study.pk)
    change = ViewChange(before, after := _with(before, wanted))
    if after == before:
        return None
    list(change.affected(assigned_in(study)))
    with locked(study):
        if (before := read_names(study.pk)) != change.before:
            change = ViewChange(before, after := _with(before, wanted))
            if after == before:
                return None
        # A save that is under way ends first, and a later one finds the new names.
        hold_all_saves(study)
        rated = start_edition(study, change, list(change.affected(assigned_in(study))))
    return reread_in(study, change, rated)


def start_edition(study: Study, change: ViewChange, affected: list[Affected]) -> list[int]:
    """Call it with the study and its assignments locked, and then `reread_in` without the lock.

    Returns the transcripts that were rated here and that it makes read differently.
    """
    if change.before.edition >= MAX_EDITION:
        raise InputError(f"A study's names can be changed {MAX_EDITION} times, and these have been.")
    # Hidden copies of answers would keep their highlights where they were.
    discard_hidden([study])
    rated: set[int] = set()
    for batch in batches_of(affected, _BATCH):
        _move_highlights({each.transcript_id: each for each in batch})
        ids = [each.transcript_id for each in batch if each.reads_differently]
        ratings = rated_here(Rating.objects.filter(assignment__transcript__in=ids))
        rated.update(ratings.values_list("assignment__transcript", flat=True))
    NameList.objects.create(study=study, unseen=len(rated), **change.after._asdict())
    forget_names()
    return sorted(rated)


def reread_in(study: Study, change: ViewChange, rated: list[int]) -> list[Reread]:
    """Leaves out those that now read as they did when they were rated, which until here the edition counts."""
    changed = [each for batch in batches_of(rated, _BATCH) for each in read_differently(study, batch)]
    if len(changed) < len(rated):
        study.name_lists.filter(edition=change.after.edition, unseen__gt=0).update(unseen=len(changed))
    return sorted(changed, key=lambda each: each.transcript.shuffle)


def _move_highlights(affected: dict[int, Affected]) -> None:
    """Of drafts and of every revision."""
    cited = Answer.objects.filter(rating__assignment__transcript__in=affected).exclude(evidence=[])
    rows = []
    for transcript_id, pk, evidence in cited.values_list("rating__assignment__transcript", "pk", "evidence"):
        _, old, new = affected[transcript_id]
        if (now := [moved(citation, old, new) for citation in evidence]) != evidence:
            rows.append((pk, json.dumps(now)))
    update_rows(Answer, ["evidence"], rows)


def _with(names: Names, wanted: Iterable[tuple[str, str | None]]) -> Names:
    listed = {name_key(name): (name, rule) for rule in RULES for name in getattr(names, rule)}
    for typed, rule in wanted:
        name = " ".join(typed.split()).strip("*_.- ")
        if rule is None:
            if listed.pop(name_key(name), None) is None:
                raise InputError(f"{name!r} is not among the study's names.")
        elif not (name.isprintable() and any(map(str.isalpha, name)) and len(name) <= MAX_NAME):
            raise InputError(f"A name needs a letter, and can have up to {MAX_NAME} printable characters.")
        else:
            listed[name_key(name)] = (name, rule)
    if len(listed) > MAX_NAMES:
        raise InputError(f"A study can list {MAX_NAMES} names.")
    by_rule = (sorted(name for name, given in listed.values() if given == rule) for rule in RULES)
    return Names(names.edition, *map(tuple, by_rule))


def differences(transcript: Transcript, old: View, new: View) -> list[tuple[int, str, str]]:
    pairs = enumerate(zip(trace(transcript, *old), trace(transcript, *new), strict=True), 1)
    return [(number, then.text, now.text) for number, (then, now) in pairs if then.text != now.text]


def rated_here(ratings: QuerySet[Any]) -> QuerySet[Any]:
    """A rating from a file was not made on the blind view."""
    return ratings.filter(source=Rating.Source.BROWSER, revision__isnull=False)


def read_differently(study: Study, among: Sequence[int] | None = None) -> list[Reread]:
    """Goes by each rater's last submission. A change that was undone since leaves nothing to list."""
    editions = list(study.name_lists.order_by("edition"))
    if not editions:
        return []
    ratings = rated_here(Rating.objects.filter(assignment__study=study)).order_by("submitted_at")
    if among is not None:
        ratings = ratings.filter(assignment__transcript__in=among)
    rows = ratings.values_list("assignment", "assignment__transcript", "submitted_at")
    last = {assignment: (at, transcript) for assignment, transcript, at in rows}
    now = (BLINDING_VERSION, Names.of(editions[-1]))
    views: dict[int, list[View]] = {}
    for at, transcript_id in sorted(last.values()):
        if (view := _view_at(at, editions)) != now:
            views.setdefault(transcript_id, []).append(view)
    found = []
    for transcript in _transcripts(study, list(views)):
        by_view = {view: differences(transcript, view, now) for view in set(views[transcript.pk])}
        if differing := [by_view[view] for view in views[transcript.pk] if by_view[view]]:
            found.append(Reread(transcript, len(differing), differing[0]))
    return sorted(found, key=lambda each: each.transcript.shuffle)


def _transcripts(study: Study, ids: list[int]) -> Iterator[Transcript]:
    for at in range(0, len(ids), 500):
        yield from study.transcripts.filter(pk__in=ids[at : at + 500]).select_related("configuration")


def _view_at(moment: datetime, editions: list[NameList]) -> View:
    if begun := [row for row in editions if row.at <= moment]:
        return BLINDING_VERSION, Names.of(begun[-1])
    return (1 if editions[0].edition == 0 else BLINDING_VERSION), Names()


def has_unseen_changes(study: Study) -> bool:
    return bool(study.name_lists.aggregate(total=Sum("unseen"))["total"])


def note_changes(study: Study, up_to_edition: int) -> None:
    study.name_lists.filter(edition__lte=up_to_edition).update(unseen=0)


def bring_up_to_date(citations: list[Citation], assignment: Assignment) -> None:
    """Moves highlights from the view that their page was showing to the current one."""
    names = names_of(assignment.study_id)
    current = view_number(names)
    stale = [each for each in citations if None not in (each.start, each.end) and each.view != current]
    if not stale:
        return
    editions = {row.edition: row for row in NameList.objects.filter(study=assignment.study_id)}
    # Only version 1's page does not say which view it shows.
    unsaid = 1 if 0 in editions and assignment.created_at < editions[0].at else current
    new = trace(assignment.transcript, BLINDING_VERSION, names)
    for view in {each.view or unsaid for each in stale} - {current}:
        edition, version = edition_and_version(view)
        if not 1 <= version <= BLINDING_VERSION or (edition and edition not in editions):
            raise InputError("The highlight was made on a view that this study never had.")
        old = trace(assignment.transcript, version, Names.of(editions[edition]) if edition else Names())
        for citation in (each for each in stale if (each.view or unsaid) == view):
            now = moved(citation.model_dump(), old, new)
            citation.start, citation.end = now.get("start"), now.get("end")
