"""A reply as it is stored in a `Call`, and read back for a replay."""

from collections.abc import Iterable
from typing import Any

from runs.models import Call
from runs.replies import Outcome, Reply, split_reasoning, storable

_KEPT = (
    *("content", "reasoning", "tool_calls", "problem", "model", "fingerprint", "cost", "seconds"),
    *("prompt_tokens", "cached_tokens", "completion_tokens", "reasoning_tokens", "session"),
    *("message", "cache_write_tokens", "host", "reply_format", "max_tokens", "questions"),
)
# Version 1 stored these calls whole, and cut them at their last `</think>` each time that it read them.
_CUT_WHEN_READ = ("patient", "model", "reasoning")


def record_of(item_id: int, reply: Reply, problem: str, **more: Any) -> Call:
    """Unsaved."""
    fields = {name: getattr(reply, name) for name in _KEPT} | {"problem": storable(problem[:300])}
    return Call(item_id=item_id, is_split=True, outcome=reply.outcome.value, **fields, **more)


def reply_of(call: Call) -> Reply:
    """The reply as its job first read it."""
    reply = Reply(outcome=Outcome(call.outcome), **{name: getattr(call, name) for name in _KEPT})
    if call.is_split:
        return reply
    if call.label in _CUT_WHEN_READ:
        return split_reasoning(reply, at_any_tag=True)
    # Version 1 took fenced JSON from either side of the tag, and a verdict's reasons must come from the same.
    return reply if "```" in reply.content else split_reasoning(reply)


def history(accepted_calls: Iterable[Call]) -> list[Reply]:
    """The replies that count, from an item's `replayed_calls`."""
    replies: list[Reply] = []
    for call in accepted_calls:
        # A step is asked again only if its stored reply can no longer be read; what followed it goes too.
        replies[call.step :] = [] if call.restarted else [reply_of(call)]
    return replies
