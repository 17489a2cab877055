"""The forms of the Endpoints pages."""

import re
from typing import Any

from django import forms

from runs.endpoints import OMITTABLE
from runs.extras import Extras
from runs.extras_changes import read_extras
from runs.keys import looks_like_key, may_hold_secret
from runs.presets import presets


class EndpointForm(forms.Form):
    base_url = forms.CharField(label="Base URL", help_text="Any OpenAI-compatible server.")
    api_key_env = forms.CharField(
        label="Variable that holds the key",
        required=False,
        help_text="Its name, not the key. Set it where the server and its workers run.",
    )

    def forget_keys(self) -> None:
        """A refused form is shown again, and must not hold what may be a key."""
        self.data = typed = dict(self.data.items())
        if looks_like_key(typed.get("api_key_env", "").strip()):
            typed["api_key_env"] = ""
        if not re.fullmatch(r"https?://[^@?#\s]*", typed.get("base_url", "").strip()):
            typed["base_url"] = ""


class NewEndpointForm(EndpointForm):
    preset = forms.ChoiceField(
        label="Provider",
        choices=lambda: [("", "Another server"), *((name, each.title) for name, each in presets().items())],
        required=False,
        help_text="It fills in whatever you leave empty below, from the provider’s documents.",
    )
    base_url = forms.CharField(label="Base URL", required=False, help_text="Any OpenAI-compatible server.")
    field_order = ["preset"]

    def clean(self) -> None:
        if not self.errors and not self.cleaned_data["preset"] and not self.cleaned_data["base_url"]:
            self.add_error("base_url", "Choose a provider, or give an address.")


class EndpointLimitsForm(forms.Form):
    max_concurrency = forms.IntegerField(label="Most calls at once", min_value=1, required=False)
    requests_per_minute = forms.IntegerField(
        label="Most requests a minute",
        min_value=1,
        required=False,
        help_text="Left empty, runs find the endpoint’s rate limit by themselves.",
    )
    timeout_seconds = forms.IntegerField(label="Seconds to wait for a reply", min_value=1)


class ModelForm(forms.Form):
    name = forms.CharField(label="Model", max_length=200, help_text="As the endpoint names it.")
    input_price = forms.FloatField(min_value=0, required=False, help_text="US dollars a million tokens.")
    output_price = forms.FloatField(min_value=0, required=False)
    cached_price = forms.FloatField(label="Price of cached input", min_value=0, required=False)
    context_tokens = forms.IntegerField(
        label="Context in tokens",
        min_value=1,
        required=False,
        help_text="A longer prompt fails, and is not sent.",
    )
    omitted = forms.MultipleChoiceField(
        label="Leave out, because the model rejects it",
        choices=[(name, name) for name in OMITTABLE],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


def _lines(**options: Any) -> forms.CharField:
    return forms.CharField(
        required=False, widget=forms.Textarea({"rows": 2, "spellcheck": "false"}), **options
    )


class ExtrasForm(forms.Form):
    body = _lines(label="Body fields", help_text='A JSON object, such as {"top_k": 20}.')
    headers = _lines(help_text="One a line. Give a secret by its variable, as in X-Key: ${MY_KEY}")
    query = _lines(label="Query parameters", help_text="One a line, as in api-version=2024-10-21")

    def extras(self) -> Extras:
        typed = self.cleaned_data
        return read_extras(typed["body"], typed["headers"].splitlines(), typed["query"].splitlines())

    def forget_keys(self) -> None:
        """A refused form is shown again, and must not hold what may be a secret."""
        self.data = typed = dict(self.data.items())
        for name in self.fields:
            if may_hold_secret(typed.get(self.add_prefix(name), "")):
                typed[self.add_prefix(name)] = self.initial.get(name, "")
