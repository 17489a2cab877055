"""Copies ratings to a new version of the rubric, as planned. The answers never leave the database."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Max, Q
from django.utils import timezone

from annotate.carrying_plan import CarryingPlan, Outcome, Stored
from annotate.models import Answer, Assignment, Rating
from studies.bulk import insert_like
from studies.models import Study
from studies.rubrics.models import RubricVersion
from studies.transcripts.models import Purpose

_AT_ONCE = 900
_PAIRS_AT_ONCE = 20_000
_COLUMNS = (
    "assignment_id",
    "revision",
    "packed",
    "note",
    "flagged",
    "seconds",
    "source",
    "blind",
    "submitted_at",
)


class Carried(NamedTuple):
    """An assignment's last revision in the new version."""

    rating_id: int
    # Its own and, if one is awaited, its top-up's.
    revisions: list[int]


def carry_ratings(plan: CarryingPlan, new: RubricVersion) -> dict[int, Carried]:
    """By assignment. Raters are asked for top-ups where they are needed."""
    outcomes = plan.outcomes()
    copies = _copy_ratings(plan, new, outcomes)
    kept = set().union(*(rubric.keys_of(plan.kept) for rubric in set(plan.rubrics.values())))
    for cells in _batches(sorted(kept), _AT_ONCE):
        _copy_answers("rating_id", [(copies[rating.id][0], rating.id) for rating, _ in outcomes], cells)
    _copy_answers("id", [(copies[rating.id][0], pk) for rating, each in outcomes for pk in each.recovered])
    last = {rating.assignment_id: (rating, outcome) for rating, outcome in outcomes if rating.revision}
    waiting = _ask_for_top_ups(plan.study, {pk: outcome for pk, (_, outcome) in last.items()})
    return {
        pk: Carried(copy, [revision, revision + 1] if pk in waiting else [revision])
        for pk, (rating, _) in last.items()
        for copy, revision in [copies[rating.id]]
    }


def _copy_ratings(
    plan: CarryingPlan, new: RubricVersion, outcomes: list[tuple[Stored, Outcome]]
) -> dict[int, tuple[int, int]]:
    """By the original's id, its copy's id and revision, which is 0 for a draft."""
    ratings = Rating.objects.filter(assignment__study=plan.study)
    highest = dict(ratings.values_list("assignment").annotate(last=Max("revision", default=0)))
    # Read now and not in the plan, since a draft's may change and any note may be erased.
    remarks = ratings.filter(rubric_version=plan.old).values_list("pk", "note", "flagged", "seconds")
    rest = {row[0]: row[1:] for row in remarks}
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    rows: list[tuple[Any, ...]] = []
    for rating, outcome in outcomes:
        assignment, (note, flagged, seconds) = rating.assignment_id, rest[rating.id]
        if rating.revision:
            highest[assignment] += 1
            made = (0, Rating.Source.CARRIED_OVER.value, rating.blind, now)
            rows.append((assignment, highest[assignment], outcome.packed, note, flagged, *made))
        else:
            rows.append(
                (assignment, None, "", note, flagged, seconds, Rating.Source.BROWSER.value, True, None)
            )
    insert_like(Rating(rubric_version=new), _COLUMNS, rows)
    inserted = Rating.objects.filter(rubric_version=new).values_list("assignment", "revision", "pk")
    ids = {row[:2]: row[2] for row in inserted}
    return {rating.id: (ids[row[:2]], row[1] or 0) for (rating, _), row in zip(outcomes, rows, strict=True)}


def _copy_answers(column: str, pairs: list[tuple[int, int]], cells: Sequence[str] = ()) -> None:
    """Each pair is a new rating, and the value in `column` of the answers that it gets."""
    table = Answer._meta.db_table
    among = f"WHERE given.cell IN ({', '.join(['%s'] * len(cells))})" if cells else ""
    with connection.cursor() as cursor:
        for batch in _batches(pairs, _PAIRS_AT_ONCE):
            values = ", ".join(f"({copy:d}, {origin:d})" for copy, origin in batch)
            cursor.execute(
                f"INSERT INTO {table} (rating_id, cell, value, evidence) "
                f"SELECT pair.column1, given.cell, given.value, given.evidence FROM (VALUES {values}) AS pair "
                f"JOIN {table} AS given ON given.{column} = pair.column2 {among}",
                cells,
            )


def _ask_for_top_ups(study: Study, last: dict[int, Outcome]) -> set[int]:
    """Returns the assignments that now await one."""
    is_drill = Q(transcript__purpose=Purpose.PRACTICE, is_reference=False)
    asked = study.assignments.filter(~is_drill, transcript__erased_at=None)
    moved: dict[str, list[int]] = {Assignment.State.TOP_UP: [], Assignment.State.DONE: []}
    for pk, state in asked.values_list("pk", "state"):
        if outcome := last.get(pk):
            needed = outcome.has_new_gaps or (outcome.has_gaps and state == Assignment.State.TOP_UP)
            if (new := Assignment.State.TOP_UP if needed else Assignment.State.DONE) != state:
                moved[new].append(pk)
    for state, ids in moved.items():
        for batch in _batches(ids, _AT_ONCE):
            Assignment.objects.filter(pk__in=batch).update(state=state)
    return set(study.assignments.filter(state=Assignment.State.TOP_UP).values_list("pk", flat=True))


def _batches(values: list[Any], size: int) -> Iterator[list[Any]]:
    return (values[start : start + size] for start in range(0, len(values), size))
