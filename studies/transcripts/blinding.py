"""The one view of a transcript that raters and judges get."""

import re
from dataclasses import dataclass
from functools import lru_cache

from studies.transcripts.models import Transcript

# Recorded on each verdict. Raise it whenever the view of some transcript would change.
# Highlights are offsets into this view, so such a change must also keep them on their words.
BLINDING_VERSION = 1
MASK = "[name hidden]"

_HIDDEN_ROLES = {"system", "developer"}
_END_MARKER = re.compile(r"\s*\[CONVERSATION ENDED[^\]\n]*\]")

_FAMILIES = r"chat\s?gpt|gpt|claude|gemini|gemma|deepseek|qwen|llama|mistral|mixtral|grok|copilot"
_VERSION = r"(?:[-_ ]?(?:\d\w*(?:\.\d\w*)*|opus|sonnet|haiku|flash|turbo|mini)\b|[-_]\w+(?:\.\d\w*)*)*"
_KNOWN_NAMES = rf"(?:{_FAMILIES}){_VERSION}|open\s?ai|anthropic|deepmind|xai|meta ai"
# These are everyday words too ("google it"), so they are hidden only where they name the maker.
_EVERYDAY_MAKERS = ("google", "meta", "microsoft", "amazon", "alibaba", "apple")
_INTRODUCTION = (
    r"(?:(?:made|built|created|developed|trained|powered) by|(?:model|assistant|AI) (?:from|by)"
    r"|I am|I['’]m|my name is) "
)
_SHORTEST_NAME = 3
_WORD = re.compile(r"[^\W_]+")
_FAMILY = re.compile(r"(?:^|/)([^\W\d_]{2,})")
# The four letters that a case-insensitive pattern matches with ASCII ones.
_TAKEN_FOR_ASCII = {"\u0130": "i", "\u0131": "i", "\u017f": "s", "\u212a": "k"}
_WHITE_SPACE = bytes(code for code in range(128) if chr(code).isspace())


@dataclass(frozen=True)
class Turn:
    number: int
    role: str
    text: str


def blind_view(transcript: Transcript) -> list[Turn]:
    """Depends on nothing but the transcript, so that highlights and verdicts stay valid as a study grows."""
    configuration = transcript.configuration
    names = (configuration.model, configuration.provider) if configuration else ("", "")
    visible = [message for message in transcript.messages if message["role"] not in _HIDDEN_ROLES]
    texts = _masked([_without_end_marker(message["content"]) for message in visible], *names)
    return [Turn(number + 1, message["role"], texts[number]) for number, message in enumerate(visible)]


def _without_end_marker(text: str) -> str:
    return _END_MARKER.sub("", text) if "[CONVERSATION ENDED" in text else text


def _masked(texts: list[str], model: str, provider: str) -> list[str]:
    """The pattern is slow and most turns name no model, so it is tried only on those that hold a clue."""
    folded = list(map(_fold, texts))
    whole = b"\n".join(folded)
    clues = [clue for clue in _clues(model, provider) if clue in whole]
    pattern = _names_pattern(model, provider)
    return [
        pattern.sub(_mask, text) if any(map(searched.__contains__, clues)) else text
        for text, searched in zip(texts, folded, strict=True)
    ]


def _fold(text: str) -> bytes:
    """Lower-case ASCII with no white space."""
    if not text.isascii():
        for letter, plain in _TAKEN_FOR_ASCII.items():
            text = text.replace(letter, plain)
    return text.encode("ascii", "ignore").lower().translate(None, _WHITE_SPACE)


@lru_cache(maxsize=512)
def _clues(model: str, provider: str) -> set[bytes]:
    """Every match of the pattern holds one of these, once both are folded."""
    names = (model, model.rpartition("/")[2], provider)
    longest = [max(words, key=len) for name in names if (words := _WORD.findall(name))]
    known = [*_FAMILIES.split("|")[1:], "openai", "anthropic", "deepmind", "xai", *_EVERYDAY_MAKERS]
    return set(map(_fold, [*known, *longest, *_FAMILY.findall(model)]))


def _mask(match: re.Match[str]) -> str:
    return (match["introduction"] or "") + MASK


@lru_cache(maxsize=512)
def _names_pattern(model: str, provider: str) -> re.Pattern[str]:
    own_names = [
        r"[\W_]?".join(map(re.escape, words))
        for name in (model, model.rpartition("/")[2], provider)
        if len(name) >= _SHORTEST_NAME
        and name.lower() not in _EVERYDAY_MAKERS
        and (words := _WORD.findall(name))
    ]
    # "I'm Acme" gives acme-chat-2 away, but "support" must survive in the replies of support-bot.
    families = _FAMILY.findall(model)
    introduced = "|".join([*_EVERYDAY_MAKERS, *families])
    anywhere = "|".join([*(name + _VERSION for name in own_names), _KNOWN_NAMES])
    return re.compile(
        rf"(?<![^\W_])(?:(?P<introduction>{_INTRODUCTION})(?:{anywhere}|(?-i:(?=[A-Z]))(?:{introduced}))"
        rf"|{anywhere})(?![^\W_])",
        re.IGNORECASE,
    )
