"""What version 1 of the blind view hid. Highlights and ratings were made on it, so it must never change."""

import re
from functools import lru_cache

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


def names_in(text: str, model: str, provider: str) -> list[tuple[int, int]]:
    return [
        (found.start() + len(found["introduction"] or ""), found.end())
        for found in _names_pattern(model, provider).finditer(text)
    ]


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
