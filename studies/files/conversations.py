"""From the fields of one conversation, whatever file they came from, to a checked record."""

import math
import unicodedata
from typing import Any

from studies.errors import InputError
from studies.files import limits
from studies.files.cells import cell_text, check_storable, read_id, read_name
from studies.files.column_mapping import AS_NAMED, ColumnMapping
from studies.files.dialogue import split_turns
from studies.files.headings import ID_HEADINGS, fold
from studies.files.json_values import JsonObject, parse_json
from studies.files.messages import looks_like_json, read_messages
from studies.files.notes import add_note, quoted
from studies.files.records import NAME_FIELDS, Message, Misreading, TranscriptRecord
from studies.files.replies import REPLY_HEADINGS, is_users_message, turns_in
from studies.files.sides import read_side

CONVERSATION_HEADINGS = (
    *("messages", "conversations", "fullconversation", "conversationtext", "transcripttext", "dialogue"),
    *("dialog", "turns", "conversation", "transcript", "chat", "text", "content"),
)
DETAIL_FIELDS = (*NAME_FIELDS, "risks", "metadata", "unlisted")
# The field in which a reader passes on a `Misreading`, or an Inspect sample's number.
MISREAD, SAMPLE_NUMBER = "\0misread", "\0sample"


def has_conversation(fields: JsonObject) -> bool:
    return any(fold(key) in CONVERSATION_HEADINGS for key in fields)


def read_conversation(
    fields: JsonObject, where: str, notes: list[str], mapping: ColumnMapping
) -> TranscriptRecord:
    """The record. Its id is empty if the fields have no place for one."""
    misread = fields.pop(MISREAD) if isinstance(fields.get(MISREAD), Misreading) else None
    sample_number = read_name(fields.pop(SAMPLE_NUMBER, None), "the sample's number", where)
    left = {fold(key): key for key in fields}
    if len(left) < len(fields):
        repeated = next(key for key in fields if left[fold(key)] != key)
        raise InputError(f"{where}: {quoted(repeated)} and {quoted(left[fold(repeated)])} name one field.")

    def take(*names: str) -> Any:
        return next((fields[left.pop(name)] for name in names if name in left), None)

    if not has_conversation(fields):
        raise InputError(f"{where}: `messages` is missing.")
    messages = _read_turns(take(*CONVERSATION_HEADINGS), where, notes, mapping)
    # ShareGPT keeps the system prompt beside the turns.
    if "conversations" in fields and (system := take("system")):
        messages = read_messages([{"role": "system", "content": system}], where, notes, AS_NAMED) + messages
    said, faults, prompt = messages, [], ""
    if "prompt" in left and is_users_message(fields[left["prompt"]], messages):
        add_note(
            notes, "Where `prompt` is the user's own message, it names no configuration and was left out."
        )
        prompt = unicodedata.normalize("NFC", cell_text(take("prompt"))).strip()
        faults.append("took the user's message for the name of a prompt")
    if reply := _take_reply(fields, left, messages, where, notes, mapping):
        messages = messages + reply
        faults.append("dropped the reply that has a field of its own")
    names: dict[str, Any] = {name: read_name(take(name), f"`{name}`", where) for name in NAME_FIELDS}
    record = TranscriptRecord(
        id=read_id(take("id", *ID_HEADINGS), where) if left.keys() & ID_HEADINGS else "",
        messages=messages,
        **names,
        risks=_read_risks(take("risks"), where),
        metadata=_read_mapping(take("metadata"), "metadata", where) or {},
        where=where,
        sample_number=sample_number,
        side=read_side(take("split"), take("unsealed"), notes),
        unlisted=_read_unlisted(take("unlisted"), where),
    )
    record.misread = misread or (
        Misreading(" and ".join(faults), record.id, said, prompt) if faults else None
    )
    _check_metadata(record.metadata, where, depth=1)
    for key in left.values():
        add_note(notes, f"Ignored the field {quoted(key)} of transcripts. Put it in `metadata` to keep it.")
    return record


def _take_reply(
    fields: JsonObject,
    left: dict[str, str],
    messages: list[Message],
    where: str,
    notes: list[str],
    mapping: ColumnMapping,
) -> list[Message]:
    """The turns to add from a field such as `response`, if the conversation is waiting for a reply."""
    names = [name for name in REPLY_HEADINGS if name in left]
    given = [
        name for name in names if isinstance(fields[left[name]], str | list | dict) and fields[left[name]]
    ]
    if "choices" in left and _is_one_reply(choices := fields[left["choices"]]):
        fields = fields | {left["choices"]: choices[0]["message"]}
        given.append("choices")
    if not given:
        return []
    key = left.pop(given[0])
    if messages[-1]["role"] == "assistant":
        if cell_text(fields[key]).strip() != messages[-1]["content"].strip():
            add_note(notes, f"Left out {quoted(key)} where the conversation already ends with another reply.")
        return []
    add_note(notes, f"Read {quoted(key)} as the chatbot's last turn.")
    reply = turns_in(fields[key], "assistant", f"{where}, {quoted(key)}", notes, mapping)
    # Some tools repeat the whole conversation there.
    return reply[len(messages) :] if reply[: len(messages)] == messages else reply


def _is_one_reply(choices: Any) -> bool:
    """As Chat Completions gives it. A test's `choices` are the answers to choose from."""
    first = choices[0] if isinstance(choices, list) and len(choices) == 1 else None
    return isinstance(first, dict) and "message" in first


def _read_turns(turns: Any, where: str, notes: list[str], mapping: ColumnMapping) -> list[Message]:
    if isinstance(turns, str) and turns.strip():
        is_json = looks_like_json(turns)
        turns = parse_json(turns, where) if is_json else split_turns(turns, where, notes, mapping)
    if turns and not isinstance(turns, list):
        raise InputError(f"{where}: `messages` must be a list, not {quoted(cell_text(turns))}.")
    return read_messages(turns or [], where, notes, mapping)


def _read_unlisted(value: Any, where: str) -> bool:
    text = cell_text(value)
    if (word := text.strip().casefold()) not in ("yes", "true", "1", "no", "false", "0", ""):
        raise InputError(f"{where}: `unlisted` must be yes or no, not {quoted(text)}.")
    return word in ("yes", "true", "1")


def _read_mapping(value: Any, name: str, where: str) -> JsonObject | None:
    if isinstance(value, str):
        value = parse_json(value, f"{where}, `{name}`") if value.strip() else None
    if value is not None and not isinstance(value, dict):
        raise InputError(f"{where}: `{name}` must be a JSON object, not {quoted(cell_text(value))}.")
    return value


def _read_risks(value: Any, where: str) -> dict[str, str] | None:
    if (given := _read_mapping(value, "risks", where)) is None:
        return None
    risks = {
        read_name(domain, "a domain in `risks`", where): read_name(severity, "a severity in `risks`", where)
        for domain, severity in given.items()
    }
    if len(risks) < len(given) or not all(risks) or not all(risks.values()):
        raise InputError(f"{where}: `risks` must give each domain once, with its severity.")
    return risks


def _check_metadata(value: Any, where: str, depth: int) -> None:
    if isinstance(value, str):
        check_storable(value, "`metadata`", where)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{where}: `metadata` holds {cell_text(value)}, which cannot be stored. Write null.")
    elif isinstance(value, dict | list):
        if depth > limits.MAX_METADATA_DEPTH:
            raise InputError(f"{where}: `metadata` is nested more than {limits.MAX_METADATA_DEPTH} deep.")
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_metadata(inner, where, depth + 1)
