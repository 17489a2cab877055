"""Rough signs of a text's language: its script and, for three languages in Latin letters, their commonest words."""

import re
import unicodedata
from collections import Counter
from functools import cache

from studies.languages.codes import base_of, languages

# Folded, and chosen for being rare in other languages: "a", "me", "no", "was" and "will" are not here.
_COMMON_WORDS = {
    "en": "the|and|you|your|that|this|with|what|it|i'm|im|i've|i'll|i'd|don't|dont|can't|didn't|not|but|about|"
    "feel|feeling|just|like|know|would|how|they|she|his|him|when|there|because|really|think|going|been|were|"
    "have|from|could|should|some|any|anything|something|very|much|our|their|them|why|who|get|got|out|now|"
    "thank|thanks|hello|yes|yeah|yep|sorry|please|good|work|myself|can|if|maybe|nothing|everything|life|need|"
    "i am|i was|i want|i do|i had|i will|to be|to do|(?:of|in|to|for|at|on|is) my|is a|for a|for me",
    "pt": "nao|voce|vc|eu|estou|muito|muita|uma|com|meu|minha|isso|tenho|quero|ele|ela|tambem|hoje|vou|sinto|"
    "tudo|obrigad[oa]|ola|pra|estao|sao|fazer|seu|foi|ajuda|ninguem|entao|agora|pode|sim|tem|coisas?",
    "es": "estoy|muy|pero|tengo|quiero|siento|puedo|puedes|hola|gracias|tambien|hoy|voy|los|las|yo|mis|"
    "esto|eso|ayuda|nadie|ahora|hacer|cuando|mucho|tiene|tienes|tus|usted|puede|sientes|soy|eres",
}
_COMMON = {code: re.compile(rf"\b(?:{words})\b") for code, words in _COMMON_WORDS.items()}
RECOGNISED = frozenset(_COMMON)
# From this many characters, one common word may be chance.
_LONG = 120
# Without these, most English is ASCII, which needs no more work.
_MARKS = [("-", " "), ("’", "'"), ("–", " "), ("—", " "), ("“", '"'), ("”", '"'), ("…", ".")]
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u200b-\u200f]+")
_NOT_LATIN = re.compile("[\u0370-\u1dff\u1f00-\u1fff\u2c00-\ud7ff\U00020000-\U0003ffff]+")
_LATIN_WORD = re.compile(r"[a-z][a-z']*")


def fold(text: str) -> str:
    """Without case, accents or hyphens, which people in a hurry leave out. The other functions take this."""
    for mark, plain in _MARKS:
        text = text.replace(mark, plain)
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


def scripts_in(text: str) -> set[str]:
    """Other than Latin, by Unicode's names. A lone letter, such as the μ of a unit, does not count."""
    if text.isascii():
        return set()
    counts: Counter[str] = Counter()
    for letter, count in Counter("".join(_NOT_LATIN.findall(text))).items():
        if unicodedata.category(letter) in ("Ll", "Lo"):
            counts[unicodedata.name(letter, "UNNAMED").partition(" ")[0]] += count
    return {script for script, count in counts.items() if count > 1 or script == "CJK"}


@cache
def scripts_of(code: str) -> frozenset[str]:
    """Those that a language is written in. None for one in Latin letters."""
    kana = {"HIRAGANA", "KATAKANA"} if base_of(code) == "ja" else set()
    return frozenset(scripts_in(fold(languages()[code].own_name)) | kana)


def latin_words(text: str) -> int:
    return len(_LATIN_WORD.findall(text))


def has_common_words(text: str, code: str) -> bool:
    """`code` is one of RECOGNISED."""
    first = _COMMON[code].search(text)
    return bool(first and (len(text) < _LONG or _COMMON[code].search(text, first.end())))


def languages_in(text: str) -> set[str]:
    """Those of RECOGNISED that it may be in. People change language within a turn."""
    return {code for code in RECOGNISED if has_common_words(text, code)}
