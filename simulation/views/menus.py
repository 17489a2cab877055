"""Menus that decide what is paid for, or where a finding goes. With more than one choice, none is preselected."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.forms.models import ModelChoiceIterator

from runs.models import Endpoint

UNCHOSEN = "Choose one"


def left_unchosen(choices: list[Any]) -> list[Any]:
    return [("", UNCHOSEN), *choices] if len(choices) > 1 else choices


class _EndpointChoices(ModelChoiceIterator):
    def __iter__(self) -> Iterator[Any]:
        return iter(left_unchosen(list(super().__iter__())))


class EndpointField(forms.ModelChoiceField):
    iterator = _EndpointChoices

    def __init__(self, *, with_chatbots: bool = False, **options: Any) -> None:
        offered = Endpoint.with_chatbots if with_chatbots else Endpoint.objects
        super().__init__(offered.order_by("pk"), empty_label=None, **options)
