"""An item on its way through its job's steps. Nothing here touches the database or the network."""

import logging
import random
import uuid
from dataclasses import replace
from typing import Any

from runs.engine.call_log import record_of
from runs.engine.restarts import MOST_RESTARTS, WORKER_STOPPED, may_be_sent_again, restart_seconds
from runs.jobs import Job, Request, Settled, Unusable
from runs.models import Call, WorkItem
from runs.replies import Outcome, Reply, storable

logger = logging.getLogger(__name__)

# With one call in twenty failing, three tries would lose an item in every 8,000.
SERVER_ATTEMPTS = 6
# While a model answers nobody. With the waits between them, these take about six minutes.
OUTAGE_ATTEMPTS = 20
FIRST_BACKOFF_SECONDS = 0.2
_MOST_DOUBLINGS = 7
SERVER_FAULTS = (Outcome.SERVER_ERROR, Outcome.LOST, Outcome.UNREACHABLE)
# The same request would end in the same way, and be paid for again.
_ADVICE = {
    Outcome.BLOCKED: "Filters block high-risk text most, so the rest is no fair sample. "
    "Have the provider lift the filter for this use, or choose another endpoint.",
    Outcome.CUT_OFF: "Allow more tokens in a reply, or choose a lower reasoning level.",
}


def backoff_seconds(earlier_faults: int, reply: Reply) -> float:
    backoff = FIRST_BACKOFF_SECONDS * 2 ** min(earlier_faults, _MOST_DOUBLINGS) * random.uniform(0.8, 1.2)
    return max(backoff, reply.retry_after or 0)


class ItemState:
    """`request` is what it needs next. When that is None it has ended, with a `result` or a `failure`."""

    def __init__(
        self, job: Job[Any, Any], item_id: int, subject_id: int, subject: Any, attempts: int
    ) -> None:
        self.item_id, self.subject_id, self.subject, self.attempts = item_id, subject_id, subject, attempts
        self.conversation, self.restarts = "", 0
        # What `Sizing` has learned of this item alone, by model.
        self.most_questions: dict[str, int] = {}
        self.most_tokens: dict[str, int] = {}
        self.tokens_a_byte: dict[str, float] = {}
        self._job = job
        self._begin()

    def _begin(self) -> None:
        self.request: Request | None = None
        self.result: Any = None
        self.failure = ""
        self.replies: list[Reply] = []
        self.server_faults = 0
        self._was_lost = False
        self.wait_seconds = 0.0
        self._exchanges: dict[tuple[int, str, str], tuple[Request, Reply]] = {}
        self._steps = self._job.steps(self.subject)
        self._advance(None)

    @property
    def needs_whole_timeout(self) -> bool:
        """A call that was given up as hung may only have been slow, and a last try has no other to follow it."""
        return self._was_lost or self.server_faults >= SERVER_ATTEMPTS - 1

    def replay(self, replies: list[Reply]) -> None:
        attempts = self.attempts
        for reply in replies:
            # It may answer fewer questions than its job asks.
            if self.request is None or self._take(self.request.with_at_most(reply.questions), reply):
                break
        self.attempts = attempts

    def resume(self, row: WorkItem, replies: list[Reply]) -> Call | None:
        """Replays, unless a chatbot may have had more than the replies show. Returns the record of a restart."""
        self.conversation, self.restarts = row.conversation or str(uuid.uuid4()), row.restarts
        self.replay(replies)
        if self.request and (row.in_doubt or (row.conversation and len(self.replies) < len(replies))):
            lost = Reply(problem=WORKER_STOPPED, outcome=Outcome.LOST, cost=0.0, status=0)
            self._restart(lost, lost.problem)
            return record_of(self.item_id, lost, lost.problem, step=0, restarted=True)
        return None

    def last_exchange(self, request: Request) -> tuple[Request, Reply] | None:
        """The latest accepted request like this one, with its reply."""
        return self._exchanges.get(_speaker(request))

    def receive(self, request: Request, reply: Reply, *, resized: bool = False, outage: int = 0) -> Call:
        """Moves on, fails, or asks again after `wait_seconds`. Returns the record of the call, unsaved.

        `resized` says that it would be asked again in another size. `outage` is how many times it has been tried
        in an outage, and is 0 for a fault that may be its own.
        """
        step, problem, self.wait_seconds = len(self.replies), reply.problem, 0.0
        accepted, restarted = False, request.once and not may_be_sent_again(reply)
        wanted = self.request.questions if self.request else None
        if reply.outcome is Outcome.OK or reply.outcome in request.accept:
            if reply.status != 200:
                reply = replace(reply, content="")
            problem = self._take(request, reply) or reply.problem
            accepted = len(self.replies) > step
            if not (accepted or restarted):
                self._after_unusable(request, reply, problem, resized)
        elif restarted or (reply.outcome is Outcome.OVER_LIMIT and resized):
            pass
        elif reply.outcome in SERVER_FAULTS:
            self._back_off(reply, outage)
        elif reply.outcome in (Outcome.TOO_LONG, Outcome.OVER_LIMIT, Outcome.REJECTED):
            self.fail(problem)
        elif reply.outcome not in (Outcome.RATE_LIMITED, Outcome.STOPPED):
            self._after_unusable(request, reply, problem, resized)
        if restarted := restarted and not accepted:
            self._restart(reply, problem, outage)
            step = 0
        return record_of(
            self.item_id,
            reply,
            problem,
            step=step,
            label=request.label[:50],
            accepted=accepted,
            restarted=restarted,
            is_reduced=wanted is not None and wanted.count != reply.questions,
        )

    def _restart(self, reply: Reply, problem: str, outage: int = 0) -> None:
        self.conversation, self.attempts = str(uuid.uuid4()), 0
        self._begin()
        # What stops the whole run says nothing about this item.
        if reply.outcome is Outcome.STOPPED:
            return
        if outage:
            self.wait_seconds = backoff_seconds(outage, reply)
        elif self.restarts >= MOST_RESTARTS or reply.outcome in (Outcome.TOO_LONG, Outcome.REJECTED):
            self.fail(problem)
        else:
            self.wait_seconds = restart_seconds(self.restarts, reply)
            self.restarts += 1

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
        self._exchanges[_speaker(request)] = request, reply
        self.attempts = self.server_faults = 0
        self._was_lost = False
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

    def _after_unusable(self, request: Request, reply: Reply, problem: str, resized: bool) -> None:
        self.attempts += 1
        # A job that takes such replies, and has read this one, knows better whether to ask again.
        was_read = reply.outcome in request.accept and (reply.content or reply.outcome is Outcome.BLOCKED)
        advice = "" if was_read else _ADVICE.get(reply.outcome, "")
        if self.attempts >= request.attempts or (advice and not resized):
            self.fail(f"{problem} {advice}".rstrip())

    def _back_off(self, reply: Reply, outage: int) -> None:
        self._was_lost |= reply.outcome is Outcome.LOST
        self.wait_seconds = backoff_seconds(max(self.server_faults, outage - 1), reply)
        if outage and self.server_faults:
            return
        self.server_faults += 1
        # An endpoint that cannot be reached says nothing about this item, so the engine pauses the run instead.
        if self.server_faults >= SERVER_ATTEMPTS and reply.outcome is not Outcome.UNREACHABLE:
            self.fail(reply.problem)


def _speaker(request: Request) -> tuple[int, str, str]:
    return request.endpoint.pk, request.model, request.label
