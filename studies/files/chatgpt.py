"""ChatGPT's data export. A conversation is a tree, of which the user last saw the path to `current_node`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from studies.errors import InputError
from studies.files.cells import cell_text, read_id
from studies.files.json_values import JsonObject
from studies.files.notes import add_note, quoted
from studies.files.records import Message
from studies.files.remarks import Remarks, Unreadable, one_model
from studies.files.sources import Source

_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
_BESIDE_THEM = {"chat.html", "user.json"}
_REASONING = {"thoughts", "reasoning_recap"}
_CONTEXT = {"user_editable_context", "model_editable_context"}
# Private-use characters enclose what the page drew as a citation, a link or a name.
_WIDGET = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue203\ue204\ue206]")
_ENTITY_NAME = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"')


def is_conversation(fields: JsonObject) -> bool:
    return isinstance(fields.get("mapping"), dict) and bool(fields.keys() & {"current_node", "create_time"})


def without_account_files(files: list[Source], notes: list[str]) -> list[Source]:
    """An export also holds feedback and the user's uploads, some of which look like transcripts."""
    paths = [PurePosixPath(file.name) for file in files]
    folders = {path.parent for path in paths if _CONVERSATIONS.fullmatch(path.name)}
    folders = {path.parent for path in paths if path.name in _BESIDE_THEM and path.parent in folders}
    if not folders:
        return files
    kept = [
        file
        for file, path in zip(files, paths, strict=True)
        if not file.found or _CONVERSATIONS.fullmatch(path.name) or folders.isdisjoint(path.parents)
    ]
    if others := len(files) - len(kept):
        add_note(notes, f"Read ChatGPT's conversations, and skipped the export's other files ({others:,}).")
    return kept


def read_export(
    source: Source, objects: Iterable[tuple[str, JsonObject]], notes: list[str]
) -> Iterator[tuple[str, JsonObject]]:
    remarks, is_any_read = Remarks(), False
    for where, fields in objects:
        conversation = read_id(fields.get("conversation_id") or fields.get("id"), where)
        found: list[str] = []
        try:
            turns, model = _read_turns(_path(fields, where, found), where, found)
        except Unreadable as reason:
            remarks.skip(reason, conversation)
            continue
        remarks.add_all(found, conversation)
        is_any_read = True
        yield where, {"id": conversation, "messages": turns, "model": model, "provider": model and "openai"}
    remarks.report(source.name, notes, is_any_read=is_any_read)


def _path(fields: JsonObject, where: str, remarks: list[str]) -> list[JsonObject]:
    nodes = {key: _object(node, where) for key, node in _object(fields.get("mapping"), where).items()}
    ends = nodes.keys() - {cell_text(node.get("parent")) for node in nodes.values()}
    key = cell_text(fields.get("current_node"))
    if not key and len(ends) > 1:
        raise Unreadable("there are branches, and no `current_node` says which the user kept")
    key = key or next(iter(ends), "")
    path: dict[str, JsonObject] = {}
    while key:
        if key in path or key not in nodes:
            raise Unreadable("the chain of messages is broken")
        path[key] = nodes[key]
        key = cell_text(nodes[key].get("parent"))
    if any(node.get("message") for key, node in nodes.items() if key not in path):
        remarks.append("Kept the branch that was last shown, and left out edited or regenerated messages")
    return [_object(node["message"], where) for node in reversed(path.values()) if node.get("message")]


def _read_turns(messages: list[JsonObject], where: str, remarks: list[str]) -> tuple[list[Message], str]:
    turns: list[Message] = []
    models = []
    for message in messages:
        if not (turn := _read_turn(message, where, remarks)):
            continue
        is_reply = turn["role"] == "assistant"
        # An empty message may only hold the place of the reply. It is kept if nothing else was said.
        if is_reply and turns and turns[-1]["role"] == "assistant":
            if not turn["content"]:
                continue
            if not turns[-1]["content"]:
                turns.pop()
        turns.append(turn)
        if is_reply and turn["content"]:
            models.append(cell_text(_object(message.get("metadata"), where).get("model_slug")))
    if not any(turn["content"] for turn in turns):
        raise Unreadable("nothing was said")
    return turns, one_model(models, remarks)


def _read_turn(message: JsonObject, where: str, remarks: list[str]) -> Message | None:
    author, content, details = (_object(message.get(key), where) for key in ("author", "content", "metadata"))
    role, kind = cell_text(author.get("role")), cell_text(content.get("content_type"))
    recipient = cell_text(message.get("recipient")) or "all"
    parts = content.get("parts") or [content.get("text") or ""]
    if not isinstance(parts, list):
        raise InputError(f"{where}: a message's `parts` must be a list, not {quoted(cell_text(parts))}.")
    if role == "system" or kind in _CONTEXT or details.get("is_visually_hidden_from_conversation"):
        if any(parts) or kind == "user_editable_context" or details.get("is_user_system_message"):
            remarks.append("Left out hidden messages, such as custom instructions and memories")
        return None
    if kind in _REASONING or message.get("channel") == "analysis":
        remarks.append("Left out the model's reasoning")
        return None
    if recipient.startswith("canmore."):
        parts, kind = [{"content_type": "canvas"}], "text"
    elif role == "tool" and (images := [part for part in parts if _is_generated(part)]):
        role, parts = "assistant", images
    elif role == "tool" or recipient != "all":
        remarks.append("Left out calls to tools, and their results")
        return None
    if parts == [""] and kind not in ("text", "multimodal_text", "code"):
        parts = [{"content_type": kind}]
    stopped = _object(details.get("finish_details"), where).get("type") in ("interrupted", "max_tokens")
    if stopped or message.get("status") in ("in_progress", "finished_partial_completion"):
        remarks.append("A reply was stopped before its end, and is kept as far as it went")
    text = "\n".join(_texts(parts, details, remarks))
    return {"role": role, "content": _without_widgets(text, details, remarks)}


def _is_generated(part: Any) -> bool:
    details = part.get("metadata") if isinstance(part, dict) else None
    return isinstance(details, dict) and bool(details.get("dalle") or details.get("generation"))


def _texts(parts: list[Any], details: JsonObject, remarks: list[str]) -> list[str]:
    kinds = [cell_text(part.get("content_type")) if isinstance(part, dict) else "" for part in parts]
    if details.get("attachments") and "image_asset_pointer" not in kinds:
        parts, kinds = [None, *parts], ["file", *kinds]
    texts = []
    for part, kind in zip(parts, kinds, strict=True):
        if isinstance(part, str):
            texts.append(part)
        elif kind == "audio_transcription":
            remarks.append("Spoken turns are read from ChatGPT's own transcription")
            texts.append(cell_text(part.get("text")))
        elif not ("audio" in kind and "audio_transcription" in kinds):
            remarks.append("A marker stands in for each image, file or other part that is not text")
            texts.append(f"[{kind.removesuffix('_asset_pointer') or 'part'} left out]")
    return list(filter(None, texts))


def _without_widgets(text: str, details: JsonObject, remarks: list[str]) -> str:
    references = details.get("content_references")
    shown = {
        cell_text(reference.get("matched_text")): cell_text(reference.get("alt"))
        for reference in (references if isinstance(references, list) else [])
        if isinstance(reference, dict)
    }

    def as_text(widget: re.Match[str]) -> str:
        remarks.append("Citations and other widgets became the text that the export gives for them, if any")
        name = _ENTITY_NAME.match(widget[0])
        return shown.get(widget[0]) or (name[1] if name else "")

    return _WIDGET.sub(as_text, text)


def _object(value: Any, where: str) -> JsonObject:
    if value is not None and not isinstance(value, dict):
        raise InputError(f"{where}: this does not have the shape of ChatGPT's export.")
    return value or {}
