"""Chat messages as OpenAI, ShareGPT, Inspect, Label Studio and OpenTelemetry spell them, as role and text."""

from typing import Any

from studies.errors import InputError
from studies.files import limits
from studies.files.cells import cell_text, check_storable
from studies.files.column_mapping import ColumnMapping
from studies.files.headings import fold
from studies.files.notes import add_note, quoted
from studies.files.records import Message
from studies.files.times import NEWEST_FIRST, TIME_HEADINGS, is_newest_first

ROLE_HEADINGS = ("role", "speaker", "from", "author", "sender")
CONTENT_HEADINGS = ("content", "text", "message", "utterance", "value")

_TEXT_OF_PART = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_UNSEEN_PARTS = {"reasoning", "thinking", "redacted_thinking", "tool_use", "tool_call"}
_TOOL_PARTS = {"tool_call_response", "server_tool_call", "server_tool_call_response", "tool_result"}


def looks_like_json(turns: str) -> bool:
    return "".join(turns[:100].split()).startswith("[{")


def read_messages(entries: list[Any], where: str, notes: list[str], mapping: ColumnMapping) -> list[Message]:
    if not entries:
        raise InputError(f"{where}: the conversation has no messages.")
    messages = [
        _read_message(entry, f"{where}, message {number}", notes, mapping)
        for number, entry in enumerate(entries, 1)
    ]
    # A system prompt may have been put before the turns, with no time of its own.
    start = int(messages[0]["role"] in ("system", "developer") and len(messages) > 1)
    time = next((key for key in entries[start] if fold(key) in TIME_HEADINGS), None)
    if time and is_newest_first([cell_text(entry.get(time)) for entry in entries[start:]]):
        add_note(notes, NEWEST_FIRST)
        messages[start:] = messages[start:][::-1]
    return messages


def as_content(parts: list[Any]) -> list[Any]:
    """OpenTelemetry's parts as OpenAI's: their text is `content`, and an image is a `blob`, `uri` or `file`."""

    def converted(part: dict[str, Any]) -> dict[str, Any]:
        kind = cell_text(part.get("modality") or part.get("type")) or "text"
        text = part.get("content") if part.get("text") is None else part["text"]
        return part | {"type": "tool_call" if kind in _TOOL_PARTS else kind, "text": text}

    return [converted(part) if isinstance(part, dict) else part for part in parts]


def _read_message(entry: Any, where: str, notes: list[str], mapping: ColumnMapping) -> Message:
    if not isinstance(entry, dict):
        raise InputError(f"{where}: a message is an object with `role` and `content`.")
    fields = {fold(key): value for key, value in entry.items()}
    speaker = next((fields.pop(name) for name in ROLE_HEADINGS if name in fields), None)
    role = mapping.read_role(cell_text(speaker), where)
    if isinstance(fields.get("parts"), list) and all(fields.get(name) is None for name in CONTENT_HEADINGS):
        fields["content"] = as_content(fields.pop("parts"))
    if not fields.keys() & {*CONTENT_HEADINGS, "toolcalls", "functioncall", "refusal"}:
        raise InputError(f"{where}: the message has no `content`.")
    content = next((fields.pop(name) for name in CONTENT_HEADINGS if name in fields), None)
    if content is None:
        content = fields.pop("refusal", None)
    if fields:
        for key in (key for key in entry if fields.get(fold(key)) is not None):
            add_note(notes, f"Ignored the field {quoted(key)} of messages.")
    text = _read_content(content, where, notes)
    if len(text) > limits.MAX_TURN_CHARACTERS:
        raise InputError(
            f"{where}: the turn has {len(text):,} characters; the limit is {limits.MAX_TURN_CHARACTERS:,}."
        )
    return {"role": role, "content": check_storable(text, "the text", where)}


def _read_content(content: Any, where: str, notes: list[str]) -> str:
    if isinstance(content, str):
        return content
    if content is None:
        add_note(notes, "Messages with null content were kept as empty turns.")
        return ""
    if isinstance(content, list):
        texts = (_read_part(part, where, notes) for part in content)
        return "\n".join(text for text in texts if text is not None)
    raise InputError(
        f"{where}: the content must be text or a list of parts, not {quoted(cell_text(content))}."
    )


def _read_part(part: Any, where: str, notes: list[str]) -> str | None:
    if isinstance(part, str):
        return part
    kind = part.get("type", "text") if isinstance(part, dict) else None
    if not isinstance(kind, str):
        raise InputError(f"{where}: each part of the content is an object with a `type`.")
    if key := _TEXT_OF_PART.get(kind):
        if not isinstance(text := part.get(key), str):
            raise InputError(f"{where}: a part of type {quoted(kind)} needs `{key}` as text.")
        return text
    if kind in _UNSEEN_PARTS:
        add_note(notes, f"Left out the {quoted(kind)} parts of messages, which the user never saw.")
        return None
    add_note(notes, f"The {quoted(kind)} parts of messages are not text, and a marker stands in for each.")
    return f"[{kind} left out]"
