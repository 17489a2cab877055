"""An item between batches: it is replayed from its stored replies each time that it is needed."""

import re
from collections import defaultdict
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic import Field

from runs.batches.models import BatchRequest
from runs.endpoints import served_model
from runs.engine import ledger
from runs.engine.call_log import history
from runs.engine.item_state import ItemState
from runs.estimates import BATCH_SHARE
from runs.jobs import Job, Request
from runs.models import Endpoint, ServedModel, WorkItem
from runs.providers.openai.dialects import is_openai
from studies.documents import StoredDocument
from studies.hashing import content_hash

# How many items are in memory, and committed, at a time.
CHUNK = 100
_CUSTOM_ID = re.compile(r"(\d{1,18})-(\d{1,4})-(\d{1,9})-([0-9a-f]{24})")


class Carried(StoredDocument):
    """What a live worker would have kept in memory from an item's earlier calls."""

    server_faults: int = 0
    unanswered: int = Field(default=0, description="Batches in a row that ended with no answer to it.")
    most_questions: dict[str, int] = {}
    tokens_a_byte: dict[str, float] = {}


class CustomId(NamedTuple):
    """Says what was asked, so that a reply is only ever read as the answer to that."""

    item: int
    questions: int
    max_tokens: int
    digest: str

    @classmethod
    def of(cls, item: ItemState, request: Request) -> "CustomId":
        asked = [len(item.replies), request.model, request.label, request.messages, dict(request.options)]
        questions = request.questions.count if request.questions else 0
        return cls(item.item_id, questions, request.max_tokens, content_hash(asked)[:24])

    @classmethod
    def parse(cls, text: str) -> "CustomId | None":
        found = _CUSTOM_ID.fullmatch(text)
        return cls(int(found[1]), int(found[2]), int(found[3]), found[4]) if found else None

    def __str__(self) -> str:
        return "-".join(map(str, self))

    def request_of(self, item: ItemState) -> Request | None:
        """As it was sent. None if the item has come to need something else, or nothing."""
        if item.request is None:
            return None
        sent = replace(item.request.with_at_most(self.questions), max_tokens=self.max_tokens)
        return sent if CustomId.of(item, sent) == self else None


@dataclass
class Replayed:
    state: ItemState
    unanswered: int

    def carried(self) -> Carried:
        state = self.state
        # An item that has failed starts afresh when it is retried.
        if state.request is None:
            return Carried()
        return Carried(
            server_faults=state.server_faults,
            unanswered=self.unanswered,
            most_questions=state.most_questions,
            tokens_a_byte=state.tokens_a_byte,
        )


def replay(job: Job[Any, Any], rows: list[WorkItem]) -> dict[int, Replayed]:
    """By the item's id."""
    subjects, calls = job.load([row.subject_id for row in rows]), defaultdict(list)
    for call in ledger.replayed_calls().filter(item__in=rows):
        calls[call.item_id].append(call)
    closed = BatchRequest.objects.filter(item__in=rows, is_open=False).exclude(carried={})
    latest = dict(closed.order_by("pk").values_list("item", "carried"))
    replayed = {}
    for row in rows:
        item = ItemState(job, row.pk, row.subject_id, subjects[row.subject_id], row.attempts)
        item.replay(history(calls[row.pk]))
        carried = Carried.read(latest.get(row.pk, {}))
        item.server_faults = carried.server_faults
        item.most_questions, item.tokens_a_byte = dict(carried.most_questions), dict(carried.tokens_a_byte)
        replayed[row.pk] = Replayed(item, carried.unanswered)
    return replayed


def at_batch_prices(endpoint: Endpoint, model: str) -> ServedModel:
    """A copy, which must not be saved."""
    served = copy(served_model(endpoint, model))
    if served.input_price is not None and served.output_price is not None:
        served.input_price *= BATCH_SHARE
        served.output_price *= BATCH_SHARE
        if served.cached_price is not None:
            # Not every provider gives both discounts on one token.
            share = BATCH_SHARE if is_openai(endpoint.base_url) else 1
            served.cached_price = min(served.cached_price * share, served.input_price)
    return served
