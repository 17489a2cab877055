"""The ways in which OpenAI-compatible servers differ, learned from the requests that they reject."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from runs.endpoints import OMITTABLE
from runs.replies import Outcome, Reply

_FORMATS = ("json_schema", "json_object", "text")
_ABOUT_FORMAT = re.compile(r"response.format|json.schema|json.object|structured output|grammar", re.I)
_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_UNPROCESSABLE = 422


def is_openai(base_url: str) -> bool:
    """Its regional hosts too, such as eu.api.openai.com."""
    return f".{urlsplit(base_url).hostname}".endswith(".api.openai.com")


@dataclass(frozen=True)
class Dialect:
    is_openai: bool
    limit_name: str
    limit_switched: bool = False
    reply_format: str = _FORMATS[0]
    format_works: bool = False
    # Within one call: a rejection that did not name the format has been met, and has led to another format.
    was_repeated: bool = False
    is_guess: bool = False
    # An earlier call got through by such a guess.
    was_guessed: bool = False

    @classmethod
    def first_guess(cls, is_openai: bool) -> "Dialect":
        # A server that knows only the older name may ignore the newer, and leave the reply unbounded.
        return cls(is_openai, "max_completion_tokens" if is_openai else "max_tokens")

    def format_of(self, request: dict[str, Any]) -> str:
        """How `word` sends the request's schema. Empty if it has none."""
        return self.reply_format if _schema_of(request) else ""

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
        following = replace(self, reply_format=_FORMATS[_FORMATS.index(self.reply_format) + 1])
        if _ABOUT_FORMAT.search(reply.content):
            return following
        if not rejected or any(name in request and name in reply.message for name in OMITTABLE):
            return None
        # The error may have nothing to do with the format, and may pass. One of validation will not.
        if self.was_repeated or reply.status == _UNPROCESSABLE:
            return replace(following, is_guess=True)
        return replace(self, was_repeated=True)

    def after(self, used: "Dialect", request: dict[str, Any], reply: Reply) -> "Dialect":
        """What later calls start with, now that one has ended in the wording `used`."""
        is_settled = self.format_works and self.limit_name == used.limit_name
        if is_settled or (reply.status != 200 and reply.outcome is not Outcome.OVER_LIMIT):
            return self
        known = replace(self, limit_name=used.limit_name, limit_switched=used.limit_switched)
        # Once a format has worked, a stray error is no reason to give it up.
        if reply.status != 200 or self.format_works or _schema_of(request) is None:
            return known
        # A guess may have got through only because an unrelated fault had just passed. A later call must agree.
        if used.is_guess and not used.was_guessed:
            return replace(known, was_guessed=True)
        return replace(known, reply_format=used.reply_format, format_works=True)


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
