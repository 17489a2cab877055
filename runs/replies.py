"""Whatever comes back from an endpoint, as one `Reply`."""

import enum
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from studies.reasoning import THINK, find_reasoning

_SURROGATE_OR_NUL = re.compile("[\0\ud800-\udfff]")
[(_OPEN, _CLOSE)] = THINK


class Outcome(enum.StrEnum):
    OK = "ok"
    REFUSED = "refused"  # the model declined, in the reply's `refusal` field
    BLOCKED = "blocked"  # the endpoint's content policy stopped the request or the reply
    CUT_OFF = "cut_off"  # at the token limit
    TOO_LONG = "too_long"  # the request does not fit the model
    OVER_LIMIT = "over_limit"  # a request for fewer questions or tokens may be taken
    REJECTED = "rejected"  # any other fault of this one request
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    LOST = "lost"  # sent and not answered, so it may have been paid for
    UNREACHABLE = "unreachable"
    STOPPED = "stopped"  # every other call would fail in the same way


@dataclass(frozen=True)
class Excess:
    """What a server said of a request that is over one of its limits."""

    schema: bool = False
    # The most tokens in a prompt and its reply together, with the prompt's or both if it counted them.
    context: int | None = None
    prompt: int | None = None
    in_all: int | None = None
    # The token limit is too high for this prompt, by no rule that the server gives.
    depends_on_prompt: bool = False
    # With none of those, it is too high for any prompt, and its cap may be among these figures.
    caps: tuple[int, ...] = ()


@dataclass
class Reply:
    """`problem` is empty exactly when the outcome is OK. After an HTTP error, `content` is the error's body."""

    content: str = ""
    problem: str = ""
    outcome: Outcome = Outcome.OK
    reasoning: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    model: str = ""
    fingerprint: str = ""
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost: float | None = None
    seconds: float = 0.0
    status: int = 200
    retry_after: float | None = None
    # The provider's own words about the problem, cleaned of secrets. They may quote the request.
    message: str = ""
    excess: Excess | None = None
    cache_write_tokens: int | None = None
    # Who served it, where a router says.
    host: str = ""
    # How it was asked for: "json_schema", "json_object" or "text" if it had a schema, and its size as sent.
    reply_format: str = ""
    max_tokens: int | None = None
    questions: int | None = None
    # What a chatbot behind its own API wants back with the next message.
    session: Any = None
    # Of a request for embeddings, in the order of its texts.
    embeddings: Sequence[list[float]] = ()


def split_reasoning(reply: Reply, *, at_any_tag: bool = False) -> Reply:
    """Moves reasoning that came inline from `content` to `reasoning`.

    It opens the reply with `<think>`, or the chat template opened it and only `</think>` is in the reply.
    A tag inside a JSON object is a quotation. `at_any_tag` cuts at the last `</think>` whatever surrounds it.
    """
    content = reply.content
    if at_any_tag:
        inline, closed, content = content.rpartition(_CLOSE)
        parts = [inline.replace(_OPEN, "")] if closed else []
        content = content.lstrip()
    else:
        parts, at = [], 0
        # Whatever came before the last tag was part of working out the reply.
        for found in find_reasoning(content, THINK) if _OPEN in content or _CLOSE in content else []:
            parts.append(content[at : found.start] + found.text)
            at = found.end
        content = content[at:]
    if not parts:
        return reply
    return replace(reply, content=content, reasoning="\n".join([reply.reasoning, *parts]).strip())


def storable(text: str) -> str:
    """JSON can spell characters that a database cannot hold."""
    return _SURROGATE_OR_NUL.sub("\ufffd", text)
