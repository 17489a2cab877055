"""Stores ratings that an import or a rubric edit makes: at once, or hidden until the change's last transaction."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from django.db import connection
from django.utils import timezone

from annotate.models import Assignment, Rating
from studies.accounts.models import User
from studies.bulk import insert_like, update_rows
from studies.hidden import Discarded, Hidden
from studies.models import Split
from studies.steps import Steps

T = TypeVar("T")

# Up to this many ratings take one short transaction.
FEW = 50


class NewRating(NamedTuple):
    assignment_id: int
    # None for a draft.
    revision: int | None
    note: str
    flagged: bool
    seconds: int
    blind: bool
    source: str
    packed: str


def is_worth_hiding(count: int) -> bool:
    """On a site with no account there is no rater to keep waiting."""
    return count > FEW and User.objects.exists()


class RatingWriter:
    """Writes in the caller's transaction."""

    def __init__(self, version_id: int) -> None:
        self.version_id = version_id

    def add(self, ratings: Sequence[NewRating]) -> list[int]:
        now = timezone.now()
        made = Rating.objects.bulk_create(
            Rating(
                rubric_version_id=self.version_id,
                submitted_at=now if each.revision else None,
                **each._asdict(),
            )
            for each in ratings
        )
        return [rating.pk for rating in made]

    def write(self, rows: Sequence[T], write: Callable[[Sequence[T]], object]) -> None:
        """For their answers, which are nearly all of the work."""
        write(rows)


class HiddenRatings(RatingWriter):
    """Writes in steps, to a made-up assignment in a hidden study. What is not revealed goes with that study."""

    def __init__(self, hidden: Hidden) -> None:
        self.hidden, study = hidden, hidden.study
        with hidden.step():
            cluster = study.clusters.create(split=Split.TUNING)
            transcript = study.transcripts.create(cluster=cluster, turns=0, shuffle=0, messages=[])
            self.assignment = study.assignments.create(
                transcript=transcript, rater=User.objects.earliest("pk"), state=Assignment.State.WITHDRAWN
            )

    def add(self, ratings: Sequence[NewRating]) -> list[int]:
        """Only once. Notes wait for `reveal`, so that there is none here for an erasure to miss."""
        blank = Rating(assignment=self.assignment, rubric_version_id=self.hidden.study.rubric_version_id)
        rows = [(number, each.source, each.packed) for number, each in enumerate(ratings, start=1)]
        self.write(rows, partial(insert_like, blank, ["revision", "source", "packed"]))
        ids = list(self.assignment.ratings.order_by("revision").values_list("pk", flat=True))
        if len(ids) != len(rows):
            raise Discarded
        return ids

    def write(self, rows: Sequence[T], write: Callable[[Sequence[T]], object]) -> None:
        Steps(self.hidden.step, fewest=1).write(rows, write)


def reveal(ratings: Mapping[int, NewRating], version_id: int) -> None:
    """Gives hidden ratings, by id, to their real assignments."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    columns = ["rubric_version_id", "submitted_at", *NewRating._fields[:6]]
    rows = [(pk, version_id, now if each.revision else None, *each[:6]) for pk, each in ratings.items()]
    update_rows(Rating, columns, rows)
