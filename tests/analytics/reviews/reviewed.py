"""A study whose judge found critical failures, and clinicians to check them."""

from analytics.explorer.selection import Selection
from analytics.reviews.results import result_of
from analytics.reviews.sending import ReviewOptions, send
from annotate import drafts
from annotate.changes import parse_changes
from tests.support.studies import add_transcripts, add_verdicts, answers, member

CRITICAL = Selection(critical="yes")
FAILS = answers(asks="no")


def judged(study, count=8, failing=4, raters=("ann", "bob")):
    """The first `failing` of t0, t1 and so on have a critical failure."""
    add_transcripts(study, count)
    for name in raters:
        member(study, name, "clinician")
    return add_verdicts(
        study, "outside", {f"t{n}": FAILS if n < failing else answers() for n in range(count)}
    )


def send_critical(study, raters_each=2, sender=None):
    return send(study, CRITICAL, ReviewOptions(raters_each=raters_each, sender=sender))


def rate(study, given=FAILS, **which):
    """Submits the open assignments, as the rating page does."""
    for pk, edits in study.assignments.filter(state="open", **which).values_list("pk", "edits"):
        changes = {"base": edits, "rubric": study.rubric_version_id, "submit": True}
        changes["answers"] = {cell: {"value": value} for cell, value in given.items()}
        assert drafts.save(study, study.assignments.filter(pk=pk), parse_changes(changes)).submitted


def outcomes(review, reader=None):
    review.refresh_from_db()
    return {row.transcript: row.outcome for row in result_of(review.round.study, review, reader).rows}


def keys(transcripts):
    return sorted(transcripts.values_list("key", flat=True))
