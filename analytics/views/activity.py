"""The audit log's entries for a page that shows transcripts, or what was said about them."""

from collections.abc import Iterable

from studies.accounts.access import StudyRequest
from studies.activity.models import Action, Entry
from studies.activity.recording import describe_request, leave_unlogged


def log_transcripts_shown(request: StudyRequest, what: str, transcript_ids: Iterable[int]) -> None:
    """An entry links one transcript, so each gets its own, and a search for it finds every reader."""
    describe_request(what=what)
    if shown := dict.fromkeys(transcript_ids):
        leave_unlogged()
        viewed = {"action": Action.VIEWED, "what": what, "study": request.study, "actor": request.user}
        Entry.objects.bulk_create(Entry(transcript_id=pk, **viewed) for pk in shown)
