"""The turns in whatever an application logged as the input or the output of a call."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from studies.errors import InputError
from studies.files.cells import cell_text
from studies.files.column_mapping import ColumnMapping
from studies.files.headings import fold
from studies.files.messages import as_content, read_messages
from studies.files.notes import add_note, listed, quoted
from studies.files.remarks import Unreadable
from studies.files.speakers import UnknownSpeaker

# Folded.
_TEXT_KEYS = {
    "user": {"input", "query", "question", "message", "prompt", "usermessage", "userinput", "userquery"},
    "assistant": {"output", "response", "answer", "message", "reply", "completion", "result"},
}
_CONTENT_KEYS = ("content", "parts", "refusal")
# LangChain gives a message a type in place of a role.
_ROLE_TYPES = ("human", "ai", "system", "tool")
_UNSEEN_ITEMS = ("function_call", "function_call_output", "reasoning")
_CUT_BY_LANGFUSE = "<truncated due to size exceeding limit>"
_LONGEST_CELL = 32_767
_DEEPEST = 8
_TOOLS = "Left out calls to tools and their results, which the user never saw."
SEVERAL_REPLIES = "Where a call returned several alternative replies, the first was read."


class Turn(NamedTuple):
    role: str
    content: str


def decoded(value: Any) -> Any:
    """Exports hold JSON as text, and sometimes hold that text as JSON."""
    for _ in range(2):
        if not isinstance(value, str):
            break
        if value == _CUT_BY_LANGFUSE or len(value) == _LONGEST_CELL:
            raise Unreadable("a message was cut short, by the logger's limit or a spreadsheet's")
        try:
            value = json.loads(value) if value.lstrip().startswith(("[", "{", '"')) else value
        except (ValueError, RecursionError):
            if "".join(value[:100].split()).replace("\\", "").lstrip('"').startswith(('[{"', '{"', "[{'")):
                raise Unreadable("the JSON of a message is cut short or damaged") from None
    return value


def read_turns(value: Any, role: str, where: str, notes: list[str], mapping: ColumnMapping) -> list[Turn]:
    """`role` is the speaker of text that names none. Tools, and messages that only call them, are left out."""
    turns = []
    for entry in _messages(decoded(value), role, notes, _DEEPEST):
        speaker = cell_text(entry.get("role") or entry.get("type"))
        if speaker in _UNSEEN_ITEMS or mapping.role(speaker) == "tool" or entry.get("tool_calls"):
            add_note(notes, "Left out the model's reasoning." if speaker == "reasoning" else _TOOLS)
            if not entry.get("tool_calls"):
                continue
        content = next((entry[key] for key in _CONTENT_KEYS if entry.get(key)), "")
        content = as_content(content) if isinstance(content, list) else content
        try:
            [message] = read_messages([{"role": speaker, "content": content}], where, notes, mapping)
        except UnknownSpeaker:
            raise
        except InputError:
            raise Unreadable("a message holds something that cannot be stored as a turn's text") from None
        if text := message["content"].strip():
            turns.append(Turn(message["role"], text))
    return turns


def _messages(value: Any, role: str, notes: list[str], depth: int) -> list[dict[str, Any]]:
    if value in (None, "", [], {}):
        return []
    if not isinstance(value, list | dict):
        return [{"role": role, "content": cell_text(value)}]
    entries = value if isinstance(value, list) else [value]
    if all(map(_is_message, entries)):
        return entries
    if isinstance(value, list) and all(isinstance(part, dict) and "type" in part for part in value):
        return [{"role": role, "content": value}]
    if isinstance(value, dict) and depth:
        with suppress(LookupError):
            return _messages(_inside(value, role, notes), role, notes, depth - 1)
    keys = f", among {listed(value)}" if isinstance(value, dict) else ""
    whose = "user's" if role == "user" else "chatbot's"
    raise Unreadable(f"it cannot be told which part of a call holds the {whose} words{keys}")


def _is_message(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    has_speaker = "role" in entry or entry.get("type") in _ROLE_TYPES
    has_content = any(key in entry for key in (*_CONTENT_KEYS, "tool_calls"))
    return (has_speaker and has_content) or entry.get("type") in _UNSEEN_ITEMS


def _inside(value: dict[str, Any], role: str, notes: list[str]) -> Any:
    if isinstance(messages := value.get("messages"), list):
        return (
            [{"role": "system", "content": value["system"]}, *messages] if value.get("system") else messages
        )
    if isinstance(choices := value.get("choices"), list):
        if len(choices) > 1:
            add_note(notes, SEVERAL_REPLIES)
        return choices[0]
    # Langfuse's decorator logs a function's arguments.
    if value.keys() == {"args", "kwargs"}:
        is_one = isinstance(value["args"], list) and len(value["args"]) == 1 and not value["kwargs"]
        return value["args"][0] if is_one else value["kwargs"] or value
    known = [key for key in value if fold(key) in {*_TEXT_KEYS.get(role, ()), "text", "content"}]
    if len(known) != 1:
        raise LookupError
    if len(value) > 1:
        add_note(notes, f"Read {quoted(known[0])} of a call as the turn, and ignored the fields beside it.")
    return value[known[0]]
