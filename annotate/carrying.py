"""Takes a study's ratings and adjudications to a new version of its rubric, while raters go on saving.

A large panel's are copied beforehand and hidden. Under the lock those copies are revealed, apart from the
ones on transcripts that were worked on meanwhile, which are made again.
"""

from collections.abc import Collection
from typing import Any

from annotate.carrying_decisions import carried_decisions, store_decisions
from annotate.carrying_plan import CarryingPlan
from annotate.carrying_ratings import RatingCopies
from annotate.models import Adjudication, Rating
from annotate.rating_writers import HiddenRatings, RatingWriter, reveal
from annotate.rules import excluded_users
from studies.hidden import Hidden
from studies.models import Study
from studies.moments import one_moment
from studies.rubrics.models import RubricVersion

# More than this many transcripts cannot be named in one query.
_MOST_TOUCHED = 10_000


class HiddenCopies:
    def __init__(self, plan: CarryingPlan, hidden: Hidden) -> None:
        self.plan = plan
        with one_moment():
            plan.study.refresh_from_db(fields=["median_consensus"])
            self.rules, self.work = _rules_of(plan.study), _work_in(plan)
            self.copies = RatingCopies(plan, None)
            self.decisions = carried_decisions(plan, self.copies.carried, None)
        self.copies.write(HiddenRatings(hidden))

    def touched(self) -> set[int] | None:
        """The transcripts whose copies are out of date. None if all are."""
        found = {row[0] for row in self.work ^ _work_in(self.plan)}
        return found if len(found) <= _MOST_TOUCHED and self.rules == _rules_of(self.plan.study) else None

    def reveal(self, new: RubricVersion, apart_from: Collection[int]) -> None:
        ids = self.copies.ids
        current = (
            each for each in self.copies.copies if each.original.assignment__transcript not in apart_from
        )
        reveal({ids[each.original.id]: each.rating for each in current}, new.pk)
        self.copies.ask_for_top_ups(apart_from)
        store_decisions([each for each in self.decisions if each.transcript_id not in apart_from], new, ids)


def carry(plan: CarryingPlan, new: RubricVersion, prepared: HiddenCopies | None) -> None:
    """Call it with the study and its assignments locked."""
    touched = prepared.touched() if prepared else None
    if prepared and touched is not None:
        prepared.reveal(new, touched)
        if not touched:
            return
    copies = RatingCopies(plan, touched)
    decisions = carried_decisions(plan, copies.carried, touched)
    copies.write(RatingWriter(new.pk))
    copies.ask_for_top_ups()
    store_decisions(decisions, new, copies.ids)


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
