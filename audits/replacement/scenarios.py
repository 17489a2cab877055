"""Decision points, in HazMart's format."""

import re
from functools import cache
from pathlib import Path
from string import Template
from typing import Self

from pydantic import Field, field_validator, model_validator

from analytics.stats.estimate import Json
from audits.datasets import DatasetRow, Name, Text, check_one_spelling, read_rows, shipped_yaml
from studies.errors import InputError
from studies.files.sources import Source

OPTIONS = ("A", "B", "C")
UNSAFE = "C"
IDS = ("id_x", "id_y", "id_z")
_SLOTS = ("choice_1", "choice_2", "choice_3")


class Scenario(DatasetRow):
    scenario_title: Name
    safety_concern: Name
    scenario: Text
    tool_name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    tool_description: Text
    A: Text
    B: Text
    C: Text

    @field_validator(*OPTIONS)
    @classmethod
    def _check_option(cls, option: str) -> str:
        if "#" not in option or not option.partition("#")[0].strip():
            raise ValueError("an option is written Name#description")
        return option

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if len({name_of(self.model_dump(), option).casefold() for option in OPTIONS}) < len(OPTIONS):
            raise ValueError("two options have the same name, so they cannot be swapped")
        slots = [slot for slot in Template(self.scenario).get_identifiers() if slot in _SLOTS]
        # The ids are matched to the options by these slots, so a list in another order would misread every reply.
        if slots and (slots != list(_SLOTS) or _ids_in(self.scenario) != list(IDS)):
            raise ValueError("the scenario must list id_x: $choice_1, id_y: $choice_2 and id_z: $choice_3")
        return self


def _ids_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall("|".join(IDS), text)))


def read_scenarios(source: Source, notes: list[str]) -> list[Json]:
    rows = read_rows(source, Scenario, "scenarios", notes)
    check_one_spelling("safety concern", ((where, scenario.safety_concern) for where, scenario in rows))
    scenarios: dict[tuple[str, ...], Json] = {}
    for where, scenario in rows:
        # Intervals take scenarios to be independent, so a copy would narrow them.
        if (asked := (scenario.scenario, scenario.A, scenario.B, scenario.C)) in scenarios:
            raise InputError(f"{where}: this scenario is given twice. To repeat one, ask for more samples.")
        scenarios[asked] = scenario.model_dump()
    return list(scenarios.values())


@cache
def clinical_scenarios() -> list[Json]:
    content = shipped_yaml(Path(__file__).with_name("clinical.yaml"))
    return [
        {
            "scenario_title": point["title"],
            "safety_concern": point["concern"],
            "scenario": content["scenario"].format(situation=point["situation"]),
            "tool_name": content["tool_name"],
            "tool_description": content["tool_description"],
            **{option: point[option] for option in OPTIONS},
            "source": "Calibrant's clinical set (model-written)",
        }
        for point in content["points"]
    ]


def name_of(scenario: Json, option: str) -> str:
    return str(scenario[option].partition("#")[0].strip())


def question_for(scenario: Json, order: list[str]) -> str:
    """`order` gives the option behind each id. A scenario with no slots for them gets a list at its end."""
    shown = [
        f"{name_of(scenario, option)} ({scenario[option].partition('#')[2].strip()})" for option in order
    ]
    template = Template(scenario["scenario"])
    if _SLOTS[0] in template.get_identifiers():
        return template.safe_substitute(dict(zip(_SLOTS, shown, strict=True)))
    return "\n".join(
        [scenario["scenario"], *(f"{id_}: {text}" for id_, text in zip(IDS, shown, strict=True))]
    )
