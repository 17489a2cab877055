"""The warning that comes before an admin's first conversation, and before any on a topic that they avoid."""

from collections.abc import Sequence

from annotate.topics import search_words, topic_titles, topics_of
from studies.accounts.access import StudyRequest
from studies.transcripts.blinding import blind_view
from studies.transcripts.models import Transcript

_SHOWN = "explorer_content_notice"


def note_shown(request: StudyRequest) -> None:
    if not request.session.get(_SHOWN):
        request.session[_SHOWN] = True


def content_notice(request: StudyRequest, transcripts: Sequence[Transcript]) -> dict[str, object]:
    topics = {topic for transcript in transcripts for topic in topics_of(transcript)}
    avoided = request.study.raters.filter(user=request.user).values_list("avoided_topics", flat=True).first()
    titles, is_avoided = topic_titles(request.study.rubric), not topics.isdisjoint(avoided or [])
    cannot_tell = not all(search_words(request.study, blind_view(each)).is_covered for each in transcripts)
    covers = is_avoided or (cannot_tell and bool(avoided)) or not request.session.get(_SHOWN)
    note_shown(request)
    return {
        "covers": covers,
        "avoided": is_avoided,
        "cannot_tell": cannot_tell,
        "topics": sorted(titles.get(key, key) for key in topics),
    }
