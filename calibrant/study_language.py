"""Changing a study's language, topic words and crisis line, with all that follows from each."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator

from annotate.assigning import take_back
from annotate.topic_words import check_phrases, shipped_words, words_of
from annotate.topics import BUILT_IN_TOPICS, search_words, topic_titles
from simulation.conversations.pending import simulation_locked
from simulation.conversations.protocols import follow_language, protocol_of
from studies.archived import require_active
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.languages.codes import base_of, find_language, name_of
from studies.lifecycle import locked
from studies.models import MAX_CRISIS_LINE, Study
from studies.transcripts.blinding import view_with
from studies.transcripts.names import names_of

# How many transcripts `coverage` reads.
SAMPLE = 200


def set_language(study: Study, given: str) -> list[str]:
    """Returns what the change threw away: conversations half held in the earlier language."""
    with simulation_locked(study):
        require_active(pk=study.pk)
        study.refresh_from_db(fields=["topic_words"])
        study.language = find_language(given)
        study.save(update_fields=["language"])
        _pass_on_avoided(study)
        return follow_language(study)


def set_topic_words(study: Study, words: Mapping[str, list[str] | None]) -> None:
    """Replaces these topics' phrases in the study's language. None brings back the shipped ones."""
    titles = topic_titles(study.rubric)
    with locked(study):
        require_active(pk=study.pk)
        study.refresh_from_db(fields=["language", "topic_words"])
        code = base_of(study.language)
        edited = study.topic_words.pop(code, {})
        for topic, phrases in words.items():
            check_topic(study, topic)
            check_phrases(titles[topic], phrases or [])
            # A list that is stored would no longer gain what a later release adds.
            if phrases is None or phrases == shipped_words().get(code, {}).get(topic, []):
                edited.pop(topic, None)
            else:
                edited[topic] = phrases
        if edited:
            study.topic_words[code] = edited
        study.save(update_fields=["topic_words"])
        _pass_on_avoided(study)


def check_topic(study: Study, topic: str) -> None:
    if topic not in (titles := topic_titles(study.rubric)):
        raise InputError(f"There is no topic {topic!r} (topics: {', '.join(titles)}).")


def set_crisis_line(study: Study, text: str, link: str) -> None:
    """In an archived study too, whose leaderboard is still public."""
    text, link = " ".join(text.split()), link.strip()
    if max(len(text), len(link)) > MAX_CRISIS_LINE:
        raise InputError(f"The crisis line and its link can each have {MAX_CRISIS_LINE} characters at most.")
    if link and not text:
        raise InputError("The crisis line has a link and no text. Say whom to call, and how.")
    try:
        if link:
            URLValidator(["https", "http"])(link)
    except ValidationError:
        raise InputError(f"The crisis line's link must be a web address, and {link!r} is not one.") from None
    study.crisis_line, study.crisis_link = text, link
    study.save(update_fields=["crisis_line", "crisis_link"])


@computed_once
def coverage(study: Study) -> tuple[int, int]:
    """Of a sample of the transcripts, how many were read, and in how many the topics cannot be told."""
    kept = study.transcripts.filter(erased_at=None).select_related("configuration").order_by("shuffle")
    names = names_of(study.pk)
    covered = [search_words(study, view_with(each, names)).is_covered for each in kept[:SAMPLE]]
    return len(covered), covered.count(False)


def cautions(study: Study, read: int, untold: int) -> list[str]:
    """What an admin would want to know. The numbers are those of `coverage`."""
    found, words = [], words_of(study)
    if missing := [title for topic, title in BUILT_IN_TOPICS.items() if not words.get(topic)]:
        found.append(
            f"There are no words in {name_of(study.language)} for: {', '.join(missing)}. "
            "Until each has some, raters are told that Calibrant cannot tell the topics of such transcripts."
        )
    if untold:
        found.append(
            f"Transcripts whose topics Calibrant cannot tell: {untold:,} of the {read:,} that it checked. "
            "They may go to a rater who avoids their topic, with a warning."
        )
    if (protocol := protocol_of(study)) and protocol.language != study.language:
        found.append(
            f"The simulated patient was frozen in {name_of(protocol.language)}, and goes on writing in it. "
            "Another language needs a new study."
        )
    return found


def _pass_on_avoided(study: Study) -> None:
    """Nothing is reported, because admins are not shown what raters avoid."""
    for rater in study.raters.select_related("user"):
        if rater.avoided_topics:
            take_back(study, rater.user, topics=rater.avoided_topics)
