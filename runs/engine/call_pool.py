"""Calls in flight, each on a thread. The threads only talk to endpoints."""

import logging
import threading
import time
from queue import Empty, SimpleQueue

from runs.engine.pending_call import PendingCall
from runs.engine.rate_limit import wait_after
from runs.jobs import Request
from runs.providers import ChatClient, client_for
from runs.providers.openai.client import lost
from runs.replies import Outcome, Reply

logger = logging.getLogger(__name__)

# Replies that arrive within this time of each other share a commit.
GROUP_SECONDS = 0.01
# A call is given up as hung at this multiple of the model's slowest reply, but not before the floor.
HUNG_MULTIPLE = 10
HUNG_FLOOR_SECONDS = 20.0


class CallPool:
    def __init__(self) -> None:
        self.under_way: set[PendingCall] = set()
        self._clients: dict[int, ChatClient] = {}
        self._slowest: dict[tuple[int, str], float] = {}
        self._outbox: SimpleQueue[PendingCall | None] = SimpleQueue()
        self._inbox: SimpleQueue[tuple[PendingCall, Reply]] = SimpleQueue()
        self._threads = self._busy = 0
        self._refused_until: dict[int, float] = {}

    def prepare(self, request: Request) -> None:
        """Makes the endpoint's client, which is slow the first time, before anything is timed or locked."""
        if request.endpoint.pk not in self._clients:
            self._clients[request.endpoint.pk] = client_for(request.endpoint)

    def send(self, call: PendingCall) -> None:
        self.under_way.add(call)
        self._busy += 1
        if self._busy > self._threads:
            self._threads += 1
            # Daemons, so that a hung call cannot keep the process from ending.
            threading.Thread(target=self._send_queued, name="call", daemon=True).start()
        self._outbox.put(call)

    def collect(self, timeout: float) -> list[tuple[PendingCall, Reply]]:
        """Waits for a reply, and then a moment for others to join it."""
        try:
            arrived = [self._inbox.get(timeout=timeout)]
        except Empty:
            return []
        if self._inbox.qsize() + 1 < len(self.under_way):
            time.sleep(GROUP_SECONDS)
        arrived += [self._inbox.get() for _ in range(self._inbox.qsize())]
        self._busy -= len(arrived)
        answered = [(call, reply) for call, reply in arrived if call in self.under_way]
        for call, reply in answered:
            self.under_way.remove(call)
            if reply.status == 200:
                self._slowest[_model(call)] = max(reply.seconds, self._slowest.get(_model(call), 0))
        return answered

    def give_up_hung(self) -> list[tuple[PendingCall, Reply]]:
        now = time.time()
        hung = [call for call in self.under_way if now - call.starts_at > self._timeout(call)]
        self.under_way.difference_update(hung)
        return [(call, lost("did not answer in time")) for call in hung]

    def close(self) -> None:
        for _ in range(self._threads):
            self._outbox.put(None)
        for client in self._clients.values():
            client.close()

    def _timeout(self, call: PendingCall) -> float:
        limit, slowest = call.request.endpoint.timeout_seconds, self._slowest.get(_model(call))
        is_only_try = call.request.once or Outcome.LOST in call.request.accept
        if slowest is None or call.item.needs_whole_timeout or is_only_try:
            return limit
        return min(limit, max(HUNG_FLOOR_SECONDS, HUNG_MULTIPLE * slowest))

    def _send_queued(self) -> None:
        while call := self._outbox.get():
            if (delay := call.starts_at - time.time()) > 0:
                time.sleep(delay)
            self._inbox.put((call, self._call(call)))

    def _call(self, call: PendingCall) -> Reply:
        endpoint = call.request.endpoint.pk
        if (wait := self._refused_until.get(endpoint, 0) - time.time()) > 0:
            call.withheld = True
            return Reply(outcome=Outcome.RATE_LIMITED, status=0, retry_after=wait)
        try:
            reply = self._clients[endpoint].complete(call.body, call.extras)
        except Exception as error:
            # Only its type, since the text of a transport's error can quote a header.
            logger.error("A call ended in an unexpected %s", error)
            return lost("gave an answer that could not be read")
        if reply.outcome is Outcome.RATE_LIMITED:
            self._refused_until[endpoint] = time.time() + wait_after(reply.retry_after)
        return reply


def _model(call: PendingCall) -> tuple[int, str]:
    return call.request.endpoint.pk, call.request.model
