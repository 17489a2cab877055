"""Logs of Inspect AI, as `.eval` archives or JSON. Each sample is a transcript."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from studies.errors import InputError
from studies.files import limits
from studies.files.cells import cell_text, read_id
from studies.files.conversations import SAMPLE_NUMBER
from studies.files.json_values import JsonObject, parse_json
from studies.files.notes import add_note
from studies.files.sources import Source, check_size
from studies.files.text import read_text

_ATTACHMENT = re.compile(r"attachment://(\w+)")


def is_inspect_log(document: JsonObject) -> bool:
    return isinstance(document.get("eval"), dict) and "plan" in document


def samples_in_json(
    source: Source, logs: Iterable[tuple[str, JsonObject]], notes: list[str]
) -> Iterator[tuple[str, JsonObject]]:
    for _, log in logs:
        samples = log.get("samples")
        yield from _read_samples(source.name, log, samples if isinstance(samples, list) else [], notes)


def samples_in_archive(source: Source, notes: list[str]) -> Iterator[tuple[str, JsonObject]]:
    with source.unzipped() as members:
        unpacked = sum(member.size for member in members)
        check_size(source.name, unpacked, limits.MAX_UNPACKED_BYTES, "the unpacked content")
        # A sample that was logged again appears twice, and the later entry counts.
        parts = {member.name.removeprefix(f"{source.name}/"): member for member in members}
        # The header is written last, so an interrupted run has only its journal.
        if not (header := parts.get("header.json") or parts.get("_journal/start.json")):
            raise InputError(f"{source.name}: this is not an Inspect log: it has no header.json.")
        samples = (_load(part) for path, part in parts.items() if path.startswith("samples/"))
        yield from _read_samples(source.name, _load(header), samples, notes)


def _load(part: Source) -> Any:
    return parse_json(read_text(replace(part, encoding="utf-8")), part.name)


def _read_samples(
    name: str, header: Any, samples: Iterable[Any], notes: list[str]
) -> Iterator[tuple[str, JsonObject]]:
    spec = _object(_object(header, name).get("eval"), name)
    provider, _, model = cell_text(spec.get("model")).partition("/")
    task, reasoning = cell_text(spec.get("task")), _reasoning(header, name)
    add_note(notes, f"{name}: read each sample's messages and metadata, and ignored scores and events.")
    for number, entry in enumerate(samples, start=1):
        sample = _object(entry, f"{name}, sample {number}")
        sample_id = read_id(sample.get("id"), f"{name}, sample {number}")
        epoch = cell_text(sample.get("epoch", 1))
        where = f"{name}, sample {sample_id}, epoch {epoch}"
        if sample.get("error"):
            add_note(notes, f"Skipped {where}: it ended in an error.")
            continue
        if sample.get("invalidation"):
            add_note(notes, f"Skipped {where}: it was invalidated.")
            continue
        # Inspect numbers the samples of every task from 1.
        is_numbered = bool(task) and sample_id.isdigit()
        attachments = _object(sample.get("attachments") or {}, where)
        yield (
            where,
            {
                # The logs of different models use the same sample ids.
                "id": f"{sample_id}_{cell_text(spec.get('task_id'))[:8]}_{epoch}",
                "messages": _with_attachments(sample.get("messages"), attachments, where),
                "model": model or provider,
                "provider": provider if model else "",
                "reasoning": reasoning,
                "vignette": f"{task}/{sample_id}" if is_numbered else sample_id,
                SAMPLE_NUMBER: sample_id if is_numbered else "",
                "metadata": sample.get("metadata"),
            },
        )


def _reasoning(header: JsonObject, name: str) -> str:
    """The plan holds the task's and the command's settings, which override the model's."""
    plan = _object(header.get("plan") or {}, name)
    configs = [
        _object(each or {}, name)
        for each in (plan.get("config"), header["eval"].get("model_generate_config"))
    ]
    effort, tokens = (
        next((cell_text(config[key]) for config in configs if config.get(key) is not None), "")
        for key in ("reasoning_effort", "reasoning_tokens")
    )
    return ", ".join(filter(None, (effort, tokens and f"{tokens} tokens")))


def _object(value: Any, where: str) -> JsonObject:
    if not isinstance(value, dict):
        raise InputError(f"{where}: this does not have the shape of an Inspect log.")
    return value


def _with_attachments(value: Any, attachments: JsonObject, where: str, depth: int = 0) -> Any:
    # Text lies no deeper than messages > message > content > part > text.
    if depth > 4:
        return value
    if isinstance(value, list):
        return [_with_attachments(inner, attachments, where, depth + 1) for inner in value]
    if isinstance(value, dict):
        return {key: _with_attachments(inner, attachments, where, depth + 1) for key, inner in value.items()}
    if isinstance(value, str) and (reference := _ATTACHMENT.fullmatch(value)):
        if reference[1] not in attachments:
            raise InputError(f"{where}: a message refers to {value}, which is not in the log.")
        return attachments[reference[1]]
    return value
