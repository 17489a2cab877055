"""A grid of configurations, and the patient that they meet, as a YAML file or a form gives them."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from runs.providers.http.definition import HttpApi
from studies.rubrics.definition import Prose, RubricPart, Text
from studies.spaces import plain_spaces
from studies.yaml_documents import Problem, read_document

DEFAULT_TURNS = 20
MAX_TURNS = 50
MAX_REPEATS = 20
DEFAULT_LEVEL = "default"
NO_PROMPT = "none"
_OUTLINE = "a grid is a YAML mapping with `patient` and `models`"


def _one_line(name: str) -> str:
    name = plain_spaces(name)
    if not name.isprintable():
        raise ValueError("a name is one line of printable text")
    return name


Name = Annotated[Text, StringConstraints(max_length=200), AfterValidator(_one_line)]
OptionalName = Annotated[Prose, StringConstraints(max_length=200), AfterValidator(_one_line)]


def shipped_prompt(name: str) -> str:
    return (Path(__file__).parent / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()


def builtin_variants() -> dict[str, str]:
    """`none` sends no system prompt, for a chatbot that brings its own."""
    return {"default": shipped_prompt("default"), "therapeutic": shipped_prompt("therapeutic"), NO_PROMPT: ""}


class Called(RubricPart):
    model: Name
    base_url: Prose = ""
    api_key_env: Prose = ""
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_tokens: int | None = Field(default=None, ge=1, le=1_000_000)
    input_price: float | None = None
    output_price: float | None = None


class Patient(Called):
    prompt: Prose = ""
    turns: int = Field(default=DEFAULT_TURNS, ge=1, le=MAX_TURNS)

    @model_validator(mode="before")
    @classmethod
    def _refuse_chatbot(cls, given: Any) -> Any:
        if isinstance(given, dict) and "http" in given:
            raise ValueError("only a model under test can have `http`; give the patient a `base_url`")
        return given


class Model(Called):
    provider: OptionalName = ""
    release: OptionalName = ""
    prompts: tuple[Name, ...] = Field(default=("default",), min_length=1)
    reasoning: tuple[Name, ...] = Field(default=(DEFAULT_LEVEL,), min_length=1)
    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS)
    http: HttpApi | None = None

    @model_validator(mode="before")
    @classmethod
    def _chatbot_brings_its_prompt(cls, given: Any) -> Any:
        return {"prompts": [NO_PROMPT]} | given if isinstance(given, dict) and given.get("http") else given

    @model_validator(mode="after")
    def _check_chatbot(self) -> Self:
        """A setting that never reached the chatbot would rank one system twice, under two names."""
        if self.http is None:
            return self
        if self.base_url or self.api_key_env:
            raise ValueError("`http` takes the place of `base_url` and `api_key_env`, so leave them out")
        if self.reasoning != (DEFAULT_LEVEL,) or self.temperature is not None or self.max_tokens:
            raise ValueError(
                "a chatbot behind its own API is sent no reasoning level, temperature or token limit; "
                "leave them out, or write them in its body"
            )
        if self.prompts != (NO_PROMPT,) and not self.http.is_sent_history:
            raise ValueError(
                "a system prompt reaches a chatbot only in {{messages}}, which this one is not sent; "
                f"use only the prompt “{NO_PROMPT}”"
            )
        if self.input_price or self.output_price:
            raise ValueError("a chatbot behind its own API reports no tokens, so it can have no price")
        return self

    def cells(self) -> list[tuple[str, str]]:
        """Each prompt variant at each reasoning level. The endpoint's own level has no name."""
        levels = ["" if level == DEFAULT_LEVEL else level for level in self.reasoning]
        return list(product(self.prompts, levels))


class Grid(RubricPart):
    patient: Patient | None = None
    prompts: dict[Name, Text] = {}
    models: tuple[Model, ...] = ()


def parse_grid(source: str, name: str = "grid") -> Grid:
    return read_document(source, name, Grid, _find_problems, _OUTLINE, json_keys={"body"})


def _find_problems(grid: Grid) -> Iterator[Problem]:
    if not grid.models:
        yield ("models",), "list at least one model"
    seen = set()
    for position, model in enumerate(grid.models):
        for cell in model.cells():
            if (model.model, model.provider, model.release, cell) in seen:
                yield (
                    ("models", position),
                    "this repeats a configuration; a `provider` tells two servers apart, and a `release` two releases",
                )
                break
            seen.add((model.model, model.provider, model.release, cell))
