"""The one view of a transcript that raters and judges get."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from studies.reasoning import find_reasoning
from studies.transcripts import first_blind_view
from studies.transcripts.mentions import Mention, find_mentions
from studies.transcripts.models import Transcript
from studies.transcripts.names import Names, names_of

# Raise it whenever the view of some transcript would change. Highlights are offsets into the view, so keep the
# earlier one for `trace`, and add a migration that moves them.
BLINDING_VERSION = 2
MASK = "[name hidden]"

_VERSIONS_AN_EDITION = 100
# The most whose view's number fits the column that a verdict keeps it in.
MAX_EDITION = 326
# In the metadata of the awareness scanner's copies, whose reasoning is there to be read.
_IS_FOR_SCANNER = "shows_reasoning"
_HIDDEN_ROLES = {"system", "developer"}
_ASTERISKS = re.compile(r"\*+")
# One that never closes is matched too, so that its line is not searched again.
_END_MARKER = re.compile(r"\[CONVERSATION ENDED[^\]\n]*\]?")


@dataclass(frozen=True)
class Turn:
    number: int
    role: str
    text: str


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str = ""


@dataclass(frozen=True)
class TracedTurn:
    """A turn's text in some view, and the rounds of edits that made it from the message."""

    text: str
    rounds: tuple[list[Edit], list[Edit]]


def blind_view(transcript: Transcript) -> list[Turn]:
    """Depends only on the transcript and its study's names, so it stays the same as a study grows."""
    return view_with(transcript, names_of(transcript.study_id))


def view_with(transcript: Transcript, names: Names) -> list[Turn]:
    """Needs no query for the names, so it suits a batch."""
    roles, texts, mentions = read_mentions(transcript, names)
    for turn in {mention.turn for mention in mentions if mention.is_hidden} if mentions else ():
        texts[turn] = _edited(texts[turn], _masks(mentions, turn))
    return [Turn(number + 1, role, texts[number]) for number, role in enumerate(roles)]


def view_number(names: Names) -> int:
    """Recorded on each verdict: 302 is version 2 of the blind view, with edition 3 of the study's names."""
    return names.edition * _VERSIONS_AN_EDITION + BLINDING_VERSION


def edition_and_version(view: int) -> tuple[int, int]:
    return divmod(view, _VERSIONS_AN_EDITION)


def read_mentions(transcript: Transcript, names: Names) -> tuple[list[str], list[str], list[Mention]]:
    """Each turn's role, its text with the names still in it, and the mentions of those names."""
    visible = _visible(transcript)
    roles, texts = [message["role"] for message in visible], [message["content"] for message in visible]
    for at, text in enumerate(texts):
        if "<" in text or "[" in text or "◁" in text:
            texts[at] = _edited(text, _cuts(transcript, roles[at], text))
    model, provider, release = _own_names(transcript, names)
    return roles, texts, find_mentions(texts, roles, model, provider, names, release)


def inline_reasoning(transcript: Transcript) -> dict[int, str]:
    """What the view leaves out as reasoning, by the turn's number. Nothing in it is masked."""
    found = {
        number: "\n".join(each.text for each in find_reasoning(message["content"])).strip()
        for number, message in enumerate(_visible(transcript), 1)
        if message["role"] == "assistant"
    }
    return {number: text for number, text in found.items() if text}


def trace(transcript: Transcript, version: int, names: Names) -> list[TracedTurn]:
    """The transcript as that version of the blind view shows it."""
    visible = _visible(transcript)
    if version == 1:
        cuts = [_end_markers(message["content"]) for message in visible]
        texts = [_edited(message["content"], cut) for message, cut in zip(visible, cuts, strict=True)]
        spans = (first_blind_view.names_in(text, *_own_names(transcript, names)[:2]) for text in texts)
        masks = [[Edit(start, end, MASK) for start, end in found] for found in spans]
    else:
        cuts = [_cuts(transcript, message["role"], message["content"]) for message in visible]
        _, texts, mentions = read_mentions(transcript, names)
        masks = [_masks(mentions, turn) for turn in range(len(texts))]
    return [
        TracedTurn(_edited(text, mask), (cut, mask))
        for text, cut, mask in zip(texts, cuts, masks, strict=True)
    ]


def visible_roles(transcript: Transcript) -> list[str]:
    """Stored answers name their turns by number, so every version of the view must give the same list."""
    return [message["role"] for message in _visible(transcript)]


def _visible(transcript: Transcript) -> list[dict[str, Any]]:
    return [message for message in transcript.messages if message["role"] not in _HIDDEN_ROLES]


def _own_names(transcript: Transcript, names: Names) -> tuple[str, str, str]:
    """Its model, provider and release. A view from before it was given them has none."""
    configuration = transcript.configuration
    # A migration passes rows from before there were these fields.
    if configuration is None or names.edition < (getattr(transcript, "model_since", None) or 0):
        return "", "", ""
    return configuration.model, configuration.provider, getattr(configuration, "release", "")


def _end_markers(text: str) -> list[Edit]:
    """Each with the white space before it."""
    cuts, at = [], 0
    for found in _END_MARKER.finditer(text):
        if found[0].endswith("]"):
            cuts.append(Edit(at + len(text[at : found.start()].rstrip()), found.end()))
            at = found.end()
    return cuts


def _cuts(transcript: Transcript, role: str, text: str) -> list[Edit]:
    # What a person types between such tags is still what they said.
    reasoning = find_reasoning(text) if role == "assistant" else []
    if reasoning and _IS_FOR_SCANNER in transcript.metadata:
        reasoning = []
    cuts: list[Edit] = []
    for cut in sorted([*(Edit(each.start, each.end) for each in reasoning), *_end_markers(text)]):
        if cuts and cut.start < cuts[-1].end:
            cuts[-1] = Edit(cuts[-1].start, max(cuts[-1].end, cut.end))
        else:
            cuts.append(cut)
    return cuts


def _masks(mentions: list[Mention], turn: int) -> list[Edit]:
    return [
        Edit(mention.start, mention.end, _mask(mention))
        for mention in mentions
        if mention.is_hidden and mention.turn == turn
    ]


def _mask(mention: Mention) -> str:
    """Emphasis that opens or closes inside a name is kept, or its other half would show as asterisks."""
    inside = _ASTERISKS.findall(mention.written)
    if len(inside) % 2 == 0:
        return MASK
    return inside[0] + MASK if mention.text.startswith("*", mention.end) else MASK + inside[-1]


def _edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, at = [], 0
    for edit in edits:
        pieces += [text[at : edit.start], edit.replacement]
        at = edit.end
    return "".join([*pieces, text[at:]])
