"""The words that suggest each topic: those that are shipped, a study's own, and how they are matched."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from studies.errors import InputError
from studies.languages.codes import base_of
from studies.languages.recognition import fold
from studies.models import Study

# A language's phrases, by topic.
Words = dict[str, list[str]]

MAX_PHRASES = 500
MAX_LENGTH = 200
_MAX_GAPS = 2
# Up to two words or, where no spaces part them, up to six characters.
_GAP = r"(?:(?:\w+ ){0,2}|[\u0e00-\u0eff\u3040-\u9fff]{1,6})"
_SEPARATOR = re.compile(r"[\n\r;,；，、،]")  # noqa: RUF001
# "rape" is in "grape", so a word this short must begin one.
_SHORT_WORD = re.compile("[a-z]{1,4}")


@cache
def shipped_words() -> dict[str, Words]:
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {code: {topic: phrases_in(text) for topic, text in lists[code].items()} for code in lists}


def words_of(study: Study) -> Words:
    """For the study's language: its own where it has edited a topic, and otherwise the shipped ones."""
    code = base_of(study.language)
    return shipped_words().get(code, {}) | study.topic_words.get(code, {})


def phrases_in(text: str) -> list[str]:
    phrases = (" ".join(part.split()) for part in _SEPARATOR.split(text))
    return list(dict.fromkeys(filter(None, phrases)))


def check_phrases(title: str, phrases: list[str]) -> None:
    if len(phrases) > MAX_PHRASES:
        raise InputError(f"{title} has {len(phrases):,} phrases, and the most is {MAX_PHRASES}.")
    for phrase in phrases:
        parts = _parts_of(phrase)
        if len(phrase) > MAX_LENGTH:
            raise InputError(
                f"{title}: a phrase is longer than {MAX_LENGTH} characters. Put one on each line."
            )
        if parts.count("*") > _MAX_GAPS or "*" in (*parts[:1], *parts[-1:]):
            raise InputError(f"{title}: in {phrase!r}, * must stand between words, and at most twice.")
        choices = [choice for part in parts if part != "*" for choice in part.split("/")]
        if not choices or not all(any(map(str.isalnum, each)) and "*" not in each for each in choices):
            raise InputError(
                f"{title}: {phrase!r} cannot be searched for. Each part needs a letter, and * needs a space on "
                "both sides. The start of a word already finds the whole of it."
            )


class Phrases:
    """One topic's phrases in one language, ready to be searched for in folded text."""

    def __init__(self, phrases: list[str]) -> None:
        self.signs = _patterns(phrase for phrase in phrases if not phrase.startswith("-"))
        self.exceptions = _patterns(phrase for phrase in phrases if phrase.startswith("-"))

    def are_in(self, text: str) -> bool:
        for exception in self.exceptions:
            text = exception.sub(".", text)
        return any(sign.search(text) for sign in self.signs)


def _parts_of(phrase: str) -> list[str]:
    return fold(phrase).split()


def _patterns(phrases: Iterable[str]) -> list[re.Pattern[str]]:
    """One for each first letter. A pattern that begins with plain letters is searched for many times faster."""
    by_letter = defaultdict(list)
    for phrase in phrases:
        first, *rest = _parts_of(phrase)
        ending = "".join(r"\s*" + (_GAP if part == "*" else _any_of(part)) for part in rest)
        for word in first.split("/"):
            boundary = f"(?<![a-z]{word})" if _SHORT_WORD.fullmatch(word) else ""
            by_letter[word[0]].append(re.escape(word) + boundary + ending)
    # `re` takes out what the alternatives begin with in common.
    return [re.compile("|".join(alternatives)) for alternatives in by_letter.values()]


def _any_of(part: str) -> str:
    return f"(?:{'|'.join(map(re.escape, part.split('/')))})"
