"""The ways in which OpenAI-compatible servers differ, learned from the requests that they reject."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from runs.replies import Outcome, Reply

_FORMATS = ("json_schema", "json_object", "text")
_ABOUT_FORMAT = re.compile(r"response.format|json.schema|json.object|structured output|grammar", re.I)
_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


@dataclass(frozen=True)
class Dialect:
    is_openai: bool
    limit_name: str
    limit_switched: bool = False
    reply_format: str = _FORMATS[0]
    format_works: bool = False

    @classmethod
    def first_guess(cls, is_openai: bool) -> "Dialect":
        # A server that knows only the older name may ignore the newer, and leave the reply unbounded.
        return cls(is_openai, "max_completion_tokens" if is_openai else "max_tokens")

    def word(self, request: dict[str, Any]) -> dict[str, Any]:
        body = dict(request)
        if "max_tokens" in body:
            body[self.limit_name] = body.pop("max_tokens")
        if self.is_openai:
            body["store"] = False
        if self.reply_format != "json_schema" and (schema := _schema_of(request)):
            body["messages"] = _with_schema(body["messages"], schema)
            del body["response_format"]
            if self.reply_format == "json_object":
                body["response_format"] = {"type": "json_object"}
        return body

    def instead(self, request: dict[str, Any], reply: Reply) -> "Dialect | None":
        """Another wording to try after this reply, if the wording may be what the server minded."""
        if reply.outcome not in (Outcome.REJECTED, Outcome.SERVER_ERROR) or reply.status == 200:
            return None
        rejected = reply.outcome is Outcome.REJECTED
        if rejected and "max_tokens" in request and self.limit_name in reply.content:
            other = _OTHER_LIMIT[self.limit_name]
            return None if self.limit_switched else replace(self, limit_name=other, limit_switched=True)
        if _schema_of(request) is None or self.format_works or self.reply_format == _FORMATS[-1]:
            return None
        if rejected or _ABOUT_FORMAT.search(reply.content):
            return replace(self, reply_format=_FORMATS[_FORMATS.index(self.reply_format) + 1])
        return None

    def proven_by(self, request: dict[str, Any]) -> "Dialect":
        """Once a format has worked, a stray error is no reason to give it up."""
        return self if self.format_works or _schema_of(request) is None else replace(self, format_works=True)


def _schema_of(request: dict[str, Any]) -> dict[str, Any] | None:
    schema: dict[str, Any] | None = (
        (request.get("response_format") or {}).get("json_schema", {}).get("schema")
    )
    return schema


def _with_schema(messages: list[dict[str, Any]], schema: dict[str, Any]) -> list[dict[str, Any]]:
    demand = (
        f"Reply with JSON alone, which fits this JSON schema:\n{json.dumps(schema, separators=(',', ':'))}"
    )
    first, *rest = messages
    if first["role"] == "system" and isinstance(first["content"], str):
        return [first | {"content": f"{first['content']}\n\n{demand}"}, *rest]
    return [{"role": "system", "content": demand}, *messages]
