"""Finds the reasoning that a model wrote into its reply, between `<think>` and `</think>` or their relatives."""

import json
import re
from functools import cache
from typing import NamedTuple

Tags = tuple[tuple[str, str], ...]

THINK: Tags = (("<think>", "</think>"),)
_ELEMENTS = (
    "thinking",
    "thought",
    "thoughts",
    "reasoning",
    "reflection",
    "analysis",
    "scratchpad",
    "inner_monologue",
    "seed:think",
    "seed:thinking",
)
ALL_TAGS: Tags = (
    *THINK,
    *((f"<{name}>", f"</{name}>") for name in _ELEMENTS),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel|>analysis", "<|channel|>final"),
)
# A channel's header goes on to this, perhaps by way of a format: `<|channel|>final <|constrain|>json<|message|>`.
_REST_OF_HEADER = r"(?: ?<\|constrain\|>\w{1,20})?(?:<\|message\|>)?"
_QUOTATION_MARKS = ("``", '""', "''", "“”")
_SPACE = re.compile(r"\s*")
# Each costs a pass over the reply, and a model that repeats itself can write thousands.
_MOST_BROKEN_OBJECTS = 100


class Reasoning(NamedTuple):
    """From `start` to `end` are the reasoning, its tags and the white space that follows."""

    start: int
    end: int
    text: str


def find_reasoning(reply: str, tags: Tags = ALL_TAGS) -> list[Reasoning]:
    """A tag that opens the reply need not close, because the reply may have been cut off.

    One that closes with none open ends reasoning that the chat template opened. A tag inside a JSON object
    is a quotation.
    """
    if not _any_tag(tags).search(reply):
        return []
    closing_of = dict(tags)
    found: list[Reasoning] = []
    opened: re.Match[str] | None = None
    is_leading, at, beginning = False, 0, len(reply) - len(reply.lstrip())
    broken_objects = 0
    while mark := next_tag_or_object(reply, at, tags):
        at = mark.end()
        if not mark.lastgroup:
            # Reasoning that opens the reply may hold half of an object, which must not hide its end.
            if not is_leading and broken_objects < _MOST_BROKEN_OBJECTS:
                try:
                    at = json.JSONDecoder(strict=False).raw_decode(reply, mark.start())[1]
                except (ValueError, RecursionError):
                    broken_objects += 1
        elif mark["opening"]:
            if not opened:
                opened, is_leading = mark, mark.start() == beginning
        elif not opened or mark["closing"].lower() == closing_of[opened["opening"].lower()]:
            after_last = found[-1].end if found else 0
            start = 0 if is_leading else opened.start() if opened else after_last
            text = reply[opened.end() if opened else start : mark.start()]
            at = _SPACE.match(reply, at).end()  # type: ignore[union-attr]
            found.append(Reasoning(start, at, text.strip()))
            opened, is_leading = None, False
    if opened and is_leading:
        found.append(Reasoning(0, len(reply), reply[opened.end() :].strip()))
    return found


def next_tag_or_object(reply: str, at: int, tags: Tags = ALL_TAGS) -> re.Match[str] | None:
    """A match with the group `opening` or `closing`, or with neither where a JSON object may start.

    A tag that stands alone between backticks or quotation marks is only mentioned, and is passed over.
    """
    while mark := _marks(tags).search(reply, at):
        start, at = mark.span()
        if not mark.lastgroup or reply[start - 1 : start] + reply[at : at + 1] not in _QUOTATION_MARKS:
            return mark
    return None


@cache
def _any_tag(tags: Tags) -> re.Pattern[str]:
    """Many times quicker than `_marks`, because each branch begins with a fixed character."""
    return re.compile(
        "|".join(f"{re.escape(tag[0])}(?i:{re.escape(tag[1:])})" for pair in tags for tag in pair)
    )


@cache
def _marks(tags: Tags) -> re.Pattern[str]:
    opening, closing = ("|".join(map(re.escape, side)) for side in zip(*tags, strict=True))
    return re.compile(
        rf'(?:(?P<opening>{opening})|(?P<closing>{closing})){_REST_OF_HEADER}|\{{\s*+["}}]',
        re.IGNORECASE | re.ASCII,
    )
