"""Fills in `{{name}}` and `${VARIABLE}`. It takes one pass, so that what is filled in is never read as a template."""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

from runs.keys import expand

PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
NAMES = ("message", "messages", "conversation", "session")

Values = dict[str, Any]


def strings_in(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for part in template.values() if isinstance(template, dict) else template:
            yield from strings_in(part)


def placeholders_in(template: Any) -> set[str]:
    return {name for text in strings_in(template) for name in PLACEHOLDER.findall(text)}


def fill_body(template: Any, values: Values, secrets: dict[str, str]) -> Any:
    """A placeholder that stands alone becomes its JSON value, of whatever type."""
    if isinstance(template, dict):
        return {name: fill_body(part, values, secrets) for name, part in template.items()}
    if isinstance(template, list):
        return [fill_body(part, values, secrets) for part in template]
    if not isinstance(template, str):
        return template
    if alone := PLACEHOLDER.fullmatch(template):
        return values[alone[1]]
    return _fill_text(template, values, secrets)


def fill_headers(templates: dict[str, str], values: Values, secrets: dict[str, str]) -> dict[str, str]:
    return {
        name: _fill_text(text, values, secrets) for name, text in templates.items() if _ready(text, values)
    }


def fill_url(template: str, values: Values, secrets: dict[str, str]) -> str:
    path, _, query = template.partition("?")
    kept = "&".join(pair for pair in query.split("&") if _ready(pair, values))
    return _fill_text(f"{path}?{kept}" if kept else path, values, secrets, lambda text: quote(text, safe=""))


def _ready(template: str, values: Values) -> bool:
    """A header or a parameter for the session is left out until there is one."""
    return all(values[name] is not None for name in placeholders_in(template))


def _fill_text(
    template: str, values: Values, secrets: dict[str, str], spell: Callable[[str], str] = str
) -> str:
    spelled = {name: spell(secret) for name, secret in secrets.items()}
    return "".join(
        spell("" if values[part] is None else str(values[part])) if at % 2 else expand(part, spelled)
        for at, part in enumerate(PLACEHOLDER.split(template))
    )
