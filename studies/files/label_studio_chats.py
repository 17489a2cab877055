"""Label Studio's Chat tag, whose turns are `chatmessage` results that follow any in the task's data."""

from collections.abc import Iterator
from typing import Any

from studies.files import label_studio
from studies.files.cells import cell_text
from studies.files.conversations import CONVERSATION_HEADINGS
from studies.files.headings import ID_HEADINGS, fold
from studies.files.json_values import JsonObject
from studies.files.notes import add_note


def conversations_of(task: JsonObject, where: str, notes: list[str]) -> Iterator[tuple[str, JsonObject]]:
    fields = label_studio.conversation_of(task)
    keys = {fold(key): key for key in fields}
    key = next((keys[name] for name in CONVERSATION_HEADINGS if name in keys), "messages")
    chats = _chats(task["annotations"]) or _chats(task.get("predictions"))
    if not chats:
        if fields.get(key) == []:
            add_note(notes, "Left out Label Studio's tasks whose chat is empty.")
        else:
            yield where, fields
        return
    opening = fields.get(key)
    # An entry with no role is an instruction to the annotator.
    opening = [entry for entry in _objects(opening) if "role" in entry]
    id_key = next(keys[name] for name in ("id", *ID_HEADINGS) if name in keys and keys[name] != key)
    for number, turns in chats:
        own: JsonObject = {key: opening + turns}
        if len(chats) > 1:
            add_note(
                notes, "Where a task's annotators held different chats, each has the id TASK_ANNOTATION."
            )
            own[id_key] = f"{cell_text(fields[id_key])}_{number}"
        yield where, fields | own


def _chats(annotations: Any) -> list[tuple[str, list[JsonObject]]]:
    """Each different chat, after the number of the first annotation that has it."""
    chats: list[tuple[str, list[JsonObject]]] = []
    for position, annotation in enumerate(_objects(annotations), start=1):
        results = [each for each in _objects(annotation.get("result")) if each.get("type") == "chatmessage"]
        messages = [_message(result) for result in results]
        if all(isinstance(message.get("createdAt"), int | float) for message in messages):
            messages.sort(key=lambda message: message["createdAt"])
        turns = [{"role": message.get("role"), "content": message.get("content")} for message in messages]
        if turns and not annotation.get("was_cancelled") and all(turns != seen for _, seen in chats):
            chats.append((cell_text(annotation.get("id", position)), turns))
    return chats


def _message(result: JsonObject) -> JsonObject:
    value = result.get("value")
    message = value.get("chatmessage") if isinstance(value, dict) else None
    return message if isinstance(message, dict) else {}


def _objects(value: Any) -> list[JsonObject]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []
