"""The tokens that a completion is billed for, however its provider divides them up."""

from typing import Any


def read_usage(usage: Any) -> dict[str, Any]:
    """Fields of a `Reply`. Cached tokens are a part of the prompt's, and reasoning of the completion's."""
    prompt, completion = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    if not isinstance(usage, dict):
        return {}
    details, total = usage.get("prompt_tokens_details"), _count(usage, "total_tokens")
    cached = _largest(
        _count(details, "cached_tokens"),
        _count(usage, "prompt_cache_hit_tokens"),
        _count(usage, "cache_read_input_tokens"),
    )
    written = _largest(_count(details, "cache_write_tokens"), _count(usage, "cache_creation_input_tokens"))
    reasoning = _largest(
        _count(usage.get("completion_tokens_details"), "reasoning_tokens"), _count(usage, "reasoning_tokens")
    )
    if prompt is not None:
        in_cache = (cached or 0) + (written or 0)
        if in_cache > prompt or total == prompt + in_cache + (completion or 0):
            prompt += in_cache
    if not prompt:
        # No request has no tokens: some gateways fill in zeros for what they do not know.
        return {}
    if total is not None and total - prompt > (completion or 0):
        # Gemini and xAI leave reasoning out of the completion.
        reasoning = reasoning or (None if completion is None else total - prompt - completion)
        completion = total - prompt
    elif completion is not None and reasoning and reasoning > completion:
        completion += reasoning
    return {
        "prompt_tokens": prompt,
        "cached_tokens": cached,
        "cache_write_tokens": written,
        "completion_tokens": completion,
        "reasoning_tokens": reasoning,
    }


def _largest(*counts: int | None) -> int | None:
    return max((count for count in counts if count is not None), default=None)


def _count(usage: object, key: str) -> int | None:
    value = usage.get(key) if isinstance(usage, dict) else None
    # Three of these may be added up, and must still fit a database's integer.
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**29 else None
