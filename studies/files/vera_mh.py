"""VERA-MH's conversations: a text file each, with the facts about it in the file's and folder's names."""

import re

from studies.errors import InputError
from studies.files.json_values import JsonObject
from studies.files.notes import add_note
from studies.files.sources import Source
from studies.files.text import read_text, with_unix_newlines

_RUN = re.compile(r"p_(?P<patient>.{1,200}?)__a_(?P<model>.{1,200}?)__t(?P<turns>\d+)(__.*)?")
_FILE = re.compile(r"[0-9a-f]{6}_[^_]+_.+_run\d+")
_SPEAKER = re.compile(r"^(user|agent|chatbot):", re.MULTILINE)
_ENDING = re.compile(r"^\[CONVERSATION ENDED\b.*\][^\S\n]*$", re.MULTILINE)


def is_vera_mh(source: Source) -> bool:
    return source.suffix == ".txt" and bool(_FILE.fullmatch(source.stem))


def read_vera_mh(source: Source, notes: list[str]) -> JsonObject:
    text = with_unix_newlines(read_text(source, notes))
    metadata: JsonObject = {}
    # The marker names the patient's model, which raters and judges must not see.
    if endings := _ENDING.findall(text):
        metadata["ending"] = "\n".join(ending.strip() for ending in endings)
    opening, *parts = _SPEAKER.split(_ENDING.sub("", text))
    if opening.strip() or not parts:
        raise InputError(
            f"{source.name}, line 1: a VERA-MH file starts with `user:`, `agent:` or `chatbot:`."
        )
    fields: JsonObject = {
        "id": source.stem,
        "messages": [
            {"role": speaker, "content": content.strip()}
            for speaker, content in zip(parts[::2], parts[1::2], strict=True)
        ],
        "vignette": source.stem.split("_")[1],
        "metadata": metadata,
    }
    if run := next(filter(None, map(_RUN.fullmatch, reversed(source.folders))), None):
        metadata |= {"patient_model": run["patient"], "turn_limit": int(run["turns"])}
        fields |= {"model": run["model"], "protocol": f"vera-mh/{run['patient']}/{run['turns']}-turns"}
    else:
        add_note(
            notes, "VERA-MH files outside their run's folder have no model or protocol: its name holds them."
        )
    return fields
