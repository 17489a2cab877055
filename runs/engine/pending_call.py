"""One call: its body, the most that it can cost, and what its reply comes to."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from runs.endpoints import OMITTABLE
from runs.engine.item_state import ItemState
from runs.engine.prompt_cuts import StuckCounts, lost_turns, was_cut
from runs.estimates import tokens_in
from runs.extras import Extras, extras_to_send
from runs.jobs import Request
from runs.models import ServedModel
from runs.replies import Outcome, Reply

# What a chat template or a fallback's wording may add to the request.
_TEMPLATE_TOKENS, _TOKENS_A_MESSAGE = 200, 8
_UNKNOWN_FIELD = re.compile(
    r"extra inputs are not|un(known|recognized|supported) (\w+ )?(name|field|param|arg)", re.I
)
_RUN = re.compile(r"(.)\1{3,}", re.DOTALL)
_ANSWERED = (Outcome.OK, Outcome.CUT_OFF, Outcome.REFUSED)
_RAISE_THE_CONTEXT = "Raise the context that the server gives the model."


@dataclass(eq=False)
class PendingCall:
    item: ItemState
    request: Request
    served: ServedModel
    body: dict[str, Any]
    # The most that it can cost. None where the model has no price.
    reserve: float | None
    not_before: float = 0.0
    starts_at: float = 0.0
    # It was not sent after all, because another call had just been refused.
    withheld: bool = False

    @property
    def extras(self) -> Extras:
        return extras_to_send(self.served, self.request.extras)

    @classmethod
    def plan(cls, item: ItemState, request: Request, served: ServedModel, overrun: int = 0) -> "PendingCall":
        """`overrun` is the longest reply of a server that does not keep to the token limit."""
        options = {name: value for name, value in request.options.items() if name not in served.omitted}
        body = options | {
            "model": request.model,
            "messages": request.messages,
            "max_tokens": request.max_tokens,
        }
        if request.once:
            body["conversation"] = item.conversation
        reserve = None
        if served.is_priced:
            added = extras_to_send(served, request.extras).get("body")
            most = _most_tokens(request) + (len(json.dumps(added)) if added else 0)
            reserve = served.cost(most, max(overrun, request.max_tokens * options.get("n", 1)), 0, most)
        return cls(item, request, served, body, reserve)

    def overflows_context(self) -> bool:
        """Some servers cut a long prompt without a word, so a known limit is checked before sending."""
        limit = self.served.context_tokens
        if limit is None:
            return False
        texts = [str(message.get("content") or "") for message in self.request.messages]
        if tokens_in(sum(map(len, texts))) <= limit:
            return False
        # A run of one character takes few tokens.
        return tokens_in(sum(len(_RUN.sub(r"\1", text)) for text in texts)) > limit

    @property
    def overflow_cause(self) -> str:
        return f"It is too long for the model's {self.served.context_tokens:,} tokens, and was not cut."

    def priced_and_checked(self, reply: Reply, counts: StuckCounts) -> Reply:
        """The reply with its cost and its request's size, and with any problem that shows only beside that."""
        request = self.request
        questions = request.questions.count if request.questions else None
        reply = replace(reply, cost=self._cost_of(reply), max_tokens=request.max_tokens, questions=questions)
        if reply.outcome is Outcome.REJECTED and (name := self._rejected_parameter(reply)):
            problem = f"The model rejects its {name}. Change that, or have it left out under Endpoints."
            return replace(reply, outcome=Outcome.STOPPED, problem=problem)
        if (
            reply.prompt_tokens
            and reply.outcome in _ANSWERED
            and (problem := self._unread_part(reply, counts))
        ):
            return replace(reply, outcome=Outcome.TOO_LONG, problem=f"{problem} {_RAISE_THE_CONTEXT}")
        return reply

    def _cost_of(self, reply: Reply) -> float | None:
        is_silent = reply.outcome in (Outcome.BLOCKED, Outcome.REFUSED) and not (
            reply.content or reply.reasoning
        )
        completion_tokens = (reply.completion_tokens or 0) if is_silent else reply.completion_tokens
        if reply.prompt_tokens is not None and completion_tokens is not None:
            cache = reply.cached_tokens or 0, reply.cache_write_tokens or 0
            return self.served.cost(reply.prompt_tokens, completion_tokens, *cache)
        # With no usage to go by, what may have been paid for counts at its maximum.
        may_be_billed = (reply.status == 200 and not is_silent) or reply.outcome is Outcome.LOST
        return self.reserve if may_be_billed else 0.0

    def _rejected_parameter(self, reply: Reply) -> str | None:
        """A parameter that the server names as the trouble, which every other call has too."""
        said = reply.message or reply.content[:300]
        names = [name for name in OMITTABLE if name in self.body]
        if _UNKNOWN_FIELD.search(said):
            names += self.extras.get("body", {})
        return next((name for name in names if re.search(rf"\b{re.escape(name)}\b", said)), None)

    def _unread_part(self, reply: Reply, counts: StuckCounts) -> str:
        if counts.shows_cut(self.request, reply) or was_cut(self.request, reply, self.served.context_tokens):
            return "It is too long for the model: the server read only a part of it."
        earlier = self.item.last_exchange(self.request)
        if earlier and lost_turns(self.request, reply, *earlier):
            return "It is too long for the model: the server dropped earlier turns."
        return ""


def _most_tokens(request: Request) -> int:
    """No tokeniser makes more tokens than there are bytes, so this is a bound and not a guess."""
    values = (value for message in request.messages for value in message.values())
    texts = [value if isinstance(value, str) else json.dumps(value) for value in values]
    size = sum(len(text.encode(errors="replace")) for text in texts) + len(json.dumps(dict(request.options)))
    return size + _TEMPLATE_TOKENS + _TOKENS_A_MESSAGE * len(request.messages)
