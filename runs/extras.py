"""Extras: the body fields, headers and query parameters that an operator adds to every call to a model.

They are a dict with any of the keys in `PARTS`, and none that is empty. Secrets stay as `${NAME}` until a call
is made. Headers' names are in lower case.
"""

from collections.abc import Callable
from typing import Any

from runs.keys import is_secret_field, variables_in
from runs.models import ServedModel

Extras = dict[str, dict[str, Any]]
PARTS = ("body", "headers", "query")
# These say who is calling, or who pays.
_ATTRIBUTION = {
    "headers": {"http-referer", "x-title", "user-agent", "openai-organization", "openai-project"},
}


def extras_of(served: ServedModel) -> Extras:
    """The endpoint's, with the model's own laid over them."""
    return merged(served.endpoint.extras, served.extras)


def extras_to_freeze(served: ServedModel) -> Extras:
    """Those that can change an answer: all but credentials and attribution."""
    return _only(extras_of(served), _can_change_answer)


def extras_to_send(served: ServedModel, frozen: Extras | None) -> Extras:
    """What was frozen, with today's credentials. With nothing frozen, today's extras."""
    if frozen is None:
        return extras_of(served)
    return merged(_only(extras_of(served), lambda *entry: not _can_change_answer(*entry)), frozen)


def variables_for(served: ServedModel) -> set[str]:
    """What a worker needs in its environment to call the model."""
    return {served.endpoint.api_key_env, *variables_in([extras_of(served), served.endpoint.http])} - {""}


def merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """At every depth, so that a model's choice of host does not drop its endpoint's ban on keeping data."""
    both = {name for name in over if isinstance(over[name], dict) and isinstance(under.get(name), dict)}
    return under | over | {name: merged(under[name], over[name]) for name in both}


def _can_change_answer(part: str, name: str, value: Any) -> bool:
    is_credential = is_secret_field(name) and bool(variables_in(value))
    return not is_credential and name not in _ATTRIBUTION.get(part, ())


def _only(extras: Extras, wanted: Callable[[str, str, Any], bool]) -> Extras:
    kept = {
        part: {name: value for name, value in entries.items() if wanted(part, name, value)}
        for part, entries in extras.items()
    }
    return {part: entries for part, entries in kept.items() if entries}
