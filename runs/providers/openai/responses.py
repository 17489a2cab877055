"""Reads a chat completion, embeddings or an HTTP error into a `Reply`."""

import json
import math
import time
from collections.abc import Mapping
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from runs.provider_messages import cleaned
from runs.providers.openai.errors import reply_to_error
from runs.providers.openai.usage import read_usage
from runs.replies import Outcome, Reply, split_reasoning, storable

LONGEST_WAIT_SECONDS = 300

_REFUSED = Outcome.REFUSED, "The model refused."
_BROKEN_OFF = Outcome.SERVER_ERROR, "The endpoint broke off its reply."
# Any other finish reason is a fault, since the text may stop anywhere. Some servers give none.
_ENDINGS = {
    **dict.fromkeys(
        (
            "",
            "stop",
            "tool_calls",
            "function_call",
            "eos",
            "eos_token",
            "end_turn",
            "stop_sequence",
            "tool_use",
        ),
        (Outcome.OK, ""),
    ),
    **dict.fromkeys(
        ("length", "model_length", "max_tokens", "model_context_window_exceeded"),
        (Outcome.CUT_OFF, "The reply was cut off at the token limit."),
    ),
    **dict.fromkeys(
        ("content_filter", "safety", "prohibited_content", "blocklist", "sensitive", "guardrail_intervened"),
        (Outcome.BLOCKED, "The endpoint's content filter blocked the reply."),
    ),
    "refusal": _REFUSED,
}


def read_completion(body: str) -> Reply:
    try:
        completion = json.loads(body)
        return _error_in(completion, "choices") or _read_completion(completion)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        problem = "The endpoint's answer is not a chat completion."
        return replace(reply_to_error(500, body), problem=problem, outcome=Outcome.SERVER_ERROR, status=200)


def read_embeddings(body: str) -> Reply:
    try:
        answer = json.loads(body)
        if error := _error_in(answer, "data"):
            return error
        # Gemini leaves out an index of 0. Where none is given, the order stands.
        entries = sorted(answer["data"], key=lambda entry: entry.get("index") or 0)
        return Reply(embeddings=[entry["embedding"] for entry in entries])
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return Reply(
            problem="The endpoint's answer is not a list of embeddings.", outcome=Outcome.SERVER_ERROR
        )


def read_error(status: int, body: str, headers: Mapping[str, str]) -> Reply:
    return replace(reply_to_error(status, body), retry_after=retry_after(headers))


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


def _error_in(answer: Any, wanted: str) -> Reply | None:
    """An error that came in a 200 in place of what was `wanted`, as if it had come with its own status."""
    answer = answer[0] if isinstance(answer, list) else answer
    if answer.get(wanted) or not answer.get("error"):
        return None
    return replace(_as_error(answer["error"]), **read_usage(answer.get("usage")))


def _as_error(error: Any) -> Reply:
    code = str(error.get("code")) if isinstance(error, dict) else ""
    body = json.dumps({"error": error})
    if code.isdecimal() and 400 <= int(code) < 600:
        return reply_to_error(int(code), body)
    # With no status, the words must say that it is the request's fault.
    reply = reply_to_error(400, body)
    if reply.outcome is not Outcome.REJECTED:
        return reply
    return replace(reply_to_error(502, body), problem="The endpoint answered with an error.")


def _read_completion(completion: dict[str, Any]) -> Reply:
    host = completion.get("provider")
    reply = Reply(
        model=storable(str(completion.get("model") or "")[:200]),
        fingerprint=storable(str(completion.get("system_fingerprint") or "")[:200]),
        host="".join(filter(str.isprintable, host[:100])) if isinstance(host, str) else "",
        **read_usage(completion.get("usage")),
    )
    if not completion.get("choices"):
        reply.content = storable(json.dumps(completion)[:2000])
        reply.problem, reply.outcome = "The reply has no choices.", Outcome.SERVER_ERROR
        return reply
    choice = completion["choices"][0]
    message = choice.get("message") or {}
    content = message.get("content")
    reply.content = _text(content or message.get("refusal"))
    reply.reasoning = _text(
        message.get("reasoning_content") or message.get("reasoning") or _thinking(content)
    )
    reply.tool_calls = [_tool_call(call) for call in message.get("tool_calls") or []]
    finish_reason = str(choice.get("finish_reason") or "")
    # Gemini adds its grounds, as in "content_filter: PROHIBITED_CONTENT".
    ending = _ENDINGS.get(finish_reason.partition(":")[0].lower(), _BROKEN_OFF)
    reply.outcome, reply.problem = _REFUSED if message.get("refusal") else ending
    if reply.outcome in (Outcome.BLOCKED, Outcome.SERVER_ERROR):
        reply.message = cleaned(f"finish_reason: {finish_reason}")
    if error := choice.get("error") or completion.get("error"):
        return _broken_off(reply, _as_error(error))
    return split_reasoning(reply)


def _broken_off(reply: Reply, error: Reply) -> Reply:
    if not (reply.content or reply.reasoning or reply.completion_tokens):
        return error
    # It was paid for, so it is not asked for again without end, as a rate-limited call would be.
    is_blocked = Outcome.BLOCKED in (reply.outcome, error.outcome)
    outcome, problem = _ENDINGS["content_filter"] if is_blocked else _BROKEN_OFF
    return split_reasoning(replace(reply, outcome=outcome, problem=problem, message=error.message))


def _text(value: object) -> str:
    if isinstance(value, list):
        value = "".join(part.get("text") or "" for part in value if part.get("type") != "thinking")
    return storable(str(value or ""))


def _thinking(content: object) -> str:
    """Mistral's reasoning comes among the parts of the content."""
    parts = content if isinstance(content, list) else []
    return "".join(
        _text(part.get("thinking") or part.get("text")) for part in parts if part.get("type") == "thinking"
    )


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
