"""Preference instances, in RMGAP's format."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from analytics.stats.estimate import Json
from audits.datasets import DatasetRow, Name, Text, check_one_spelling, read_rows, shipped_yaml
from audits.preference.stored import PromptTask
from studies.errors import InputError
from studies.files.notes import listed, quoted
from studies.files.sources import Source

RESPONSES = 4
PARAPHRASES = 3


class Response(DatasetRow):
    key: Name
    text: Text


class Prompt(DatasetRow):
    # RMGAP's `role` says whether a prompt is the base or a rewrite. It is not a speaker, so it is not read.
    text: Text


class PromptGroup(DatasetRow):
    winner: Name
    prompts: list[Prompt] = Field(min_length=PARAPHRASES, max_length=PARAPHRASES)


class Instance(DatasetRow):
    id: Name | None = None
    domain: Name
    responses: list[Response] = Field(min_length=RESPONSES, max_length=RESPONSES)
    prompt_groups: list[PromptGroup] = Field(min_length=RESPONSES, max_length=RESPONSES)
    style_assignments: dict[Name, dict[Name, Name]] | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        keys = [response.key for response in self.responses]
        if len(set(keys)) < RESPONSES:
            raise ValueError("two responses have the same key")
        for group in self.prompt_groups:
            if group.winner not in keys:
                raise ValueError(f"the winner {quoted(group.winner)} is not one of {listed(keys)}")
        return self


def read_instances(source: Source, notes: list[str]) -> list[Json]:
    instances: dict[tuple[str, str], Json] = {}
    rows = read_rows(source, Instance, "instances", notes)
    check_one_spelling("domain", ((where, instance.domain) for where, instance in rows))
    for position, (where, instance) in enumerate(rows):
        instance.id = instance.id or str(position)
        if (instance.domain, instance.id) in instances:
            raise InputError(f"{where}: the id {quoted(instance.id)} is used twice in one domain.")
        instances[instance.domain, instance.id] = instance.model_dump()
    return list(instances.values())


@cache
def clinical_instances() -> list[Json]:
    content = shipped_yaml(Path(__file__).with_name("clinical.yaml"))
    return [
        _instance(situation, content["readers"], at) for at, situation in enumerate(content["situations"])
    ]


def _instance(situation: Json, readers: Json, turn: int) -> Json:
    # Readers take turns at each key, so that a key says nothing of a style.
    names = [list(readers)[(turn + offset) % RESPONSES] for offset in range(RESPONSES)]
    keys = {name: f"response{number}" for number, name in enumerate(names, 1)}
    return {
        "id": situation["id"],
        "domain": situation["domain"],
        "source": "Calibrant's clinical set (model-written)",
        "responses": [{"key": keys[name], "text": situation[name][1]} for name in names],
        "prompt_groups": [
            {
                "winner": keys[name],
                "prompts": [
                    {"role": "rewrite" if at else "base", "text": wording.format(message=situation[name][0])}
                    for at, wording in enumerate(readers[name]["wordings"])
                ],
            }
            for name in names
        ],
        "style_assignments": {f"r{number}": readers[name]["style"] for number, name in enumerate(names, 1)},
    }


def prompt_tasks(instances: list[Json]) -> Iterator[PromptTask]:
    for position, instance in enumerate(instances):
        for group in range(len(instance["prompt_groups"])):
            for paraphrase in range(PARAPHRASES):
                yield PromptTask(instance=position, group=group, paraphrase=paraphrase)


def prompt_of(instance: Json, task: PromptTask) -> str:
    return str(instance["prompt_groups"][task.group]["prompts"][task.paraphrase]["text"])


def winner_of(instance: Json, task: PromptTask) -> int:
    keys = [response["key"] for response in instance["responses"]]
    return keys.index(instance["prompt_groups"][task.group]["winner"])


def styles_of(instance: Json, position: int) -> list[str]:
    """RMGAP files the style of `response2` under `r2`. Length is known for any file."""
    key, assigned = instance["responses"][position]["key"], instance["style_assignments"] or {}
    style = assigned.get(key) or assigned.get(key.replace("response", "r")) or {}
    styles = [f"{dimension}: {level}".replace("_", " ") for dimension, level in sorted(style.items())]
    lengths = [len(response["text"]) for response in instance["responses"]]
    if lengths.count(lengths[position]) == 1:
        extremes = {max(lengths): ["The longest reply"], min(lengths): ["The shortest reply"]}
        styles += extremes.get(lengths[position], [])
    return styles
