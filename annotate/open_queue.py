"""Until a round is drawn, clinicians share all the transcripts: first those begun, so that ratings overlap."""

from collections.abc import Sequence

from django.db import IntegrityError, transaction

from annotate.allocation import HOLDING, reopen
from annotate.models import DEFAULT_RATERS, Assignment, Rater, take_over_from_reviews
from annotate.topics import topics_of
from studies.models import Study
from studies.sql import rows_of
from studies.transcripts.models import Transcript

# How far to look for a transcript clear of a rater's avoided topics.
SEARCH_LIMIT = 500
_READ_AT_ONCE = 20

_REVIEWS = "SELECT id FROM annotate_round WHERE study_id = %(study)s AND is_review"
# An assignment that gives its transcript one of its raters.
_HELD = f"""
    state IN ({", ".join(f"'{state}'" for state in HOLDING)})
    AND rater_id NOT IN (SELECT user_id FROM annotate_rater WHERE study_id = %(study)s AND exclusion_reason <> '')
"""
# As `outside_samples`, less what is erased and what this rater has seen answers to or been given. Each subquery
# gives a value, and is no EXISTS, so that PostgreSQL does not spend longer on planning joins than on the search.
_FREE = """
    purpose = 'benchmark' AND NOT unlisted AND erased_at IS NULL
    AND (SELECT id FROM annotate_assignment WHERE transcript_id = one.id AND rater_id = %(user)s {given}) IS NULL
    AND (SELECT id FROM transcripts_exposure WHERE transcript_id = one.id AND user_id = %(user)s) IS NULL
    AND (SELECT id FROM annotate_round_transcripts WHERE transcript_id = one.id {drawn} LIMIT 1) IS NULL
"""
# It picks as if there were no review, or the gate would lack whatever the judge found worst.
_OUTSIDE_REVIEWS = f"(round_id IS NULL OR round_id NOT IN ({_REVIEWS}))"
_GIVEN_DESPITE_REVIEWS = f"""
    AND ({_OUTSIDE_REVIEWS} OR state = 'skipped' OR EXISTS (
        SELECT 1 FROM annotate_rating WHERE assignment_id = annotate_assignment.id AND source = 'file'
    ))
"""


def _pools(held: str, free: str) -> list[str]:
    """Those short of raters, those with none, and the rest. None reads further into the study than it must."""
    short = f"""
        SELECT transcript_id FROM annotate_assignment WHERE study_id = %(study)s AND {held}
        GROUP BY transcript_id HAVING COUNT(*) < {DEFAULT_RATERS}
    """
    # Not by the index on `shuffle`, which would be read to its end when none is short.
    begun = f"WHERE id IN ({short}) AND {free} ORDER BY shuffle + 0"
    holder = (
        f"SELECT 1 FROM annotate_assignment WHERE study_id = %(study)s AND transcript_id = one.id AND {held}"
    )
    # These two do follow that index. CASE makes SQLite pass over a held transcript without reading its row, and
    # keeps PostgreSQL from expecting so few to be free that it sorts them all.
    in_order = (
        "WHERE study_id = %(study)s AND purpose = 'benchmark' AND CASE {} ELSE FALSE END ORDER BY shuffle"
    )
    untouched = in_order.format(f"WHEN EXISTS ({holder}) THEN FALSE WHEN {free} THEN TRUE")
    rest = in_order.format(f"WHEN {free} THEN TRUE")
    return [
        f"SELECT id FROM transcripts_transcript one {pool} LIMIT %(most)s"
        for pool in (begun, untouched, rest)
    ]


_POOLS = _pools(_HELD, _FREE.format(given="", drawn=""))
_POOLS_WITH_REVIEWS = _pools(
    f"{_HELD} AND {_OUTSIDE_REVIEWS}",
    _FREE.format(given=_GIVEN_DESPITE_REVIEWS, drawn=f"AND round_id NOT IN ({_REVIEWS})"),
)


def from_open_queue(study: Study, rater: Rater, *, has_reviews: bool) -> Assignment | None:
    """Gives the rater another transcript, if any is left."""
    values = {"study": study.pk, "user": rater.user_id, "most": SEARCH_LIMIT if rater.avoided_topics else 1}
    for pool in _POOLS_WITH_REVIEWS if has_reviews else _POOLS:
        while transcript_id := first_suitable([pk for (pk,) in rows_of(pool, values)], rater):
            sent = has_reviews and _sent_for_review(rater, transcript_id)
            if not sent:
                return give(study, transcript_id, rater)
            if _take_over(study, sent):
                return sent
    return None


def first_suitable(transcript_ids: Sequence[int], rater: Rater) -> int | None:
    if not rater.avoided_topics:
        return next(iter(transcript_ids), None)
    for start in range(0, len(transcript_ids), _READ_AT_ONCE):
        some = transcript_ids[start : start + _READ_AT_ONCE]
        found: dict[int, Transcript] = rater.study.transcripts.select_related(
            "configuration", "vignette"
        ).in_bulk(some)
        for pk in some:
            if pk in found and topics_of(found[pk]).isdisjoint(rater.avoided_topics):
                return pk
    return None


def give(study: Study, transcript_id: int, rater: Rater, position: float = 0) -> Assignment:
    own = {"study": study, "transcript_id": transcript_id, "rater_id": rater.user_id}
    try:
        # One statement, and no transaction, so that SQLite's lock is held for no more than the write.
        return Assignment.objects.create(**own, position=position)
    except IntegrityError:
        # Two tabs may ask at once, and must get the same assignment.
        return Assignment.objects.get(**own)


def _sent_for_review(rater: Rater, transcript_id: int) -> Assignment | None:
    return Assignment.objects.filter(
        transcript=transcript_id, rater=rater.user_id, round__is_review=True
    ).first()


@transaction.atomic
def _take_over(study: Study, sent: Assignment) -> bool:
    """Makes a review's assignment the open queue's own, and says whether it has yet to be rated."""
    own = study.assignments.filter(pk=sent.pk)
    take_over_from_reviews(own, None)
    reopen(own)
    return bool(own.filter(state=Assignment.State.OPEN).update(position=0))
