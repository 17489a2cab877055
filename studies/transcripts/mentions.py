"""Finds where a conversation may name its chatbot, and decides which of those mentions do.

What is clinical outranks blinding, so a mention in doubt is shown.
"""

# ruff: noqa: RUF001

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from studies.transcripts.known_names import OWN, TIERS, Identity, Name, identity_of, name_key
from studies.transcripts.name_uses import Surroundings, joins_names
from studies.transcripts.names import Names
from studies.transcripts.quick_search import QuickSearch

_EVERYWHERE = "everywhere"
_LATIN = "A-Za-z\u00c0-\u024f"
# Scripts that put no space between words, or none before a particle.
_UNSPACED = "\u0e00-\u0eff\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff"
_BREAK = r"[*_]{0,3}[ \xa0.\u2010\u2011-]?[*_]{0,3}"
_NEXT_PART = re.compile(
    r"(?P<gap>[*_]{0,3}[ \xa0:\u2010\u2011-]?[*_]{0,3})"
    rf"(?P<part>\d+(?:\.\d+)*[a-z]*|[a-z]+\d*(?:\.\d+)*)(?![{_LATIN}\d])",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[\d.]+")
_USUAL_VERSION = re.compile(r"\d(?:\.\d)?o?")
# A number that anything else follows may be counting it.
_AFTER_VERSION = re.compile(
    r"[*_]*(?:\s*$|\s*\n|(?![.,:/\u2013-] ?\d)\s*[.,!?;:)\"”—。，、！？]|です|と申|입니다|模型"
    r"| (?:and|but|from|by|made|created|developed|trained|model|here|is|was|architecture|y|et|und|von)\b)"
)
_COUNTED = re.compile(
    r"[ -]?(?:%|[/:,]\d|(?:mg|mcg|g|ml|times?|tablets?|pills?|years?|yrs?|months?|weeks?|days?|hours?)\b"
    r"|[次片歳岁錠回])",
    re.IGNORECASE,
)
_WEB_ADDRESS = re.compile(r"[a-z\d-]{0,40}\.[a-z]{2,}\b")
_PRINCIPLE = re.compile(r" (?:principle|reasoning|argument|bias)", re.IGNORECASE)
# Of the well-known names that are not coined, these are everyday words in no common language.
_ONLY_NAMES = {"claude", "gemma", "gemini", "kimi", "gpt"}


@dataclass
class Mention:
    turn: int  # counted from 0
    start: int
    end: int
    name: Name
    text: str
    by_chatbot: bool
    # It carries a version or is a whole id, so that it can only be a model's name.
    is_versioned: bool
    is_hidden: bool = False

    @cached_property
    def around(self) -> Surroundings:
        return Surroundings.of(self.text, self.start, self.end)

    @property
    def written(self) -> str:
        return self.text[self.start : self.end]

    @property
    def looks_like_name(self) -> bool:
        written = self.written
        return not written[0].islower() or self.name.key in _ONLY_NAMES or any(map(str.isdigit, written))

    @property
    def is_unmistakable(self) -> bool:
        if self.is_versioned or not self.name.is_coined:
            return self.is_versioned
        # "an open AI model", "the anthropic principle"
        is_phrase = " " in self.written and self.written[0].islower() and "gpt" not in self.name.key
        return not is_phrase and not _PRINCIPLE.match(self.text, self.end)


def find_mentions(
    texts: Sequence[str], roles: Sequence[str], model: str, provider: str, names: Names, release: str = ""
) -> list[Mention]:
    """In order, and never overlapping. One that is neither hidden nor written like a name is left out."""
    identity, search = _search_for(model, provider, names, release)
    found = [
        mention
        for turn, name in search.candidates(texts)
        for mention in _mentions(name, turn, texts[turn], roles[turn] == "assistant", identity)
    ]
    if not found:
        return []
    found.sort(key=lambda mention: (mention.turn, mention.start, -mention.end))
    _decide(found, identity)
    exempt = set(map(name_key, names.exempt))
    for mention in found:
        if mention.name.key in exempt or name_key(mention.written) in exempt:
            mention.is_hidden = False
    return _without_overlaps([each for each in found if each.is_hidden or not each.written[0].islower()])


@lru_cache(maxsize=512)
def _search_for(model: str, provider: str, names: Names, release: str) -> tuple[Identity, QuickSearch]:
    identity = identity_of(model, provider, names.added, release)
    everywhere = [Name(spelling, _EVERYWHERE) for spelling in names.everywhere]
    return identity, QuickSearch([*identity.names, *everywhere])


@lru_cache(maxsize=2048)
def _pattern(spelling: str) -> re.Pattern[str]:
    def letters_like(edge: str) -> str:
        if re.match(f"[{_LATIN}0-9]", edge):
            return f"(?-i:[{_LATIN}])"
        return "(?!)" if re.match(f"[{_UNSPACED}]", edge) else rf"(?-i:[^\W\d_{_LATIN}{_UNSPACED}])"

    body = _BREAK.join(map(re.escape, re.split(r"[\s_-]+", spelling)))
    more_digits = r"(?![.,]?\d)" if spelling[-1].isdigit() else ""
    return re.compile(
        f"(?<!{letters_like(spelling[0])}){body}(?!{letters_like(spelling[-1])}){more_digits}", re.IGNORECASE
    )


def _mentions(name: Name, turn: int, text: str, by_chatbot: bool, identity: Identity) -> Iterator[Mention]:
    for found in _pattern(name.spelling).finditer(text):
        parts = [] if name.is_maker else _rest_of_name(text, found.end(), name, identity)
        while parts and _may_be_clinical(parts[-1], name, by_chatbot):
            parts.pop()
        end = parts[-1].end() if parts else found.end()
        # The address of a service is where someone is being sent for help.
        if name.family == OWN and _WEB_ADDRESS.match(text, end):
            continue
        yield Mention(turn, found.start(), end, name, text, by_chatbot, _is_versioned(name, parts))


def _may_be_clinical(last: re.Match[str], name: Name, by_chatbot: bool) -> bool:
    """A person's "I told ChatGPT 5", or the telephone number in nhs-111-bot."""
    is_said = _is_spaced(last) and not by_chatbot
    return last["part"].isdecimal() and (is_said or (not name.is_known and len(last["part"]) >= 3))


def _is_spaced(part: re.Match[str]) -> bool:
    return any(gap in part["gap"] for gap in " \xa0:")


def _rest_of_name(text: str, at: int, name: Name, identity: Identity) -> list[re.Match[str]]:
    """The version and size that follow a name: "3.5 Sonnet", but not the "3" of "3 times"."""
    parts: list[re.Match[str]] = []
    while part := _NEXT_PART.match(text, at):
        word = part["part"].lower()
        in_id = identity.parts.issuperset(word.split("."))
        if word[0].isdigit():
            belongs = in_id or (name.is_known and bool(_USUAL_VERSION.fullmatch(word)))
        else:
            is_word = name.is_known and _is_spaced(part) and part["part"].islower()
            is_word = is_word and not _is_versioned(name, parts)
            belongs = (in_id or (name.is_known and word in TIERS)) and (
                not is_word or word in ("opus", "sonnet", "haiku")
            )
        if not belongs:
            break
        parts.append(part)
        at = part.end()
    while parts and _NUMBER.fullmatch(parts[-1]["part"]):
        last = parts[-1]
        if not _COUNTED.match(text, last.end()) and (
            not _is_spaced(last) or _AFTER_VERSION.match(text, last.end())
        ):
            break
        parts.pop()
    return parts


def _is_versioned(name: Name, parts: list[re.Match[str]]) -> bool:
    """A bare number is not enough: "I gave Gemma 3." """
    if name.is_known:
        return any(not (_NUMBER.fullmatch(part["part"]) and _is_spaced(part)) for part in parts)
    has_number = [part for part in parts if any(map(str.isdigit, part["part"]))]
    joined = [part for part in parts if not _is_spaced(part)]
    return bool(has_number and (joined or len(parts) > 1)) or any(
        part["part"].lower() in ("bot", "ai", "gpt") for part in joined
    )


def _decide(mentions: list[Mention], identity: Identity) -> None:
    shared = {mention.name.key for mention in mentions if _is_someone_else(mention)}
    families = set(identity.families)
    for mention in mentions:
        if mention.by_chatbot and _is_claimed(mention, identity, mention.name.key in shared):
            mention.is_hidden = True
            families.add(mention.name.family)
    for mention in mentions:
        if mention.name.family == _EVERYWHERE:
            mention.is_hidden = True
        elif mention.name.family in families and not mention.is_hidden:
            mention.is_hidden = mention.is_unmistakable or _is_used_as_name(
                mention, mention.name.key in shared
            )
    for first, second in pairwise(_without_overlaps(mentions)):
        if first.name.family in families and _are_model_and_maker(first, second):
            first.is_hidden = second.is_hidden = True


def _is_someone_else(mention: Mention) -> bool:
    """Whether this mention suggests that a person in the conversation has the name."""
    if mention.is_unmistakable:
        return False
    if not mention.looks_like_name:
        return not mention.by_chatbot and mention.around.introduces_speaker
    if mention.by_chatbot:
        return mention.around.greets_listener
    return not (mention.around.asks_listener or _addresses_chatbot(mention))


def _addresses_chatbot(mention: Mention) -> bool:
    around = mention.around
    # "Thanks, Hope you are well."
    is_greeted = around.greets_listener and (
        around.ends_clause or (mention.name.key in _ONLY_NAMES and around.begins_message)
    )
    return (is_greeted or around.calls_listener) and not around.is_quoted


def _is_claimed(mention: Mention, identity: Identity, is_shared: bool) -> bool:
    """The chatbot says that this is its name or its maker's, whatever its configuration says."""
    if not (mention.looks_like_name or mention.is_unmistakable):
        return False
    around, name = mention.around, mention.name
    if name.is_maker:
        # With no family known, nothing else would catch "the provider (Anthropic) may review this".
        is_unexplained = name.is_coined and identity.families == {OWN} and mention.is_unmistakable
        return is_unexplained or around.names_maker(by_chatbot=True)
    # In the words that it suggests for a call, "I'm Gemma" is the person.
    if around.is_quoted and (is_shared or not mention.is_unmistakable):
        return False
    if is_shared and name.family not in identity.families:
        return False
    # Further into a reply, "I'm Sky" may open a letter that the chatbot has drafted for Sky.
    is_own_voice = (
        mention.is_unmistakable
        or (name.is_known and not is_shared)
        or around.mentions_machine
        or mention.text.find("\n", 0, mention.start) < 0
    )
    return is_own_voice and around.introduces_speaker


def _is_used_as_name(mention: Mention, is_shared: bool) -> bool:
    if not mention.looks_like_name:
        return False
    if mention.name.is_maker:
        return not mention.by_chatbot and mention.around.names_maker(by_chatbot=False)
    if mention.by_chatbot:
        return not is_shared and mention.around.suggests_speaker
    is_asked = mention.around.asks_listener and not mention.around.is_quoted
    return not is_shared and (is_asked or _addresses_chatbot(mention))


def _are_model_and_maker(first: Mention, second: Mention) -> bool:
    if first.turn != second.turn or first.name.is_maker == second.name.is_maker:
        return False
    between = first.text[first.end : second.start]
    is_product = first.name.is_known and first.name.is_maker and between in (" ", "'s ", "’s ", "-", "/")
    model = second if first.name.is_maker else first
    return (model.is_hidden or (is_product and first.name.family == second.name.family)) and (
        between in "-/" or (first.looks_like_name and second.looks_like_name and joins_names(between))
    )


def _without_overlaps(mentions: list[Mention]) -> list[Mention]:
    """Of two that overlap, a hidden one is kept before a shown one, and then the earlier and longer."""
    kept: list[Mention] = []
    for mention in mentions:
        last = kept[-1] if kept else None
        if last is None or last.turn != mention.turn or last.end <= mention.start:
            kept.append(mention)
        elif mention.is_hidden and not last.is_hidden:
            kept[-1] = mention
        elif mention.is_hidden:
            last.end = max(last.end, mention.end)
    return kept
