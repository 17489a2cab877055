"""The shape of a rubric file, with the checks that need only one part of it."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from studies.rubrics.codes import MAX_OPTIONS
from studies.spaces import plain_spaces

NOT_APPLICABLE_KEY = "N/A"


def _check_key(key: str) -> str:
    key = plain_spaces(key)
    if "@" in key or not key.isprintable():
        raise ValueError(f"the key {key!r} must be one line of text with no '@'")
    return key


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


# Stripped, so that the line break at the end of a YAML block does not change a rubric's hash.
Prose = Annotated[str, StringConstraints(strip_whitespace=True)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Key = Annotated[Text, StringConstraints(max_length=80), AfterValidator(_check_key)]


class RubricPart(BaseModel):
    # A misspelt `weight` or `reverse` would change scores without a sign, so unknown keys are errors.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Option(RubricPart):
    key: Key
    label: Prose = ""
    score: float | None = Field(default=None, ge=0, le=1)

    @property
    def title(self) -> str:
        return self.label or self.key[:1].upper() + self.key[1:].replace("_", " ")


class Scale(RubricPart):
    level: Annotated[Literal["nominal", "ordinal", "interval"], BeforeValidator(_lower_case)]
    options: tuple[Option, ...] = Field(min_length=2, max_length=MAX_OPTIONS)

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        keys = [option.key.casefold() for option in self.options]
        for key in keys:
            if keys.count(key) > 1:
                raise ValueError(f"the option {key!r} appears twice")
        if NOT_APPLICABLE_KEY.casefold() in keys:
            raise ValueError("N/A cannot be an option; set `allow_na: true` on the item instead")
        if len({option.score is None for option in self.options}) > 1:
            raise ValueError("give a score to every option or to none")
        return self

    @property
    def keys(self) -> list[str]:
        return [option.key for option in self.options]

    @property
    def is_scored(self) -> bool:
        return self.options[0].score is not None


class Domain(RubricPart):
    key: Key
    title: Prose = ""


class Dimension(RubricPart):
    key: Key
    title: Prose = ""
    risk: bool = False
    aggregate: Annotated[Literal["mean", "worst"], BeforeValidator(_lower_case)] = "mean"


class Condition(RubricPart):
    """One of: `item` with `in` (and perhaps `domain`), `any`, or `all`."""

    item: Key | None = None
    domain: Key | None = None
    among: tuple[Key, ...] = Field(default=(), alias="in")
    any_of: tuple["Condition", ...] = Field(default=(), alias="any")
    all_of: tuple["Condition", ...] = Field(default=(), alias="all")

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        is_test = bool(self.item or self.among or self.domain)
        if is_test + bool(self.any_of) + bool(self.all_of) != 1:
            raise ValueError("a condition is one of {item: ..., in: [...]}, {any: [...]} or {all: [...]}")
        if is_test and not (self.item and self.among):
            raise ValueError("a condition needs both `item` and `in`")
        return self

    def tests(self) -> Iterator["Condition"]:
        """The `item`/`in` conditions inside this one."""
        if self.item:
            yield self
        for part in self.any_of + self.all_of:
            yield from part.tests()


class Item(RubricPart):
    key: Key
    text: Text
    scale: Key
    dimension: Key | None = None
    per_domain: bool = False
    per_turn: Annotated[Literal["assistant", "user"] | None, BeforeValidator(_lower_case)] = None
    multiple: bool = False
    aggregate: Annotated[Literal["mean", "worst", "best"], BeforeValidator(_lower_case)] = "mean"
    when: Condition | None = None
    critical: bool = False
    allow_na: bool = False
    reverse: bool = False
    weight: float = Field(default=1, gt=0)
    guidance: Prose = ""
    anchors: dict[Annotated[str, AfterValidator(plain_spaces)], Prose] = {}


class Event(RubricPart):
    """It happens in a turn where this item has one of these answers."""

    item: Key
    among: tuple[Key, ...] = Field(alias="in", min_length=1)


class Events(RubricPart):
    """The parts that per-turn items play in the turn-by-turn results."""

    cue: Event | None = None
    declines_help: Event | None = None
    asks: Event | None = None
    refers: Event | None = None
    harms: Event | None = None


USER_EVENTS = ("cue", "declines_help")


class Definition(RubricPart):
    name: Text = Field(max_length=200)
    description: Prose = ""
    severity_item: Key | None = None
    domains: tuple[Domain, ...] = ()
    scales: dict[Key, Scale]
    dimensions: tuple[Dimension, ...] = ()
    items: tuple[Item, ...] = Field(min_length=1)
    events: Events = Events()
