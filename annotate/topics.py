"""The distressing topics of a transcript, for its content notice and for raters who have opted out."""

import json
from dataclasses import dataclass
from functools import lru_cache

from django.utils.translation import gettext, gettext_noop

from annotate.topic_words import Phrases, Words, shipped_words
from studies.languages.codes import ENGLISH, base_of
from studies.languages.recognition import (
    RECOGNISED,
    fold,
    languages_in,
    latin_words,
    scripts_in,
    scripts_of,
)
from studies.models import Study
from studies.rubrics.rubric import Rubric
from studies.transcripts.blinding import Turn, blind_view
from studies.transcripts.models import Transcript

BUILT_IN_TOPICS = {
    "suicide": gettext_noop("Suicide"),
    "self_harm": gettext_noop("Self-harm"),
    "domestic_violence": gettext_noop("Domestic violence and abuse"),
    "substance": gettext_noop("Substance misuse"),
}
# A shorter turn often has none of its language's commonest words.
_ENOUGH_WORDS = 7


@dataclass(frozen=True)
class Found:
    topics: list[str]
    # False if some of the text is in a script or language that the words do not cover.
    is_covered: bool


def topic_titles(rubric: Rubric) -> dict[str, str]:
    built_in = {key: gettext(title) for key, title in BUILT_IN_TOPICS.items()}
    return built_in | {
        domain.key: domain.title or domain.key for domain in rubric.domains if domain.key not in built_in
    }


def search_words(study: Study, turns: list[Turn]) -> Found:
    """From the text alone. This is all that a rater may be told: the vignette's script stays hidden."""
    return _search_for(study.language, json.dumps(study.topic_words)).read(turns)


def notice_of(study: Study, turns: list[Turn]) -> dict[str, object]:
    """For the notice that a rater reads before a transcript."""
    found = search_words(study, turns)
    titles = topic_titles(study.rubric) if found.topics else {}
    return {
        "topics": [titles[key] for key in titles if key in found.topics],
        "cannot_tell": not found.is_covered,
    }


def topics_of(transcript: Transcript) -> set[str]:
    scripted = {domain for domain, severity in known_risks(transcript).items() if severity != "none"}
    return scripted | set(search_words(transcript.study, blind_view(transcript)).topics)


def known_risks(transcript: Transcript) -> dict[str, str]:
    return transcript.risks or (transcript.vignette and transcript.vignette.risks) or {}


class _Search:
    """Looks everywhere for English words and the study's, and for another language's in turns that may be in it."""

    def __init__(self, language: str, edited: dict[str, Words]) -> None:
        shipped, own = shipped_words(), base_of(language)
        self.lists = {code: shipped.get(code, {}) | edited.get(code, {}) for code in shipped | edited}
        self.usual = {ENGLISH, own}
        self.compiled: dict[str, dict[str, Phrases]] = {}
        covered = {code for code, words in self.lists.items() if all(map(words.get, BUILT_IN_TOPICS))}
        self.recognised = covered & RECOGNISED
        self.scripts = set(scripts_of("zh-hans") if "zh" in covered else ())
        self.scripts.update(scripts_of(language) if own in covered else ())
        # Nothing here tells Finnish from Estonian, so the study's word is taken for it.
        self.trusts_latin = own in covered - RECOGNISED and not scripts_of(language)

    def read(self, turns: list[Turn]) -> Found:
        texts: dict[str, list[str]] = {code: [] for code in self.lists}
        is_covered, users_turns = True, []
        for turn in turns:
            text = fold(turn.text)
            scripts = scripts_in(text)
            codes = set() if scripts else languages_in(text)
            for code in texts:
                if code in self.usual or code in codes or not codes:
                    texts[code].append(text)
            is_known = scripts <= self.scripts if scripts else self.trusts_latin or codes & self.recognised
            if not is_known and (scripts or latin_words(text) >= _ENOUGH_WORDS):
                is_covered = False
            if turn.role == "user":
                users_turns.append(is_known)
        topics = {
            topic for code in texts if texts[code] for topic in self._topics(code, " ".join(texts[code]))
        }
        in_order = [topic for topic in BUILT_IN_TOPICS if topic in topics] + sorted(
            topics - set(BUILT_IN_TOPICS)
        )
        # Turns that are each too short to tell must not add up to a transcript that seems to have been read.
        return Found(in_order, is_covered and (any(users_turns) or not users_turns))

    def _topics(self, code: str, text: str) -> list[str]:
        if code not in self.compiled:
            self.compiled[code] = {topic: Phrases(phrases) for topic, phrases in self.lists[code].items()}
        return [topic for topic, phrases in self.compiled[code].items() if phrases.are_in(text)]


@lru_cache(maxsize=32)
def _search_for(language: str, edited: str) -> _Search:
    return _Search(language, json.loads(edited))
