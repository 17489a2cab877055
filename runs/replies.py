"""Whatever comes back from an endpoint, as one `Reply`."""

import enum
import re
from dataclasses import dataclass, field
from typing import Any

_SURROGATE_OR_NUL = re.compile("[\0\ud800-\udfff]")


class Outcome(enum.StrEnum):
    OK = "ok"
    REFUSED = "refused"  # the model declined, in the reply's `refusal` field
    BLOCKED = "blocked"  # the endpoint's content policy stopped the request or the reply
    CUT_OFF = "cut_off"  # at the token limit
    TOO_LONG = "too_long"  # the request does not fit the model
    REJECTED = "rejected"  # any other fault of this one request
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    LOST = "lost"  # sent and not answered, so it may have been paid for
    UNREACHABLE = "unreachable"
    STOPPED = "stopped"  # every other call would fail in the same way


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


def storable(text: str) -> str:
    """JSON can spell characters that a database cannot hold."""
    return _SURROGATE_OR_NUL.sub("\ufffd", text)
