"""What an error means. Providers differ in its shape and its words, and its status alone says little."""

import json
import re
from collections.abc import Iterator
from typing import Any

from runs.provider_messages import cleaned
from runs.replies import Excess, Outcome, Reply, storable


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_OUT_OF_MONEY = _any_of(
    "insufficient_quota|credit_balance_exhausted|billing_not_active|spend_limit_exceeded|billing_hard_limit",
    "credit balance is too low|insufficient (balance|credits|funds)|reached your specified .{0,20}usage limits",
)
_TOO_LONG = _any_of(
    r"context[_ ](length|size|window|limit)|prompt is too long|request too large|string_above_max_length",
    r"input token count.{0,20} exceeds",
)
_POLICY = _any_of(r"content[_ ](filter|policy|management policy)|invalid_prompt|flagged|content exists risk")
_BAD_KEY = _any_of(r"invalid_api_key|api[_ ]key (is )?(not valid|invalid)|incorrect api key|valid api key")
_NO_TOOLS = _any_of(r"tools with reasoning_effort are not supported")
_LARGE_SCHEMA = _any_of(
    r"(grammar|schema)( is)? too (large|complex|big)|too many states|too many (\w+ )?properties",
    r"(?<!\d)\d+ (parameters|properties) exceeds|total schema size",
)
_A_MINUTE = _any_of(r"request too large.{0,300}tokens per min")
_ALLOWED_AND_ASKED = re.compile(r"Limit:? (\d{1,9}), Requested:? (\d{1,9})")
_TOKEN_LIMIT = _any_of(r"max_?(completion_|new_|output_?)?tokens")
_ABOVE = _any_of(r"too large|exceed|less than|not be greater than|at most|range|<=|\d > \d")
_ABOUT_PROMPT = _any_of(r"\b(inputs?|prompt|messages)\b(?! should be)|(input|prompt)_tokens")
_REPLY = _any_of(_TOKEN_LIMIT.pattern, r"completion|output")
_CONTEXT = _any_of(
    r"context length (?:is|of) (?:only )?(\d{1,9})",
    r"\d \+ \d+ > (\d{1,9})",
    r"\+ `max_new_tokens` must be <= (\d{1,9})",
)
_PROMPT = _any_of(
    r"\b(\d{1,9}) (?:in (?:the|your) (?:messages|prompt)|of text input|`inputs` tokens|tokens from the input)",
    r"(?:request has|contains|passed) (\d{1,9}) input tokens|messages resulted in (\d{1,9})",
    r"context limit: (\d{1,9}) \+",
)
# Not a part of a date, or of a model's name.
_FIGURE = re.compile(r"(?<![\w.-])\d{3,9}(?![\w-])")
_NO_ROOM = "It is too long for the model to reply to, and was not cut."


def reply_to_error(status: int, body: str) -> Reply:
    message, codes = _message_and_codes(body)
    reply = Reply(storable(body[:2000]), status=status, message=cleaned(message))
    # Not the whole body, which may repeat the transcript.
    said = f"{codes} {message[:2000]}"
    reply.outcome, reply.problem = _meaning(status, said)
    if _is_about_key(status, said) and reply.outcome is Outcome.STOPPED:
        # Such a body often quotes a part of the key.
        reply.content = ""
    if reply.outcome in (Outcome.TOO_LONG, Outcome.REJECTED, Outcome.SERVER_ERROR) and (
        over := _excess(status, said)
    ):
        reply.outcome, (reply.excess, reply.problem) = Outcome.OVER_LIMIT, over
    return reply


def _meaning(status: int, said: str) -> tuple[Outcome, str]:
    if status == 402 or (status < 500 and _OUT_OF_MONEY.search(said)):
        return Outcome.STOPPED, "The account is out of credit."
    if status in (400, 403, 422) and _POLICY.search(said):
        return Outcome.BLOCKED, "The endpoint's content policy blocked the request."
    if _is_about_key(status, said):
        return Outcome.STOPPED, f"The endpoint rejected the key (HTTP {status})."
    if status == 404:
        return Outcome.STOPPED, "The endpoint knows no such model or path (HTTP 404)."
    if status < 400:
        return Outcome.STOPPED, f"The endpoint redirects elsewhere (HTTP {status}). Check its base URL."
    if _NO_TOOLS.search(said):
        return Outcome.STOPPED, "The model takes no tools while it reasons. Give it the reasoning level none."
    if _A_MINUTE.search(said):
        problem = (
            "It has more tokens than the account may use in a minute. Have the provider raise that limit."
        )
        return Outcome.TOO_LONG, problem
    if status == 413 or _TOO_LONG.search(said):
        return Outcome.TOO_LONG, "It is too long for the model, and was not cut."
    problem = f"The endpoint answered HTTP {status}."
    if status == 429:
        return Outcome.RATE_LIMITED, problem
    return Outcome.SERVER_ERROR if status >= 500 or status in (408, 409) else Outcome.REJECTED, problem


def _is_about_key(status: int, said: str) -> bool:
    return status in (401, 403) or (status == 400 and bool(_BAD_KEY.search(said)))


def _excess(status: int, said: str) -> tuple[Excess, str] | None:
    """What a smaller request might get past, with the problem if none does."""
    if _LARGE_SCHEMA.search(said):
        return Excess(schema=True), "The schema of the reply is too large for the endpoint."
    if _A_MINUTE.search(said):
        if not (figures := _ALLOWED_AND_ASKED.search(said)):
            return None
        return Excess(context=int(figures[1]), in_all=int(figures[2])), _meaning(413, said)[1]
    if context := _figure(_CONTEXT, said):
        if not _REPLY.search(said):
            return None
        excess = Excess(context=context, prompt=_figure(_PROMPT, said))
        return excess, _NO_ROOM
    if status < 500 and _TOKEN_LIMIT.search(said) and _ABOVE.search(said):
        if _ABOUT_PROMPT.search(said):
            return Excess(depends_on_prompt=True), _NO_ROOM
        caps = tuple(map(int, _FIGURE.findall(said)))
        return Excess(caps=caps), "The endpoint allows too few tokens for a reply."
    return None


def _figure(pattern: re.Pattern[str], said: str) -> int | None:
    found = pattern.search(said)
    return int(next(filter(None, found.groups()))) if found else None


def _message_and_codes(body: str) -> tuple[str, str]:
    try:
        found = list(_fields(json.loads(body)))
    except (RecursionError, ValueError):
        # A gateway's page has its words in the title.
        title = re.search(r"<title>([^<]*)", body[:2000], re.IGNORECASE)
        return title[1] if title else body, ""
    message = " ".join(dict.fromkeys(text for is_code, text in found if not is_code))
    codes = " ".join(text for is_code, text in found if is_code)
    return message or codes or (body if body.strip("{}[] \n") and '"error"' not in body else ""), codes


def _fields(error: Any) -> Iterator[tuple[bool, str]]:
    """Each sentence or code in an error, with whether it is a code."""
    if isinstance(error, str) and error:
        try:
            # A router passes on its host's error as text.
            inner = json.loads(error) if error[0] in "{[" else None
        except ValueError:
            inner = None
        yield from _fields(inner) if inner else [(False, error)]
    elif isinstance(error, list):
        for part in error:
            yield from _fields(part)
    elif isinstance(error, dict):
        if isinstance(error.get("loc"), list):
            yield False, f"{'.'.join(map(str, error['loc']))}: {error.get('msg')}."
        for name in ("error", "message", "detail", "metadata", "raw"):
            yield from _fields(error.get(name))
        for name in ("code", "type", "param", "error_type"):
            if isinstance(error.get(name), str):
                yield True, error[name]
