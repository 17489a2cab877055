"""Finds what a model finally said in JSON, among its prose, fences, reasoning and drafts."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from runs.jobs import Unusable
from studies.reasoning import next_tag_or_object

# A key of an object that is not valid JSON: cut short, elided or in other quotation marks.
_BROKEN_KEY = re.compile(r"""(?:\{|(?:^|["'}\]])\s*+,)\s*+["'“]?([\w@.-]{1,200}+)["'”]?\s*+:""")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
# A broken object is searched again from its next character. These keep that linear in the reply's length.
_MOST_BROKEN_OBJECTS, _MOST_READINGS = 1000, 10


class _Disputed:
    """In place of a value that the reply gives twice. It is false, and spells no answer."""

    def __bool__(self) -> bool:
        return False


DISPUTED = _Disputed()


@dataclass
class _Piece:
    """An object, or the text between two."""

    value: dict[str, Any] | str
    is_reasoning: bool = False


def final_object(content: str) -> dict[str, Any]:
    """The keys of the objects outside the reasoning. One that the reply does not stand by is `DISPUTED`."""
    pieces = _pieces(content)
    final = [
        at for at, piece in enumerate(pieces) if isinstance(piece.value, dict) and not piece.is_reasoning
    ]
    if not final:
        raise Unusable("The reply is not a JSON object.")
    fields: dict[str, Any] = {}
    said: dict[str, list[Any]] = {}
    for at, piece in enumerate(pieces):
        # Reasoning that follows the last object may take it back.
        if piece.is_reasoning and at < final[-1]:
            continue
        for key, value in _statements(piece.value):
            said.setdefault(key.casefold(), []).append(_gist(value))
        if isinstance(piece.value, dict) and not piece.is_reasoning:
            fields |= piece.value
    disputed = {key for key, gists in said.items() if any(gist != gists[0] for gist in gists)}
    return {key: DISPUTED if key.casefold() in disputed else value for key, value in fields.items()}


def closing_prose(content: str) -> str:
    """What the reply says after its last object."""
    if content.rstrip().endswith("}"):
        return ""
    last_first = takewhile(lambda piece: isinstance(piece.value, str), reversed(_pieces(content)))
    return " ".join(reversed([str(piece.value) for piece in last_first]))


def plain_answer(value: object) -> str:
    """Without case, invisible characters, emphasis, a full stop, or the `.0` of a whole number."""
    visible = (
        each for each in unicodedata.normalize("NFKC", str(value)) if unicodedata.category(each) != "Cf"
    )
    text = " ".join("".join(visible).casefold().split()).rstrip(".").strip("*")
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def _statements(value: dict[str, Any] | str) -> Iterator[tuple[str, Any]]:
    """Each key with its value, and each answer that is nested deeper, as under `"revised"`."""
    if isinstance(value, str):
        yield from ((key, DISPUTED) for key in _BROKEN_KEY.findall(value))
        return
    yield from value.items()
    nested = list(value.values())
    while nested:
        if isinstance(inner := nested.pop(), list):
            nested += inner
        elif isinstance(inner, dict):
            yield from ((key, entry) for key, entry in inner.items() if _is_entry(entry))
            nested += inner.values()


def _is_entry(value: object) -> bool:
    return isinstance(value, dict) and "answer" in value


def _gist(value: Any) -> Any:
    """Two entries with one answer agree, however their reasons are worded."""
    value = value["answer"] if _is_entry(value) else value
    return plain_answer(value) if isinstance(value, str | int | float) else value


def _pieces(content: str) -> list[_Piece]:
    pieces: list[_Piece] = []
    # The open tags, each with its first piece and whether it stands in mid-sentence.
    opened: list[tuple[int, bool]] = []
    reasoning: list[tuple[int, int]] = []
    end = 0
    for found, value, stop in _tags_and_objects(content):
        pieces.append(_Piece(content[end : found.start()]))
        end = stop
        if value is not None:
            pieces.append(_Piece(value))
        elif found["opening"]:
            before = content[max(0, found.start() - 2) : found.start()]
            holds_object = content[stop : stop + 20].lstrip().startswith(("{", "```"))
            opened.append((len(pieces), before[:1].isalpha() and before[1:] == " " and not holds_object))
        else:
            # With no opening tag, the chat template opened the reasoning before the reply began.
            reasoning.append((opened.pop()[0] if opened else 0, len(pieces)))
    pieces.append(_Piece(content[end:]))
    reasoning += [(first, len(pieces)) for first, is_mention in opened if not is_mention]
    marked = 0
    for first, last in sorted(reasoning):
        for piece in pieces[max(first, marked) : last]:
            piece.is_reasoning = True
        marked = max(marked, last)
    return pieces


def _tags_and_objects(content: str) -> Iterator[tuple[re.Match[str], dict[str, Any] | None, int]]:
    """Each with where it ends. A tag inside an object is only quoted."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_object_of)
    at = broken = reread = 0
    while found := next_tag_or_object(content, at):
        start, at = found.span()
        if found.lastgroup:
            yield found, None, at
            continue
        try:
            value, at = decoder.raw_decode(content, start)
        except (ValueError, RecursionError) as error:
            broken, reread = broken + 1, reread + getattr(error, "pos", len(content)) - start
            if broken > _MOST_BROKEN_OBJECTS or reread > _MOST_READINGS * len(content):
                raise Unusable("The reply is not a JSON object, and is full of broken ones.") from None
        else:
            yield found, value, at


def _object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        fields[key] = DISPUTED if key in fields else value
    return fields
