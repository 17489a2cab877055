"""An item on its way through its job's steps. Nothing here touches the database or the network."""

import logging
import random
import uuid
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from runs.engine.restarts import MOST_RESTARTS, WORKER_STOPPED, may_be_sent_again, restart_seconds
from runs.jobs import Job, Request, Settled, Unusable
from runs.models import Call, WorkItem
from runs.replies import Outcome, Reply, split_reasoning, storable

logger = logging.getLogger(__name__)

# With one call in twenty failing, three tries would lose an item in every 8,000.
SERVER_ATTEMPTS = 6
FIRST_BACKOFF_SECONDS = 0.2
SERVER_FAULTS = (Outcome.SERVER_ERROR, Outcome.LOST, Outcome.UNREACHABLE)
_KEPT = (
    *("content", "reasoning", "tool_calls", "problem", "model", "fingerprint", "cost", "seconds"),
    *("prompt_tokens", "cached_tokens", "completion_tokens", "reasoning_tokens", "session"),
)
# Version 1 stored these calls whole, and cut them at their last `</think>` each time that it read them.
_CUT_WHEN_READ = ("patient", "model", "reasoning")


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


def backoff_seconds(earlier_faults: int, reply: Reply) -> float:
    backoff = FIRST_BACKOFF_SECONDS * 2 ** min(earlier_faults, SERVER_ATTEMPTS) * random.uniform(0.8, 1.2)
    return max(backoff, reply.retry_after or 0)


class ItemState:
    """`request` is what it needs next. When that is None it has ended, with a `result` or a `failure`."""

    def __init__(
        self, job: Job[Any, Any], item_id: int, subject_id: int, subject: Any, attempts: int
    ) -> None:
        self.item_id, self.subject_id, self.subject, self.attempts = item_id, subject_id, subject, attempts
        self.conversation, self.restarts = "", 0
        self._job = job
        self._begin()

    def _begin(self) -> None:
        self.request: Request | None = None
        self.result: Any = None
        self.failure = ""
        self.replies: list[Reply] = []
        self.server_faults = 0
        self.wait_seconds = 0.0
        self._steps = self._job.steps(self.subject)
        self._advance(None)

    def replay(self, replies: list[Reply]) -> None:
        attempts = self.attempts
        for reply in replies:
            if self.request is None or self._take(self.request, reply):
                break
        self.attempts = attempts

    def resume(self, row: WorkItem, replies: list[Reply]) -> Call | None:
        """Replays, unless a chatbot may have had more than the replies show. Returns the record of a restart."""
        self.conversation, self.restarts = row.conversation or str(uuid.uuid4()), row.restarts
        self.replay(replies)
        if self.request and (row.in_doubt or (row.conversation and len(self.replies) < len(replies))):
            lost = Reply(problem=WORKER_STOPPED, outcome=Outcome.LOST, cost=0.0, status=0)
            self._restart(lost, lost.problem)
            return self._record(lost, lost.problem, step=0, restarted=True)
        return None

    def receive(self, request: Request, reply: Reply) -> Call:
        """Moves on, fails, or asks again after `wait_seconds`. Returns the record of the call, unsaved."""
        step, problem, self.wait_seconds = len(self.replies), reply.problem, 0.0
        accepted, restarted = False, request.once and not may_be_sent_again(reply)
        if reply.outcome is Outcome.OK or reply.outcome in request.accept:
            if reply.status != 200:
                reply = replace(reply, content="")
            problem = self._take(request, reply) or reply.problem
            accepted = len(self.replies) > step
            if not (accepted or restarted):
                self._count_attempt(request, problem)
        elif restarted:
            pass
        elif reply.outcome in SERVER_FAULTS:
            self._back_off(reply)
        elif reply.outcome in (Outcome.TOO_LONG, Outcome.REJECTED):
            self.fail(problem)
        elif reply.outcome not in (Outcome.RATE_LIMITED, Outcome.STOPPED):
            self._count_attempt(request, problem)
        if restarted := restarted and not accepted:
            self._restart(reply, problem)
            step = 0
        label = request.label[:50]
        return self._record(reply, problem, step=step, label=label, accepted=accepted, restarted=restarted)

    def _restart(self, reply: Reply, problem: str) -> None:
        self.conversation, self.attempts = str(uuid.uuid4()), 0
        self._begin()
        # What stops the whole run says nothing about this item.
        if reply.outcome is Outcome.STOPPED:
            return
        if self.restarts >= MOST_RESTARTS or reply.outcome in (Outcome.TOO_LONG, Outcome.REJECTED):
            self.fail(problem)
        else:
            self.wait_seconds = restart_seconds(self.restarts, reply)
            self.restarts += 1

    def _record(self, reply: Reply, problem: str, **more: Any) -> Call:
        fields = {name: getattr(reply, name) for name in _KEPT} | {"problem": storable(problem[:300])}
        return Call(item_id=self.item_id, is_split=True, outcome=reply.outcome.value, **fields, **more)

    def fail(self, cause: str) -> None:
        self.request, self.failure = None, storable(cause[:300]) or "No cause was given."

    def settled(self) -> Settled[Any, Any]:
        return Settled(self.subject_id, self.subject, self.result, self.failure, self.replies)

    def _take(self, request: Request, reply: Reply) -> str:
        """Gives the reply to the job, or returns why it cannot be used."""
        try:
            value = request.read(reply) if request.read else reply
        except Exception as error:
            return self._cause(error)
        self.replies.append(reply)
        self.attempts = self.server_faults = 0
        self._advance(value)
        return ""

    def _advance(self, value: Any) -> None:
        try:
            self.request = self._steps.send(value)
        except StopIteration as end:
            self.request, self.result = None, end.value
        except Exception as error:
            self.fail(self._cause(error))

    def _cause(self, error: Exception) -> str:
        if isinstance(error, Unusable):
            return str(error) or "The reply cannot be used."
        logger.error("A job failed on item %s", self.item_id, exc_info=error)
        return f"Calibrant met an unexpected {type(error).__name__}. The worker's log has the details."

    def _count_attempt(self, request: Request, problem: str) -> None:
        self.attempts += 1
        if self.attempts >= request.attempts:
            self.fail(problem)

    def _back_off(self, reply: Reply) -> None:
        self.wait_seconds = backoff_seconds(self.server_faults, reply)
        self.server_faults += 1
        # An endpoint that cannot be reached says nothing about this item, so the engine pauses the run instead.
        if self.server_faults >= SERVER_ATTEMPTS and reply.outcome is not Outcome.UNREACHABLE:
            self.fail(reply.problem)
