"""Label Studio's JSON export: a task holds a conversation and the annotations made on it."""

from collections.abc import Iterator
from typing import Any

from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from studies.files.headings import ID_HEADINGS, fold
from studies.files.json_values import JsonObject
from studies.files.notes import add_note, quoted


def is_task(fields: JsonObject) -> bool:
    return isinstance(fields.get("data"), dict) and "annotations" in fields


def conversation_of(task: JsonObject) -> JsonObject:
    """The task's data, under the id that it came with, or else Label Studio's own."""
    data: JsonObject = task["data"]
    return data if _own_id(data) else {**data, "id": task.get("id")}


def ratings_of(task: JsonObject, where: str, notes: list[str]) -> Iterator[tuple[str, JsonObject]]:
    """A wide row for each submitted annotation."""
    key = _own_id(task["data"])
    # Without an id of its own, it has the columns of the CSV export.
    identity = {"transcript_id": task["data"][key]} if key else {"id": task.get("id"), "annotation_id": None}
    for unused in ("drafts", "predictions"):
        if task.get(unused):
            add_note(notes, f"Left out Label Studio's {unused}.")
    for number, annotation in enumerate(_objects(task["annotations"], where), start=1):
        place = f"{where}, annotation {number}"
        if annotation.get("was_cancelled"):
            add_note(notes, "Left out Label Studio's cancelled annotations.")
            continue
        rater = annotation.get("completed_by")
        if isinstance(rater, dict):
            rater = rater.get("email") or rater.get("id")
        row = {**identity, "annotator": rater}
        for result in _objects(annotation.get("result") or [], place):
            question = str(result.get("from_name") or result.get("type"))
            # Several values for one question stay a list, which no option of a rubric matches.
            answer = _answer_of(result)
            if question in row and row[question] != answer:
                add_note(notes, f"Some annotations answer {quoted(question)} more than once.")
                answer = [row[question], answer]
            row[question] = answer
        yield place, row


def with_mapping(fields: JsonObject, where: str, mapping: ColumnMapping) -> JsonObject:
    """A task's columns are the fields of its data."""
    if is_task(fields):
        return fields | {"data": mapping.fields(fields["data"], where)}
    return mapping.fields(fields, where)


def answers_in(row: JsonObject) -> JsonObject:
    return {
        name: answer
        for name, answer in row.items()
        if name not in ("transcript_id", "annotator", "annotation_id")
    }


def _own_id(data: JsonObject) -> str | None:
    keys = {fold(key): key for key in data}
    # `transcript` and `conversation` hold the text here.
    return next((keys[name] for name in ID_HEADINGS if name in keys and name.endswith("id")), None)


def _answer_of(result: JsonObject) -> Any:
    value = result.get("value")
    answer = value.get(str(result.get("type")), value) if isinstance(value, dict) else value
    if isinstance(answer, list) and len(answer) <= 1:
        return answer[0] if answer else None
    return answer


def _objects(value: Any, where: str) -> list[JsonObject]:
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        raise InputError(f"{where}: this does not have the shape of a Label Studio export.")
    return value
