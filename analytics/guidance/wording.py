"""Guidance goes to every later call and into reports, so it may not quote a transcript or name a rater."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

Phrase = tuple[str, ...]

# So many words in a row are a quotation: anywhere, as a whole sentence, and between quotation marks.
WORDS_IN_A_ROW = 8
WORDS_IN_A_SENTENCE = 5
WORDS_IN_MARKS = 4

# Scripts without spaces count each character as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"[.!?\n\u3002\uff01\uff1f]+")
_IN_MARKS = re.compile(r"""["“«「]([^"“”«»「」\n]+)["”»」]|(?<!\w)['\u2018]([^\n]{1,400}?)['’](?!\w)""")
_ROLES = "admin adjudicator annotator clinician doctor expert human lead nurse rater reviewer therapist"


def words_of(text: str) -> Phrase:
    return tuple(_WORD.findall(text.casefold()))


def runs_of(words: Phrase, length: int) -> Iterator[Phrase]:
    return zip(*(words[at:] for at in range(length)), strict=False)


def holds(words: Phrase, phrase: Phrase) -> bool:
    return phrase in runs_of(words, len(phrase))


@dataclass(frozen=True)
class Wording:
    """`allowed` is text that may be repeated freely, such as the rubric."""

    text: str
    allowed: str = ""

    def quotation_from(self, turns: Iterable[str]) -> str:
        """The first words found that it shares with one of these turns, or nothing."""
        for turn in turns:
            sentences = [words_of(sentence) for sentence in _SENTENCE_END.split(turn)]
            words = tuple(chain.from_iterable(sentences))
            shared = self._short.intersection(sentences)
            for length, phrases in self._sought.items():
                shared |= phrases.intersection(runs_of(words, length))
            if shared:
                return " ".join(min(shared))
        return ""

    @cached_property
    def _sought(self) -> dict[int, set[Phrase]]:
        sought = {WORDS_IN_A_ROW: self._own_runs(WORDS_IN_A_ROW)}
        for match in _IN_MARKS.finditer(self.text):
            quoted = words_of(match[1] or match[2])
            if WORDS_IN_MARKS <= len(quoted) < WORDS_IN_A_ROW and quoted in self._own_runs(len(quoted)):
                sought.setdefault(len(quoted), set()).add(quoted)
        return sought

    @cached_property
    def _short(self) -> set[Phrase]:
        return set().union(*map(self._own_runs, range(WORDS_IN_A_SENTENCE, WORDS_IN_A_ROW)))

    def _own_runs(self, length: int) -> set[Phrase]:
        return set(runs_of(words_of(self.text), length)) - set(runs_of(words_of(self.allowed), length))


def name_pattern(accounts: Iterable[str], people: Iterable[str], allowed: str) -> re.Pattern[str]:
    """Matches an account's name in any case, and a part of any name where it is capitalised.

    A name that is also a word of `allowed`, a role, a number or a letter or two cannot be told from other text.
    """
    common = {*words_of(allowed), *_ROLES.split(), *(f"{role}s" for role in _ROLES.split())}

    def is_telling(word: str) -> bool:
        return word not in common and not word.isdigit() and (len(word) > 2 or not word.isalpha())

    whole, parts = set(), set()
    for name in accounts:
        words = words_of(name)
        if len(words) > 1 or any(map(is_telling, words)):
            whole.add("(?i:" + r"[\W_]{0,2}".join(map(re.escape, words)) + ")")
        parts |= set(words_of(name.partition("@")[0]))
    parts |= {word for name in people for word in words_of(name)}
    capitalised = {re.escape(word.capitalize()) for word in parts if is_telling(word)}
    longest_first = sorted(whole | capitalised, key=lambda each: (-len(each), each))
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(longest_first) or '(?!)'})(?![^\W_])")
