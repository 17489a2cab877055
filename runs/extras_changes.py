"""Reading extras as an operator types them, checking them and storing them."""

import json
import re
from collections.abc import Iterable
from typing import Any

from runs.endpoints import OMITTABLE, model_name
from runs.extras import PARTS, Extras
from runs.keys import refuse_pasted_secrets
from runs.models import Endpoint
from runs.replies import storable
from studies.errors import InputError

_MOST_CHARACTERS = 10_000
_TITLES = {"body": "the body fields", "headers": "the headers", "query": "the query parameters"}
_NAME = re.compile(r"[\w.-]{1,100}", re.ASCII)
_SEPARATORS = {"headers": ": ", "query": "="}
# Calibrant sends these, or relies on their absence: to read a reply, to keep to a budget or to know the model.
_RESERVED = {
    "body": {
        *("model", "models", "messages", "input", "encoding_format", "stream", "stream_options", "n"),
        *("max_tokens", "max_completion_tokens", "n_predict", "response_format", "tools", "tool_choice"),
    },
    "headers": {
        "host",
        "content-type",
        "content-length",
        "content-encoding",
        "transfer-encoding",
        "connection",
    },
    "query": {"model", "stream"},
}


def read_extras(body: str = "", headers: Iterable[str] = (), query: Iterable[str] = ()) -> Extras:
    """From a JSON object, lines of `Name: value` and lines of `name=value`."""
    typed = {"body": _object(body), "headers": _pairs("headers", headers), "query": _pairs("query", query)}
    return {part: entries for part, entries in typed.items() if entries}


def as_typed(extras: Extras) -> dict[str, str]:
    """The text of each part, which `read_extras` reads back."""
    lines = {
        part: "\n".join(f"{name}{separator}{value}" for name, value in sorted(extras.get(part, {}).items()))
        for part, separator in _SEPARATORS.items()
    }
    body = json.dumps(extras["body"], ensure_ascii=False, sort_keys=True) if "body" in extras else ""
    return {"body": body, **lines}


def in_words(extras: Extras) -> str:
    typed = as_typed(extras)
    return "; ".join(f"{part} {', '.join(typed[part].splitlines())}" for part in PARTS if typed[part])


def amended(extras: Extras, added: Extras, removed: Iterable[str] = ()) -> Extras:
    """Each entry that is added takes the place of one of its name."""
    kept = {part: dict(extras.get(part, {})) for part in PARTS}
    for name in removed:
        spelt = {part: name.lower() if part == "headers" else name for part in PARTS}
        if not any(spelt[part] in kept[part] for part in PARTS):
            known = ", ".join(name for part in PARTS for name in kept[part]) or "none"
            raise InputError(f"There is no extra of that name to remove (extras: {known}).")
        for part in PARTS:
            kept[part].pop(spelt[part], None)
    return {part: entries for part in PARTS if (entries := kept[part] | added.get(part, {}))}


def set_extras(endpoint: Endpoint, model: str | None, extras: Extras) -> None:
    """Replaces those of the model or, with None, of the whole endpoint."""
    _check(extras)
    if model is None:
        endpoint.extras = extras
        endpoint.save(update_fields=["extras"])
    else:
        endpoint.served.update_or_create(name=model_name(model), defaults={"extras": extras})


def _check(extras: Extras) -> None:
    for part, entries in extras.items():
        refuse_pasted_secrets(entries, _TITLES[part])
        if taken := sorted(_RESERVED[part] & set(entries)):
            raise InputError(f"Calibrant decides {', '.join(taken)} itself, so an extra cannot.")
    body = extras.get("body", {})
    if sampling := [name for name in OMITTABLE if name in body]:
        raise InputError(f"Set {', '.join(sampling)} on the judge or the configuration, and not as an extra.")
    if body.get("store", False) is not False:
        raise InputError("An extra cannot ask the provider to store transcripts: `store` can only be false.")
    if len(json.dumps(extras, ensure_ascii=False)) > _MOST_CHARACTERS:
        raise InputError(f"Extras can be up to {_MOST_CHARACTERS:,} characters long.")


def _object(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text.strip() or "{}")
        written = json.dumps(fields, ensure_ascii=False, allow_nan=False)
    except (RecursionError, ValueError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError('Give the body fields as one JSON object, such as {"top_k": 20}.')
    if storable(written) != written or "\\u0000" in written or written.count("[") + written.count("{") > 200:
        raise InputError(
            "The body fields hold a character that cannot be stored, or too many lists and objects."
        )
    return fields


def _pairs(part: str, lines: Iterable[str]) -> dict[str, str]:
    pairs, separator = {}, _SEPARATORS[part]
    for line in filter(str.strip, lines):
        name, found, value = (piece.strip() for piece in line.partition(separator.strip()))
        name = name.lower() if part == "headers" else name
        if not (found and _NAME.fullmatch(name) and re.fullmatch(r"[ -~]+", value)):
            raise InputError(
                f"Give each of {_TITLES[part]} as name{separator}value, in plain ASCII on one line."
            )
        if name in pairs:
            raise InputError(f"A name is given twice in {_TITLES[part]}.")
        pairs[name] = value
    return pairs
