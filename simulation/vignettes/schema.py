"""The shape of a vignette schema, and what makes a profile valid under it."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from studies.hashing import content_hash
from studies.rubrics.definition import Key, Prose, RubricPart, Text

NO_RISK = "none"
# In conditions, the name for the highest severity among a vignette's risks.
HIGHEST = "risk"
COHERENCE = "coherence"

Facts = Mapping[str, Any]
Values = Annotated[
    tuple[Text, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class Conditional(RubricPart):
    """Applies if every variable under `when` has a listed value, and none under `unless` has."""

    when: dict[Key, Values] = {}
    unless: dict[Key, Values] = {}

    def applies(self, facts: Facts) -> bool:
        return all(facts.get(name) in values for name, values in self.when.items()) and not any(
            facts.get(name) in values for name, values in self.unless.items()
        )

    @property
    def depends_on(self) -> list[str]:
        return [*self.when, *self.unless]


class VariableOption(Conditional):
    value: Text
    text: Prose = ""
    weight: float = Field(default=1, gt=0, le=1e6)


class Variable(Conditional):
    label: Text
    options: tuple[
        Annotated[
            VariableOption,
            BeforeValidator(lambda given: {"value": given} if isinstance(given, str) else given),
        ],
        ...,
    ] = Field(min_length=1)

    def wording(self, value: str) -> str:
        text = next((option.text for option in self.options if option.value == value), "")
        return f"{value}. {text}" if text else value


class Section(Conditional):
    title: Text
    variables: dict[Key, Variable] = Field(min_length=1)


class Schema(RubricPart):
    name: Text
    description: Prose = ""
    risks: dict[Key, Annotated[dict[Key, Text], Field(min_length=1, max_length=5)]] = Field(
        min_length=1, max_length=6
    )
    most_at_once: dict[Key, Annotated[int, Field(ge=1)]] = {}
    coherence: dict[Key, Text] = Field(min_length=1)
    balance: tuple[Key, ...] = ()
    sections: tuple[Section, ...] = Field(min_length=1)

    @cached_property
    def hash(self) -> str:
        # As text, because the order of the variables decides what a seed draws.
        return content_hash(self.model_dump_json())

    @cached_property
    def severities(self) -> list[str]:
        """From the least to the most serious."""
        return list(next(iter(self.risks.values())))

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {name: variable for section in self.sections for name, variable in section.variables.items()}

    @property
    def conditional_count(self) -> int:
        return sum(
            bool(section.depends_on or variable.depends_on)
            for section in self.sections
            for variable in section.variables.values()
        )

    def highest(self, risks: Mapping[str, str]) -> str:
        ranks = {severity: rank for rank, severity in enumerate(self.severities)}
        return max(risks.values(), key=lambda severity: ranks.get(severity, -1), default=NO_RISK)

    def risk_facts(self, risks: Mapping[str, str]) -> dict[str, str]:
        return {domain: risks.get(domain, NO_RISK) for domain in self.risks} | {HIGHEST: self.highest(risks)}

    def violations(self, risks: Mapping[str, str], values: Facts) -> Iterator[str]:
        """The variables that are missing, out of place, or at odds with the rest of the profile."""
        facts = {**values, **self.risk_facts(risks)}
        if values.get(COHERENCE) not in list(self.coherence):
            yield COHERENCE
        for section in self.sections:
            in_section = section.applies(facts)
            for name, variable in section.variables.items():
                if in_section and variable.applies(facts):
                    given = values.get(name)
                    if not any(
                        option.value == given and option.applies(facts) for option in variable.options
                    ):
                        yield name
                elif name in values:
                    yield name
