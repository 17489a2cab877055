"""Copies ratings to a new version of the rubric, as planned. The answers never leave the database."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from django.db import connection
from django.db.models import Max, Q

from annotate.carrying_plan import CarryingPlan, Outcome, Stored
from annotate.models import Answer, Assignment, Rating
from annotate.rating_writers import NewRating, RatingWriter
from studies.bulk import batches_of
from studies.transcripts.models import Purpose

_AT_ONCE = 900
_PAIRS_AT_ONCE = 20_000
State = Assignment.State


class Carried(NamedTuple):
    """An assignment's last revision."""

    # The original's.
    rating_id: int
    # In the new version: its copy's and, if one is awaited, its top-up's.
    revisions: list[int]


class Copy(NamedTuple):
    original: Stored
    outcome: Outcome
    rating: NewRating


class RatingCopies:
    """Of the ratings on these transcripts, or on all. Making it only reads."""

    def __init__(self, plan: CarryingPlan, among: Collection[int] | None) -> None:
        self.plan = plan
        self.assignments = plan.study.assignments.filter(Q() if among is None else Q(transcript__in=among))
        self.copies = list(self._copies(plan.outcomes(among)))
        last = {each.rating.assignment_id: each for each in self.copies if each.rating.revision}
        # By assignment: its transcript, and the state that it changes to.
        self.states: dict[int, tuple[int, str]] = {}
        waiting = self._find_top_ups(last)
        self.carried = {
            pk: Carried(each.original.id, [revision, revision + 1] if pk in waiting else [revision])
            for pk, each in last.items()
            if (revision := each.rating.revision)
        }
        # Each copy's id by its original's, once it is written.
        self.ids: dict[int, int] = {}

    def write(self, writer: RatingWriter) -> None:
        made = writer.add([each.rating for each in self.copies])
        self.ids = {each.original.id: pk for each, pk in zip(self.copies, made, strict=True)}
        kept = set().union(*(rubric.keys_of(self.plan.kept) for rubric in set(self.plan.rubrics.values())))
        cells = list(batches_of(sorted(kept), _AT_ONCE))

        def copy_answers(copies: Sequence[Copy]) -> None:
            ids = self.ids
            for some in cells:
                copy_answers_between(
                    "rating_id", [(ids[each.original.id], each.original.id) for each in copies], some
                )
            copy_answers_between(
                "id", [(ids[each.original.id], pk) for each in copies for pk in each.outcome.recovered]
            )

        writer.write(self.copies, copy_answers)

    def ask_for_top_ups(self, apart_from: Collection[int] = ()) -> None:
        moved = defaultdict(list)
        for pk, (transcript, state) in self.states.items():
            if transcript not in apart_from:
                moved[state].append(pk)
        for state, ids in moved.items():
            for batch in batches_of(ids, _AT_ONCE):
                Assignment.objects.filter(pk__in=batch).update(state=state)

    def _copies(self, outcomes: list[tuple[Stored, Outcome]]) -> Iterator[Copy]:
        ratings = Rating.objects.filter(assignment__in=self.assignments)
        highest = dict(ratings.values_list("assignment").annotate(last=Max("revision", default=0)))
        # Not in the plan, since a draft's may change and any note may be erased.
        remarks = ratings.filter(rubric_version=self.plan.old).values_list("pk", "note", "flagged", "seconds")
        rest = {row[0]: row[1:] for row in remarks}
        for rating, outcome in outcomes:
            pk, (note, flagged, seconds) = rating.assignment_id, rest[rating.id]
            if rating.revision:
                highest[pk] += 1
                source = Rating.Source.CARRIED_OVER.value
                made = NewRating(pk, highest[pk], note, flagged, 0, rating.blind, source, outcome.packed)
            else:
                made = NewRating(pk, None, note, flagged, seconds, True, Rating.Source.BROWSER.value, "")
            yield Copy(rating, outcome, made)

    def _find_top_ups(self, last: dict[int, Copy]) -> set[int]:
        """Returns the assignments that will await one."""
        is_drill = Q(transcript__purpose=Purpose.PRACTICE, is_reference=False)
        waiting = set(self.assignments.filter(state=State.TOP_UP).values_list("pk", flat=True))
        asked = self.assignments.filter(~is_drill, transcript__erased_at=None)
        for pk, transcript, state in asked.values_list("pk", "transcript", "state"):
            if pk in last:
                outcome = last[pk].outcome
                needed = outcome.has_new_gaps or (outcome.has_gaps and state == State.TOP_UP)
                (waiting.add if needed else waiting.discard)(pk)
                if (new := State.TOP_UP if needed else State.DONE) != state:
                    self.states[pk] = transcript, new
        return waiting


def copy_answers_between(column: str, pairs: Sequence[tuple[int, int]], cells: Sequence[str] = ()) -> None:
    """Each pair is a new rating, and the value in `column` of the answers that it gets."""
    table = Answer._meta.db_table
    among = f"WHERE given.cell IN ({', '.join(['%s'] * len(cells))})" if cells else ""
    with connection.cursor() as cursor:
        for batch in batches_of(pairs, _PAIRS_AT_ONCE):
            values = ", ".join(f"({copy:d}, {origin:d})" for copy, origin in batch)
            cursor.execute(
                f"INSERT INTO {table} (rating_id, cell, value, evidence) "
                f"SELECT pair.column1, given.cell, given.value, given.evidence FROM (VALUES {values}) AS pair "
                f"JOIN {table} AS given ON given.{column} = pair.column2 {among}",
                cells,
            )
