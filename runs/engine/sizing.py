"""Fits each request to what its server takes, and learns that from refusals and cut-off replies.

What holds for the server is learned once, for the whole run. What may be one item's own, such as a reply that
ran away, stays with the item. No item fails on an estimate: the server must refuse it.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from runs.engine.item_state import ItemState
from runs.engine.prompt_cuts import size_in_bytes
from runs.jobs import Request
from runs.replies import Excess, Outcome, Reply
from runs.sizes import Sizes, key_of, least, sizes_of

# A reply needs at least this much room.
LEAST_TOKENS = 256
# OpenAI advises leaving this much for reasoning.
TOKENS_TO_THINK = 25_000
# Always the same few, so that runs end at the same size whichever transcript came first.
_QUESTION_COUNTS = (40, 20, 10, 5, 2, 1)
# Every call repeats the prompt, so want of room takes only single items below this, and only once they are cut off.
_FEWEST_FOR_ALL = 5
_FIRST_TOKENS_A_BYTE = 0.25
_PROMPT_MARGIN = 1.05
_NOTHING = Sizes()


class Sizing:
    """One worker's. `is_changed` says that the run has something to learn from it."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self.is_changed = False
        self._stored, self._sizes = stored, sizes_of(stored)
        self._tokens_a_byte: dict[str, float] = {}
        # For each count of questions, replies that were cut off less those that were not.
        self._cut_offs: dict[str, Counter[int]] = defaultdict(Counter)
        self._has_finished_a_reply: set[str] = set()

    def shared_with(self, stored: dict[str, Any]) -> dict[str, Any]:
        """Takes in what other workers have learned. Returns what the run is to store."""
        if stored != self._stored or self.is_changed:
            for key, sizes in sizes_of(stored).items():
                self._learn(key, sizes)
            self._stored = {key: sizes.as_json() for key, sizes in self._sizes.items()}
        return self._stored

    def overrun(self, request: Request) -> int:
        return self._sizes.get(_key(request), _NOTHING).overrun

    def untried_model(self, request: Request) -> str | None:
        """Its model's key, if that has been given more room to reason and has yet to finish any reply."""
        if not self._sizes or (key := _key(request)) in self._has_finished_a_reply:
            return None
        return key if request.more_tokens and self._sizes.get(key, _NOTHING).more_tokens else None

    def fitted(self, item: ItemState, request: Request) -> Request:
        if not (self._sizes or item.most_questions or item.most_tokens):
            return request
        key = _key(request)
        sizes = self._sizes.get(key, _NOTHING)
        room = least(sizes.most_tokens, item.most_tokens.get(key))
        if sizes.context:
            room = least(room, max(LEAST_TOKENS, sizes.context - self._prompt_tokens(item, request)))
        if asked := request.questions:
            fit = room and max(room // asked.tokens_each, _FEWEST_FOR_ALL)
            for_room = _at_most(fit) if fit and fit < asked.count else None
            request = request.with_at_most(
                least(sizes.most_questions, item.most_questions.get(key), for_room)
            )
        wanted = request.max_tokens + min(request.more_tokens, sizes.more_tokens)
        return replace(request, max_tokens=min(wanted, room or wanted))

    def learn(self, item: ItemState, sent: Request, reply: Reply) -> bool:
        """Whether the item's request would now be sent in a size that has a better chance."""
        key = _key(sent)
        if reply.completion_tokens and reply.completion_tokens > sent.max_tokens * sent.options.get("n", 1):
            self._learn(key, Sizes(overrun=reply.completion_tokens))
        if reply.prompt_tokens and key in self._sizes and self._sizes[key].context:
            self._measure(item, sent, reply.prompt_tokens)
        if sent.questions and reply.outcome in (Outcome.OK, Outcome.CUT_OFF):
            self._cut_offs[key][sent.questions.count] += 1 if reply.problem else -1
        if reply.outcome is Outcome.OK:
            self._has_finished_a_reply.add(key)
        if reply.outcome is Outcome.CUT_OFF:
            return self._after_cut_off(item, sent, reply)
        return reply.excess is not None and self._after_refusal(item, sent, reply.excess)

    def _after_refusal(self, item: ItemState, sent: Request, excess: Excess) -> bool:
        key = _key(sent)
        if excess.schema:
            if not sent.questions or sent.questions.count == 1:
                return False
            self._learn(key, Sizes(most_questions=_at_most(sent.questions.count - 1)))
            return True
        half = sent.max_tokens // 2
        if excess.depends_on_prompt:
            item.most_tokens[key] = max(half, LEAST_TOKENS)
            return half >= LEAST_TOKENS
        if not excess.context:
            cap = max((cap for cap in excess.caps if LEAST_TOKENS <= cap < sent.max_tokens), default=half)
            if cap >= LEAST_TOKENS:
                self._learn(key, Sizes(most_tokens=cap))
            return cap >= LEAST_TOKENS
        self._learn(key, Sizes(context=excess.context))
        prompt = excess.prompt or max(0, (excess.in_all or 0) - sent.max_tokens)
        if prompt > excess.context - LEAST_TOKENS:
            return False
        if prompt:
            self._measure(item, sent, prompt)
        if self._next(item).max_tokens < sent.max_tokens:
            return True
        # The prompt is longer than was thought, and the server does not say by how much.
        self._measure(item, sent, excess.context - half)
        return self._next(item).max_tokens < sent.max_tokens

    def _after_cut_off(self, item: ItemState, sent: Request, reply: Reply) -> bool:
        key, count = _key(sent), sent.questions.count if sent.questions else 0

        def has_more_room() -> bool:
            return self._next(item).max_tokens > 1.25 * sent.max_tokens

        if has_more_room():
            return True
        if sent.more_tokens and _reasoning_filled_limit(sent, reply):
            more = TOKENS_TO_THINK if sent.max_tokens < TOKENS_TO_THINK else sent.more_tokens
            self._learn(key, Sizes(more_tokens=more))
            if has_more_room():
                return True
        # With few questions and not a word of an answer, fewer still would only be paid for too.
        if count <= (1 if reply.content else 2 * _FEWEST_FOR_ALL):
            return False
        fewer = _at_most(max(1, count * 3 // 5))
        item.most_questions[key] = fewer
        is_usual = sum(more for size, more in self._cut_offs[key].items() if size >= count) > 0
        if is_usual and count > _FEWEST_FOR_ALL:
            self._learn(key, Sizes(most_questions=max(_FEWEST_FOR_ALL, fewer)))
        return True

    def _next(self, item: ItemState) -> Request:
        assert item.request
        return self.fitted(item, item.request)

    def _learn(self, key: str, sizes: Sizes) -> None:
        known = self._sizes.get(key, _NOTHING)
        if (joined := known.joined(sizes)) != known:
            self._sizes[key], self.is_changed = joined, True

    def _measure(self, item: ItemState, sent: Request, prompt_tokens: int) -> None:
        ratio = prompt_tokens / max(1, size_in_bytes(sent.messages))
        self._tokens_a_byte[_key(sent)] = item.tokens_a_byte[_key(sent)] = ratio

    def _prompt_tokens(self, item: ItemState, request: Request) -> int:
        key = _key(request)
        ratio = item.tokens_a_byte.get(key) or self._tokens_a_byte.get(key, _FIRST_TOKENS_A_BYTE)
        return round(size_in_bytes(request.messages) * ratio * _PROMPT_MARGIN)


def _key(request: Request) -> str:
    return key_of(request.endpoint.pk, request.model)


def _reasoning_filled_limit(sent: Request, reply: Reply) -> bool:
    """Not if an answer ran on, or stopped short of the limit because the server's context was full."""
    if reply.content and (reply.completion_tokens or sent.max_tokens) < 0.9 * sent.max_tokens:
        return False
    return 3 * (reply.reasoning_tokens or 0) > sent.max_tokens or len(reply.content) < sent.max_tokens


def _at_most(questions: int) -> int:
    return next(count for count in _QUESTION_COUNTS if count <= questions)
