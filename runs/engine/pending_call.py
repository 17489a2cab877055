"""One call: its body, the most that it can cost, and what its reply comes to."""

import json
import math
import re
from dataclasses import dataclass, replace
from typing import Any

from runs.endpoints import OMITTABLE
from runs.engine.item_state import ItemState
from runs.estimates import tokens_in
from runs.extras import Extras, extras_to_send
from runs.jobs import Request
from runs.models import ServedModel
from runs.replies import Outcome, Reply

# What a chat template or a fallback's wording may add to the request.
_TEMPLATE_TOKENS, _TOKENS_A_MESSAGE = 200, 8
_MOST_CHARACTERS_A_TOKEN = 5.5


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
    def plan(cls, item: ItemState, request: Request, served: ServedModel) -> "PendingCall":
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
            reserve = served.cost(most, request.max_tokens * options.get("n", 1))
        return cls(item, request, served, body, reserve)

    def overflows_context(self) -> bool:
        """Some servers cut a long prompt without a word, so a known limit is checked before sending."""
        limit = self.served.context_tokens
        return limit is not None and tokens_in(self._characters()) > limit

    def priced_and_checked(self, reply: Reply) -> Reply:
        """The reply with its cost, and with any problem that shows only beside the request."""
        reply = replace(reply, cost=self._cost_of(reply))
        if reply.outcome is Outcome.REJECTED and (name := self._rejected_parameter(reply)):
            problem = f"The model rejects its {name}. Change that, or have it left out under Endpoints."
            return replace(reply, outcome=Outcome.STOPPED, problem=problem)
        if reply.prompt_tokens and self._was_cut_to(reply.prompt_tokens):
            problem = "It is too long for the model: the server read only a part of it."
            return replace(reply, outcome=Outcome.TOO_LONG, problem=problem)
        return reply

    def _cost_of(self, reply: Reply) -> float | None:
        if reply.prompt_tokens is not None and reply.completion_tokens is not None:
            return self.served.cost(reply.prompt_tokens, reply.completion_tokens, reply.cached_tokens or 0)
        # With no usage to go by, what may have been paid for counts at its maximum.
        return self.reserve if reply.status == 200 or reply.outcome is Outcome.LOST else 0.0

    def _rejected_parameter(self, reply: Reply) -> str | None:
        """A sampling parameter that the server names as the trouble, which every other call has too."""
        names = (name for name in OMITTABLE if name in self.body)
        return next((name for name in names if re.search(rf"\b{name}\b", reply.content[:300])), None)

    def _was_cut_to(self, tokens: int) -> bool:
        """The count fills the known context, or is a usual size of context and too few for the text."""
        if self.served.context_tokens:
            return tokens >= self.served.context_tokens
        is_usual_context = tokens > 2000 and abs(tokens - 2 ** round(math.log2(tokens))) <= 8
        return is_usual_context and self._characters() > tokens * _MOST_CHARACTERS_A_TOKEN

    def _characters(self) -> int:
        return sum(len(str(message.get("content") or "")) for message in self.request.messages)


def _most_tokens(request: Request) -> int:
    """No tokeniser makes more tokens than there are bytes, so this is a bound and not a guess."""
    values = (value for message in request.messages for value in message.values())
    texts = [value if isinstance(value, str) else json.dumps(value) for value in values]
    size = sum(len(text.encode(errors="replace")) for text in texts) + len(json.dumps(dict(request.options)))
    return size + _TEMPLATE_TOKENS + _TOKENS_A_MESSAGE * len(request.messages)
