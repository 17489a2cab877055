"""A rubric for the turns of stored transcripts. Without per-turn items, nothing here reads the database."""

from collections.abc import Iterable
from itertools import islice

from studies.errors import InputError
from studies.rubrics.rubric import Rubric
from studies.transcripts.blinding import visible_roles
from studies.transcripts.imports import UNDONE
from studies.transcripts.models import Transcript

# In an erased transcript's metadata, since its answers still belong to its turns.
ROLES_KEPT = "turn_roles"
_AT_ONCE = 500


def roles_of(transcript: Transcript) -> list[str]:
    """Who speaks at turn 1, turn 2 and so on, as raters and judges see them numbered."""
    return transcript.metadata.get(ROLES_KEPT, []) if transcript.erased_at else visible_roles(transcript)


def rubrics_for(rubric: Rubric, transcript_ids: Iterable[int]) -> dict[int, Rubric]:
    if not rubric.has_turns:
        return dict.fromkeys(transcript_ids, rubric)
    ids = iter(set(transcript_ids))
    found: dict[int, Rubric] = {}
    while batch := list(islice(ids, _AT_ONCE)):
        transcripts = Transcript.objects.filter(pk__in=batch).only("messages", "metadata", "erased_at")
        found |= {each.pk: rubric.for_turns(roles_of(each)) for each in transcripts}
        if len(transcripts) < len(batch):
            raise InputError(UNDONE)
    return found


def rubric_for(rubric: Rubric, transcript_id: int) -> Rubric:
    return rubrics_for(rubric, [transcript_id])[transcript_id]
