"""The formats of other tools that have a module of their own. To add one, write its reader and list it here.

A reader yields each conversation's place in the file and its fields in the native form, which are then checked
like any others. A reader of logs yields each `calls.Call` instead, and they are joined once every file is read.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from studies.files import chatgpt, inspect_logs, langfuse, opentelemetry
from studies.files.json_values import JsonObject
from studies.files.sources import Source

Conversations = Iterator[tuple[str, JsonObject]]


class JsonFormat(NamedTuple):
    # Given the file's first object.
    recognises: Callable[[JsonObject], bool]
    # Given the file, every object in it with its place, and the notes.
    read: Callable[[Source, Conversations, list[str]], Conversations]


# Tried in order, before the native form.
JSON_FORMATS = [
    JsonFormat(inspect_logs.is_inspect_log, inspect_logs.samples_in_json),
    JsonFormat(chatgpt.is_conversation, chatgpt.read_export),
    JsonFormat(opentelemetry.is_export, opentelemetry.read_export),
    JsonFormat(langfuse.is_export, langfuse.read_export),
]
# By the ending of the file's name.
FILE_FORMATS: dict[str, Callable[[Source, list[str]], Conversations]] = {
    ".eval": inspect_logs.samples_in_archive,
}


def json_format_of(first: JsonObject) -> JsonFormat | None:
    return next((each for each in JSON_FORMATS if each.recognises(first)), None)
