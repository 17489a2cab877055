"""Until a round is drawn, clinicians share all the transcripts: first those begun, so that ratings overlap."""

from collections.abc import Sequence
from itertools import chain, islice, repeat

from django.db import IntegrityError, connection, transaction
from django.db.models.expressions import RawSQL

from annotate.allocation import HOLDING, reopen
from annotate.holding_saves import UNLESS_HELD
from annotate.models import DEFAULT_RATERS, Assignment, Rater, take_over_from_reviews
from annotate.topics import topics_of
from studies.models import Study
from studies.sql import rows_of

# How far to look for a transcript clear of a rater's avoided topics.
SEARCH_LIMIT = 500
_READ_AT_ONCE = 20

_ITS_STUDY = "SELECT study_id FROM transcripts_transcript WHERE id = %s AND study_id = %s"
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


def _candidates(held: str, free: str) -> str:
    """Those short of raters, then those with none, then the rest. A part is read only if those before fall short."""
    # Not by the index on `shuffle`, which would be read to its end when none is short.
    short = f"id IN (SELECT transcript_id FROM held WHERE raters < {DEFAULT_RATERS}) AND {free} ORDER BY shuffle + 0"
    # These two do follow that index. CASE makes SQLite pass over a held transcript without reading its row, and
    # keeps PostgreSQL from expecting so few to be free that it sorts them all.
    in_order = "study_id = %(study)s AND purpose = 'benchmark' AND CASE {} ELSE FALSE END ORDER BY shuffle"
    untouched = in_order.format(
        f"WHEN id IN (SELECT transcript_id FROM held) THEN FALSE WHEN {free} THEN TRUE"
    )
    parts = " UNION ALL ".join(
        f"SELECT id FROM (SELECT id FROM transcripts_transcript one WHERE {part} LIMIT %(each)s) part"
        for part in (short, untouched, in_order.format(f"WHEN {free} THEN TRUE"))
    )
    return f"""
        WITH held AS (
            SELECT transcript_id, COUNT(*) AS raters FROM annotate_assignment
            WHERE study_id = %(study)s AND {held} GROUP BY transcript_id
        )
        {parts} LIMIT %(most)s
    """


_CANDIDATES = _candidates(_HELD, _FREE.format(given="", drawn=""))
_CANDIDATES_WITH_REVIEWS = _candidates(
    f"{_HELD} AND {_OUTSIDE_REVIEWS}",
    _FREE.format(given=_GIVEN_DESPITE_REVIEWS, drawn=f"AND round_id NOT IN ({_REVIEWS})"),
)


def from_open_queue(study: Study, rater: Rater, *, has_reviews: bool) -> Assignment | None:
    """Gives the rater another transcript, if any is left."""
    each, most = (SEARCH_LIMIT, 3 * SEARCH_LIMIT) if rater.avoided_topics else (1, 1)
    values = {"study": study.pk, "user": rater.user_id, "each": each, "most": most}
    sql = _CANDIDATES_WITH_REVIEWS if has_reviews else _CANDIDATES
    while transcript_id := first_suitable([pk for (pk,) in rows_of(sql, values)], rater):
        sent = has_reviews and _sent_for_review(rater, transcript_id)
        if sent and _take_over(study, sent):
            return sent
        if not sent and (given := give(study, transcript_id, rater)):
            return given
    return None


def first_suitable(transcript_ids: Sequence[int], rater: Rater) -> int | None:
    if not rater.avoided_topics:
        return next(iter(transcript_ids), None)
    transcripts, left = (
        rater.study.transcripts.select_related("configuration", "vignette"),
        iter(transcript_ids),
    )
    # The first usually suits, so it is read alone.
    for count in chain([1], repeat(_READ_AT_ONCE)):
        if not (some := list(islice(left, count))):
            break
        found = transcripts.in_bulk(some)
        for pk in some:
            if pk in found and topics_of(found[pk]).isdisjoint(rater.avoided_topics):
                return pk
    return None


def give(study: Study, transcript_id: int, rater: Rater, position: float = 0) -> Assignment | None:
    """None if its import was undone since it was picked, which a wait for the lock leaves time for."""
    own = {"transcript_id": transcript_id, "rater_id": rater.user_id}
    # An undo moves transcripts to a hidden study, so the foreign key alone would not refuse them.
    if_still_in_it = RawSQL(_ITS_STUDY, [transcript_id, study.pk])
    if connection.features.has_select_for_update:
        locking = f"{_ITS_STUDY} AND {UNLESS_HELD} FOR KEY SHARE"
        if_still_in_it = RawSQL(locking, [transcript_id, study.pk, study.pk])
    try:
        # One statement, and no transaction, so that SQLite's lock is held for no more than the write.
        assignment = Assignment.objects.create(**own, study_id=if_still_in_it, position=position)
    except IntegrityError:
        # Two tabs may ask at once, and must get the same assignment.
        return study.assignments.filter(**own).first()
    assignment.study = study
    return assignment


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
