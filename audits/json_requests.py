"""Audits ask for JSON as judges do."""

from collections.abc import Iterable
from typing import Any

from analytics.stats.estimate import Json
from judges.prompt import strict_object


def json_reply(name: str, **properties: Json) -> dict[str, Any]:
    """The options of a request whose reply is an object with these properties, in this order."""
    schema = {"name": name, "strict": True, "schema": strict_object(properties)}
    return {"response_format": {"type": "json_schema", "json_schema": schema}}


def one_of(choices: Iterable[str]) -> Json:
    return {"type": "string", "enum": list(choices)}


def message(role: str, content: str) -> Json:
    return {"role": role, "content": content}
