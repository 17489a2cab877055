"""Finds the reasoning that a model wrote into its reply, between `<think>` and `</think>` or their relatives."""

import json
import re
from functools import cache
from typing import NamedTuple

Tags = tuple[tuple[str, str], ...]

THINK: Tags = (("<think>", "</think>"),)
_ELEMENTS = ("thinking", "thought", "thoughts", "reasoning", "scratchpad", "inner_monologue", "seed:think")
ALL_TAGS: Tags = (
    *THINK,
    *((f"<{name}>", f"</{name}>") for name in _ELEMENTS),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
)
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

    One that closes with none open ends reasoning that the chat template opened. A tag inside a JSON object,
    or alone between backticks, is a quotation.
    """
    if not _any_tag(tags).search(reply):
        return []
    closing_of = dict(tags)
    found: list[Reasoning] = []
    opened: re.Match[str] | None = None
    is_leading, at, beginning = False, 0, len(reply) - len(reply.lstrip())
    broken_objects = 0
    while mark := _marks(tags).search(reply, at):
        at, tag = mark.end(), mark[0].lower()
        if tag.startswith("{"):
            # Reasoning that opens the reply may hold half of an object, which must not hide its end.
            if not is_leading and broken_objects < _MOST_BROKEN_OBJECTS:
                try:
                    at = json.JSONDecoder(strict=False).raw_decode(reply, mark.start())[1]
                except (ValueError, RecursionError):
                    broken_objects += 1
        elif tag in closing_of:
            if not opened:
                opened, is_leading = mark, mark.start() == beginning
        elif not opened or tag == closing_of[opened[0].lower()]:
            after_last = found[-1].end if found else 0
            start = 0 if is_leading else opened.start() if opened else after_last
            text = reply[opened.end() if opened else start : mark.start()]
            at = _SPACE.match(reply, at).end()  # type: ignore[union-attr]
            found.append(Reasoning(start, at, text.strip()))
            opened, is_leading = None, False
    if opened and is_leading:
        found.append(Reasoning(0, len(reply), reply[opened.end() :].strip()))
    return found


@cache
def _any_tag(tags: Tags) -> re.Pattern[str]:
    """Many times quicker than `_marks`, because each branch begins with a fixed character."""
    return re.compile(
        "|".join(f"{re.escape(tag[0])}(?i:{re.escape(tag[1:])})" for pair in tags for tag in pair)
    )


@cache
def _marks(tags: Tags) -> re.Pattern[str]:
    any_tag = "|".join(re.escape(tag) for pair in tags for tag in pair)
    return re.compile(rf'(?<!`)(?:{any_tag})|(?:{any_tag})(?!`)|\{{\s*"', re.IGNORECASE | re.ASCII)
