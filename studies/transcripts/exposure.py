"""Keeps track of who is no longer blind. Any page that shows a verdict or another's answer calls this."""

from collections.abc import Iterable

from studies.accounts.models import User
from studies.bulk import batches_of, insert_for_each
from studies.transcripts.models import Exposure, Transcript

_AT_ONCE = 900


def record_exposure(user: User, transcript_ids: Iterable[int]) -> None:
    """In a statement for each batch, so that no rater's save waits for all of an export's."""
    for ids in batches_of(sorted(set(transcript_ids)), _AT_ONCE):
        insert_for_each(Exposure(user=user), "transcript_id", Transcript.objects.filter(pk__in=ids))
