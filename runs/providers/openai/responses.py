"""Reads a chat completion, embeddings or an HTTP error into a `Reply`."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from runs.replies import Outcome, Reply, split_reasoning, storable

LONGEST_WAIT_SECONDS = 300

_OUT_OF_MONEY = re.compile(
    "insufficient_quota|credit_balance_exhausted|billing_not_active|spend_limit_exceeded"
)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|prompt is too long|request too large|string_above_max_length", re.I
)
_POLICY = re.compile(r"content[_ ](filter|policy|management policy)|invalid_prompt|flagged", re.I)
_BAD_KEY = re.compile(r"invalid_api_key|api[_ ]key (is )?(not valid|invalid)|incorrect api key", re.I)


def read_completion(body: str) -> Reply:
    try:
        return _read_completion(json.loads(body))
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        problem = "The endpoint's answer is not a chat completion."
        return Reply(storable(body[:2000]), problem, Outcome.SERVER_ERROR)


def _read_completion(completion: dict[str, Any]) -> Reply:
    usage = completion.get("usage") or {}
    reply = Reply(
        model=storable(str(completion.get("model") or "")[:200]),
        fingerprint=storable(str(completion.get("system_fingerprint") or "")[:200]),
        prompt_tokens=_count(usage, "prompt_tokens"),
        cached_tokens=_count(usage.get("prompt_tokens_details"), "cached_tokens"),
        completion_tokens=_count(usage, "completion_tokens"),
        reasoning_tokens=_count(usage.get("completion_tokens_details"), "reasoning_tokens"),
    )
    if not completion.get("choices"):
        reply.content = storable(json.dumps(completion)[:2000])
        reply.problem, reply.outcome = "The reply has no choices.", Outcome.SERVER_ERROR
        return reply
    choice = completion["choices"][0]
    message = choice.get("message") or {}
    reply.content = _text(message.get("content") or message.get("refusal"))
    reply.reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
    reply.tool_calls = [_tool_call(call) for call in message.get("tool_calls") or []]
    if message.get("refusal"):
        reply.problem, reply.outcome = "The model refused.", Outcome.REFUSED
    elif choice.get("finish_reason") == "length":
        reply.problem, reply.outcome = "The reply was cut off at the token limit.", Outcome.CUT_OFF
    elif choice.get("finish_reason") == "content_filter":
        reply.problem, reply.outcome = "The endpoint's content filter blocked the reply.", Outcome.BLOCKED
    return split_reasoning(reply)


def read_embeddings(body: str) -> Reply:
    try:
        # Gemini leaves out an index of 0.
        entries = sorted(json.loads(body)["data"], key=lambda entry: entry.get("index", 0))
        return Reply(embeddings=[entry["embedding"] for entry in entries])
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return Reply(
            problem="The endpoint's answer is not a list of embeddings.", outcome=Outcome.SERVER_ERROR
        )


def read_error(status: int, body: str, headers: Mapping[str, str]) -> Reply:
    reply = Reply(storable(body[:2000]), f"The endpoint answered HTTP {status}.", status=status)
    reply.retry_after = retry_after(headers)
    if status == 402 or (status < 500 and _OUT_OF_MONEY.search(body)):
        reply.problem, reply.outcome = "The account is out of credit.", Outcome.STOPPED
    elif status in (400, 403, 422) and _POLICY.search(body):
        reply.problem, reply.outcome = "The endpoint's content policy blocked the request.", Outcome.BLOCKED
    elif status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        # Such a body often quotes a part of the key.
        reply.content = ""
        reply.problem, reply.outcome = f"The endpoint rejected the key (HTTP {status}).", Outcome.STOPPED
    elif status == 404:
        reply.problem, reply.outcome = "The endpoint knows no such model or path (HTTP 404).", Outcome.STOPPED
    elif status < 400:
        reply.problem = f"The endpoint redirects elsewhere (HTTP {status}). Check its base URL."
        reply.outcome = Outcome.STOPPED
    elif status == 413 or _TOO_LONG.search(body):
        reply.problem, reply.outcome = "It is too long for the model, and was not cut.", Outcome.TOO_LONG
    elif status == 429:
        reply.outcome = Outcome.RATE_LIMITED
    else:
        reply.outcome = Outcome.SERVER_ERROR if status >= 500 or status in (408, 409) else Outcome.REJECTED
    return reply


def _text(value: object) -> str:
    if isinstance(value, list):
        value = "".join(part.get("text") or "" for part in value)
    return storable(str(value or ""))


def _tool_call(call: dict[str, Any]) -> dict[str, Any]:
    function = call.get("function") or {}
    arguments = function.get("arguments")
    return {
        "id": _text(call.get("id")),
        "type": "function",
        "function": {
            "name": _text(function.get("name")),
            "arguments": json.dumps(arguments) if isinstance(arguments, dict) else _text(arguments),
        },
    }


def _count(usage: object, key: str) -> int | None:
    value = usage.get(key) if isinstance(usage, dict) else None
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else None


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            date = parsedate_tz(value)
            seconds = mktime_tz(date) - time.time() if date else math.nan
        if seconds >= 0:
            return min(seconds, LONGEST_WAIT_SECONDS)
    return None
