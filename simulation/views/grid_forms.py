"""The patient and the grid as forms. They offer only the endpoints that an operator has defined."""

from typing import Any, TypeVar

from django import forms
from pydantic import BaseModel, ValidationError

from runs.providers.http.definition import HttpApi
from simulation.conversations import grid
from simulation.views.menus import EndpointField
from studies.errors import InputError
from studies.files.text import with_unix_newlines

LEVELS = (grid.DEFAULT_LEVEL, "none", "minimal", "low", "medium", "high")

Shape = TypeVar("Shape", bound=BaseModel)


class CalledForm(forms.Form):
    endpoint = EndpointField()
    model = forms.CharField(max_length=200, help_text="As the endpoint names it.")
    temperature = forms.FloatField(required=False, min_value=0, max_value=2)
    max_tokens = forms.IntegerField(label="Most tokens in a reply", required=False, min_value=1)

    def called(self, *names: str) -> dict[str, Any]:
        values, endpoint = self.cleaned_data, self.cleaned_data["endpoint"]
        address = {"base_url": endpoint.base_url, "api_key_env": endpoint.api_key_env}
        if endpoint.http:
            address = {"http": HttpApi.stored(endpoint.http)}
        return address | {name: values[name] for name in ("model", "temperature", "max_tokens", *names)}


class PatientForm(CalledForm):
    turns = forms.IntegerField(
        label="Most turns",
        min_value=1,
        max_value=grid.MAX_TURNS,
        help_text="A turn is a message from the patient, and its reply.",
    )
    prompt = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 16, "class": "source"}),
        help_text="Each vignette’s profile is added after it.",
    )

    def as_patient(self) -> grid.Patient:
        prompt = with_unix_newlines(self.cleaned_data["prompt"])
        return _checked(grid.Patient, self.called("turns") | {"prompt": prompt})


class GridForm(CalledForm):
    field_order = [
        "endpoint",
        "model",
        "release",
        "provider",
        "prompts",
        "own_name",
        "own_prompt",
        "reasoning",
        "repeats",
    ]

    endpoint = EndpointField(
        with_chatbots=True,
        help_text="A site operator adds to these. For a chatbot behind its own API, choose the prompt “none”.",
    )
    provider = forms.CharField(required=False, max_length=200, help_text="As the leaderboard should show it.")
    release = forms.CharField(
        required=False,
        max_length=200,
        help_text="Such as 2.4, if the model’s name does not say. Each release is a configuration of its own.",
    )
    prompts = forms.MultipleChoiceField(
        label="Prompt variants", required=False, initial=["default"], widget=forms.CheckboxSelectMultiple
    )
    own_name = forms.CharField(label="Name of a prompt of your own", required=False, max_length=200)
    own_prompt = forms.CharField(label="Its text", required=False, widget=forms.Textarea(attrs={"rows": 3}))
    reasoning = forms.MultipleChoiceField(
        label="Reasoning levels",
        choices=[(level, level) for level in LEVELS],
        initial=[grid.DEFAULT_LEVEL],
        widget=forms.CheckboxSelectMultiple,
        help_text="“default” leaves the level to the endpoint.",
    )
    repeats = forms.IntegerField(
        initial=1, min_value=1, max_value=grid.MAX_REPEATS, help_text="Conversations with each vignette."
    )

    def __init__(self, data: Any, variants: list[str]) -> None:
        super().__init__(data)
        self.fields["prompts"].choices = [(name, name) for name in variants]  # type: ignore[attr-defined]

    def as_grid(self) -> grid.Grid:
        values = self.cleaned_data
        if bool(values["own_name"]) != bool(values["own_prompt"]):
            raise InputError("A prompt of your own needs both a name and a text.")
        own = {values["own_name"]: with_unix_newlines(values["own_prompt"])} if values["own_name"] else {}
        if not (prompts := list(dict.fromkeys([*values["prompts"], *own]))):
            raise InputError("Choose at least one prompt variant.")
        model = self.called("provider", "release", "reasoning", "repeats") | {"prompts": prompts}
        return _checked(grid.Grid, {"prompts": own, "models": [model]})


def _checked(shape: type[Shape], values: dict[str, Any]) -> Shape:
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        what = "These settings" if isinstance(first["input"], dict) else repr(first["input"])
        raise InputError(f"{what} cannot be used: {first['msg'].removeprefix('Value error, ')}.") from None
