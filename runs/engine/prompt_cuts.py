"""Whether a server read the whole of a prompt. Some cut it without a word, and only their count shows it."""

import math
import re
from collections.abc import Iterable
from typing import Any

from runs.jobs import Request
from runs.replies import Reply

Messages = Iterable[dict[str, Any]]

# No context is this small, so a lower count is a gateway's placeholder.
_SMALLEST_COUNT = 128
# The least that a server has given by default, in early builds of llama.cpp.
_SMALLEST_CONTEXT = 512
# A count this high for the text's size is taken on trust, which spares most calls any further work.
_BYTES_A_TOKEN = 5.5
# Scripts that put no space between words, with more characters than any tokeniser averages in a token.
_UNSPACED = {
    re.compile("[\u3400-\u9fff]+"): 3,  # Han
    re.compile("[\u3040-\u30ff]+"): 5,  # kana
    re.compile("[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff]+"): 10,  # Thai, Lao, Tibetan, Burmese and Khmer
}
_REPEATED = re.compile(r"(.{1,8}?)\1+", re.DOTALL)
# A word, or the punctuation that closes one. Tokenisers split text at both before they merge anything.
_PIECE = re.compile(r"""[^\W_](?:\S*[^\s.,:;!?)\]}"])?|(?<=\w)[.,:;!?)\]}"]+(?!\S)""")
_MARGIN = 0.85
# The longest note that a job may add to the last message of each turn.
_LONGEST_NOTE = 100


def least_tokens(messages: Messages) -> int:
    """A token for each piece and for each few unspaced characters. Spaces, symbols and repeats earn none."""
    text, tokens = " ".join(_texts(messages)), 0.0
    if not text.isascii():
        for script, characters in _UNSPACED.items():
            tokens += len(_REPEATED.sub(r"\1", "".join(script.findall(text)))) / characters
            text = script.sub("", text)
    return int(_MARGIN * (tokens + len(_PIECE.findall(text))))


def size_in_bytes(messages: Messages) -> int:
    return sum(len(text if text.isascii() else text.encode(errors="replace")) for text in _texts(messages))


def was_cut(request: Request, reply: Reply, context: int | None) -> bool:
    """The count fills the known context, or is too low for the text."""
    if context and (reply.prompt_tokens or 0) >= context:
        return True
    tokens = _most_read(reply)
    if tokens < _SMALLEST_COUNT or tokens * _BYTES_A_TOKEN >= size_in_bytes(request.messages):
        return False
    # A count at a usual size of context is likely a cut, and gets no margin.
    return tokens < least_tokens(request.messages) / (_MARGIN if _is_usual_context(tokens) else 1)


class StuckCounts:
    """Notices a model's count that stays at a usual size of context while the prompts differ in size.

    That shows a cut in any script, even with a tokeniser so wasteful that half of its count looks enough.
    """

    def __init__(self) -> None:
        # By model: its last count, and the sizes of the prompts in a row that had it.
        self._streaks: dict[tuple[int, str], tuple[int, set[int]]] = {}

    def shows_cut(self, request: Request, reply: Reply) -> bool:
        model, tokens = (request.endpoint.pk, request.model), reply.prompt_tokens or 0
        count, sizes = self._streaks.pop(model, (0, set()))
        if tokens < _SMALLEST_COUNT or not _is_usual_context(tokens):
            return False
        sizes = (sizes if count == tokens else set()) | {size_in_bytes(request.messages)}
        self._streaks[model] = tokens, sizes
        return len(sizes) >= 3 and max(sizes) > 1.05 * min(sizes)


def lost_turns(request: Request, reply: Reply, earlier: Request, earlier_reply: Reply) -> bool:
    """The request goes on from an earlier one, and its count has not grown by what was added."""
    before, tokens = earlier_reply.prompt_tokens or 0, _most_read(reply)
    kept = len(earlier.messages)
    if min(before, tokens) < _SMALLEST_COUNT or len(request.messages) <= kept:
        return False
    # Another host has another chat template, and a schema or tools count in the prompt.
    served_alike = (reply.host, reply.model) == (earlier_reply.host, earlier_reply.model)
    if not served_alike or request.options != earlier.options:
        return False
    if request.messages[: kept - 1] != earlier.messages[:-1]:
        return False
    was, now = (str(each.messages[kept - 1].get("content")) for each in (earlier, request))
    note = len(was[len(now) :].encode(errors="replace"))
    if not was.startswith(now) or note > _LONGEST_NOTE or "</think>" in was:
        return False
    return tokens - before < least_tokens(request.messages[kept:]) - note


def _is_usual_context(tokens: int) -> bool:
    return abs(tokens - max(_SMALLEST_CONTEXT, 2 ** round(math.log2(tokens)))) <= 8


def _most_read(reply: Reply) -> int:
    """It cannot always be told whether a server's count has its cached tokens in it."""
    return (reply.prompt_tokens or 0) + (reply.cached_tokens or 0) + (reply.cache_write_tokens or 0)


def _texts(messages: Messages) -> list[str]:
    """Without an assistant's earlier reasoning, which chat templates drop."""
    return [
        content.rpartition("</think>")[2] if message["role"] == "assistant" else content
        for message in messages
        if isinstance(content := message.get("content"), str)
    ]
