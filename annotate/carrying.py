"""Takes a study's ratings and adjudications to a new version of its rubric, while raters go on saving.

A large panel's are copied beforehand and hidden. Under the lock those copies are revealed, apart from the
ones on transcripts that were worked on meanwhile, which are made again.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from annotate.carrying_decisions import carried_decisions, store_decisions
from annotate.carrying_plan import CarryingPlan
from annotate.carrying_ratings import RatingCopies
from annotate.holding_saves import hold_new_assignments, hold_saves
from annotate.models import Adjudication, Rating
from annotate.rating_writers import HiddenRatings, RatingWriter, reveal
from annotate.rules import excluded_users
from studies.hidden import Hidden
from studies.models import Study
from studies.moments import one_moment
from studies.rubrics.models import RubricVersion

# More than this many transcripts cannot be named in one query.
_MOST_TOUCHED = 10_000
_LATELY = timedelta(minutes=10)


class HiddenCopies:
    def __init__(self, plan: CarryingPlan, hidden: Hidden) -> None:
        self.plan = plan
        with one_moment():
            plan.study.refresh_from_db(fields=["median_consensus"])
            self.rules, self.work = _rules_of(plan.study), _work_in(plan)
            self.copies = RatingCopies(plan, None)
            self.decisions = carried_decisions(plan, self.copies.carried, None)
        self.copies.write(HiddenRatings(hidden))

    def carry(self, new: RubricVersion) -> None:
        """Call it with the study locked. It holds saves, and those of raters at work last of all."""
        study = self.plan.study
        hold_new_assignments(study)
        being_rated = _being_rated(study)
        hold_saves(study.assignments.exclude(transcript__in=being_rated))
        again = self._out_of_date(being_rated)
        if again is not None:
            self._reveal(new, again)
        if being_rated:
            # Or the foreign keys of all that was revealed would be checked at the commit, with those saves held.
            connection.check_constraints()
            hold_saves(study.assignments.filter(transcript__in=being_rated))
        if again != set():
            carry(self.plan, new, again)

    def _out_of_date(self, being_rated: set[int]) -> set[int] | None:
        """The transcripts whose copies are, or may become so. None if all are."""
        found = being_rated | {row[0] for row in self.work ^ _work_in(self.plan)}
        return found if len(found) <= _MOST_TOUCHED and self.rules == _rules_of(self.plan.study) else None

    def _reveal(self, new: RubricVersion, apart_from: Collection[int]) -> None:
        ids = self.copies.ids
        current = (
            each for each in self.copies.copies if each.original.assignment__transcript not in apart_from
        )
        reveal({ids[each.original.id]: each.rating for each in current}, new.pk)
        self.copies.ask_for_top_ups(apart_from)
        store_decisions([each for each in self.decisions if each.transcript_id not in apart_from], new, ids)


def carry(plan: CarryingPlan, new: RubricVersion, among: Collection[int] | None = None) -> None:
    """The work on these transcripts, or on all. Call it with the study locked and their saves held."""
    copies = RatingCopies(plan, among)
    decisions = carried_decisions(plan, copies.carried, among)
    copies.write(RatingWriter(new.pk))
    copies.ask_for_top_ups()
    store_decisions(decisions, new, copies.ids)


def _being_rated(study: Study) -> set[int]:
    """The transcripts whose saves are worth holding last. SQLite's one lock holds all alike."""
    if not connection.features.has_select_for_update:
        return set()
    lately = study.assignments.filter(touched_at__gt=timezone.now() - _LATELY)
    drafts = Rating.objects.filter(assignment__in=lately, revision=None)
    return set(drafts.values_list("assignment__transcript", flat=True))


def _rules_of(study: Study) -> list[object]:
    """What says which adjudications stand, on any transcript."""
    return [
        set(excluded_users(study)),
        list(study.rounds.filter(pilot=True).values_list("pk")),
        Study.objects.values_list("median_consensus").get(pk=study.pk),
    ]


def _work_in(plan: CarryingPlan) -> set[tuple[Any, ...]]:
    """All that can change of the work on each transcript, whose id comes first. `edits` rises with each save."""
    ratings = Rating.objects.filter(assignment__study=plan.study, rubric_version=plan.old)
    of_assignment = (
        f"assignment__{name}" for name in ("transcript", "edits", "state", "round", "is_reference")
    )
    decisions = Adjudication.objects.filter(transcript__study=plan.study, rubric_version=plan.old)
    return {
        *ratings.values_list(*of_assignment, "pk", "revision", "note"),
        *decisions.values_list("transcript", "pk", "reason"),
    }
