"""A chatbot's definition as a form."""

import json
from typing import Any

from django import forms
from pydantic import ValidationError

from runs.models import Endpoint
from runs.providers.http.definition import HttpApi

_EXAMPLE = {"thread": "{{conversation}}", "text": "{{message}}"}


class ChatbotForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="As studies’ admins will see it.")
    url = forms.CharField(label="URL", max_length=500, help_text="Each message is posted here.")
    headers = forms.CharField(
        required=False,
        widget=forms.Textarea(attrs={"rows": 2, "class": "source"}),
        help_text="One to a line, such as X-Key: ${BOT_KEY}. "
        "Give a key by its variable, and set that where the workers run.",
    )
    body = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 6, "class": "source"}),
        initial=json.dumps(_EXAMPLE, indent=2),
        help_text="JSON. Its values can be “{{message}}”, “{{messages}}” (the whole history), “{{conversation}}” "
        "(an id that Calibrant makes) and “{{session}}”.",
    )
    reply = forms.CharField(
        label="Path of the reply", max_length=500, help_text="In the answer, as JMESPath: out[0].say"
    )
    session = forms.CharField(
        label="Path of the session",
        required=False,
        max_length=500,
        help_text="Only if the answer has a value to send back as “{{session}}”.",
    )

    api: HttpApi

    @staticmethod
    def initial_for(chatbot: Endpoint) -> dict[str, str]:
        api = HttpApi.stored(chatbot.http)
        return api.model_dump() | {
            "name": chatbot.chatbot_name,
            "headers": "\n".join(f"{name}: {value}" for name, value in api.headers.items()),
            "body": json.dumps(api.body, indent=2, ensure_ascii=False),
        }

    def clean_headers(self) -> dict[str, str]:
        lines = [line.partition(":") for line in self.cleaned_data["headers"].splitlines() if line.strip()]
        headers = {name.strip(): value for name, _, value in lines}
        if len(headers) < len(lines) or not all(colon for _, colon, _ in lines):
            raise forms.ValidationError("Give each header once, on a line of its own, as Name: value.")
        return headers

    def clean_body(self) -> Any:
        try:
            return json.loads(self.cleaned_data["body"])
        except (RecursionError, ValueError) as error:
            raise forms.ValidationError(
                f"This is not JSON: {error}. A placeholder goes inside double quotes."
            ) from None

    def clean(self) -> None:
        given = {name: value for name, value in self.cleaned_data.items() if name in HttpApi.model_fields}
        try:
            self.api = HttpApi.model_validate(given)
        except ValidationError as error:
            for each in error.errors():
                field = str(each["loc"][0]) if each["loc"] else None
                if field not in self.errors:
                    cause = each["msg"].removeprefix("Value error, ")
                    self.add_error(field, f"{cause[0].upper()}{cause[1:]}.")
        self._forget_keys()

    def _forget_keys(self) -> None:
        """A refused form is shown again, and must not hold what may be a key."""
        self.data = typed = dict(self.data.items())
        for name in {"url", "headers", "body"} & self.errors.keys():
            # Headers or an address that could not be read were not searched for one.
            if name != "body" or "A secret seems" in self.errors[name].as_text():
                typed[name] = ""
