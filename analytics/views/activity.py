"""The audit log's entries for a page that shows transcripts, or what was said about them."""

from collections.abc import Iterable

from studies.accounts.access import StudyRequest
from studies.activity.models import Action
from studies.activity.recording import describe_request, leave_unlogged, record


def log_transcripts_shown(request: StudyRequest, what: str, transcript_ids: Iterable[int]) -> None:
    """An entry links one transcript, so each gets its own, and a search for it finds every reader."""
    describe_request(what=what)
    for pk in dict.fromkeys(transcript_ids):
        leave_unlogged()
        record(Action.VIEWED, what, study=request.study, actor=request.user, transcript_id=pk)
