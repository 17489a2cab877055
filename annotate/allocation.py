"""Chooses who rates what within a round."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import combinations
from typing import NamedTuple

from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from annotate.effective_ratings import fully_rated
from annotate.models import Assignment, Round
from annotate.rules import excluded_users, working_raters
from annotate.topics import topics_of
from studies.bulk import insert_like
from studies.transcripts.models import Exposure, Transcript

State = Assignment.State
# The states in which a transcript has, or is going to get, this person's rating.
HOLDING = (State.OPEN, State.DONE, State.TOP_UP)


class _Place(NamedTuple):
    transcript_id: int
    rater_id: int
    position: float


def reopen(assignments: QuerySet[Assignment]) -> int:
    """With their drafts, and the full time before they count as abandoned."""
    return assignments.filter(state=State.WITHDRAWN).update(state=State.OPEN, created_at=timezone.now())


class Allocator:
    """Picks the rater with the least work, and among equals the one least often paired with the others.

    Work that was withdrawn from a rater goes back to them only if they are among the `returning`.
    """

    def __init__(self, drawn: Round, resting: Collection[int] = (), returning: Collection[int] = ()) -> None:
        study = drawn.study
        self.round = drawn
        working = working_raters(study)
        self.avoids = {
            rater.user_id: set(rater.avoided_topics)
            for rater in working
            if rater.user_id not in resting and rater.user_id != drawn.sent_by_id
        }
        working_ids = [rater.user_id for rater in working]
        drawn.assignments.filter(state=State.OPEN).exclude(rater__in=working_ids).update(
            state=State.WITHDRAWN
        )
        drawn.adopt_loose_assignments()

        self.holders: dict[int, list[int]] = defaultdict(list)
        self.barred = set(Exposure.objects.filter(transcript__rounds=drawn).values_list("transcript", "user"))
        excluded = set(excluded_users(study))
        existing = study.assignments.filter(transcript__rounds=drawn)
        self.withdrawn: dict[tuple[int, int], int] = {}
        # A random draw or a review may pick what a pilot rated, and those ratings fill none of its places.
        apart = existing.filter(round__pilot=True) if drawn.is_random or drawn.is_review else existing.none()
        if drawn.pilot:
            apart = existing.filter(round__is_review=True)
        elsewhere = set(apart.values_list("pk", flat=True))
        # Nor does a rating that will stay incomplete, such as one whose top-up was skipped.
        complete = fully_rated(study, among=drawn) if drawn.is_random else None
        for pk, transcript, rater, state in existing.values_list("pk", "transcript", "rater", "state"):
            if state == State.WITHDRAWN and rater in returning and pk not in elsewhere:
                self.withdrawn[transcript, rater] = pk
            else:
                self.barred.add((transcript, rater))
            incomplete = state == State.DONE and complete is not None and transcript not in complete
            if state in HOLDING and rater not in excluded and pk not in elsewhere and not incomplete:
                self.holders[transcript].append(rater)
        self.load = Counter(rater for raters in self.holders.values() for rater in raters)
        self.overlap = Counter(
            frozenset(pair) for raters in self.holders.values() for pair in combinations(raters, 2)
        )
        self.draw = random.Random(f"{drawn.seed}:{len(self.barred)}")
        self.front: dict[int, float] = {}
        if drawn.is_review:
            self._mix_with_other_work()

    def _mix_with_other_work(self) -> None:
        study = self.round.study
        self.draw = random.Random(f"{study.seed}:review:{self.round.pk}:{len(self.barred)}")
        # Over all reviews, since one may hold a single transcript.
        reviewed = study.assignments.filter(round__is_review=True, state__in=HOLDING)
        self.load = Counter(dict(reviewed.values_list("rater").annotate(Count("pk"))))
        # A rater has used up the early positions, and whatever was put there would all come next.
        waiting = study.assignments.filter(state=State.OPEN, position__gte=0)
        self.front = dict(waiting.values_list("rater").annotate(Min("position")))

    def fill(self, transcripts: QuerySet[Transcript]) -> int:
        wanted = self.round.raters_for
        if self.round.is_review:
            # A sample's own raters answer for these. More, chosen by a verdict, would tilt its figures.
            sampled = Transcript.objects.filter(rounds__in=self.round.study.rounds.in_use())
            transcripts = transcripts.exclude(pk__in=sampled)
        ids = transcripts.filter(erased_at=None).order_by("shuffle").values_list("pk", flat=True)
        short = [pk for pk in ids if len(self.holders[pk]) < wanted(pk)]
        # Those that the fewest can take go first, so that the rest can even the load out again.
        takers = {pk: self._takers(pk) for pk in short}
        made = []
        for pk in sorted(short, key=lambda pk: len(takers[pk])):
            while takers[pk] and len(self.holders[pk]) < wanted(pk):
                made.append(self._deal(pk, takers[pk]))
        returned = Assignment.objects.filter(
            pk__in=[self.withdrawn[place[:2]] for place in made if place[:2] in self.withdrawn]
        )
        if self.round.is_review:
            returned.update(round=self.round)
        reopen(returned)
        made = [place for place in made if place[:2] not in self.withdrawn]
        # Ids in random order, so that they say nothing of a transcript's model.
        made.sort(key=lambda place: place.position)
        insert_like(Assignment(study_id=self.round.study_id, round=self.round), _Place._fields, made)
        return sum(wanted(pk) - len(self.holders[pk]) for pk in short)

    def replace(self, assignment: Assignment) -> None:
        takers = self._takers(assignment.transcript_id)
        unfinished = Assignment.objects.filter(pk=assignment.pk, state=State.OPEN)
        if (
            takers
            and assignment.rater_id in self.holders[assignment.transcript_id]
            and unfinished.update(state=State.WITHDRAWN)
        ):
            self.holders[assignment.transcript_id].remove(assignment.rater_id)
            place = self._deal(assignment.transcript_id, takers)
            Assignment(
                pk=self.withdrawn.get(place[:2]),
                study_id=self.round.study_id,
                round=self.round,
                **place._asdict(),
            ).save()

    def _takers(self, transcript_id: int) -> list[int]:
        free = [rater for rater in self.avoids if (transcript_id, rater) not in self.barred]
        if not any(self.avoids[rater] for rater in free):
            return free
        topics = topics_of(
            self.round.study.transcripts.select_related("configuration", "vignette").get(pk=transcript_id)
        )
        return [rater for rater in free if self.avoids[rater].isdisjoint(topics)]

    def _deal(self, transcript_id: int, takers: list[int]) -> _Place:
        others = self.holders[transcript_id]
        self.draw.shuffle(takers)
        least = min(map(self.load.__getitem__, takers))
        rater = min(
            [pk for pk in takers if self.load[pk] == least],
            key=lambda pk: sum(self.overlap[frozenset((pk, other))] for other in others),
        )
        takers.remove(rater)
        self.load[rater] += 1
        self.overlap.update(frozenset((rater, other)) for other in others)
        self.barred.add((transcript_id, rater))
        others.append(rater)
        return _Place(transcript_id, rater, self.draw.uniform(self.front.get(rater, 0), 1))
