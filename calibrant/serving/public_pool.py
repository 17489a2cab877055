"""Serves the public's requests within their allowance of CPU. Those beyond it wait, and too many are refused."""

import json
import logging
import threading
import time
from collections import deque
from typing import Any

from waitress.utilities import Error

from calibrant.serving.allowances import Allowances

# A request that waits holds one of the server's connections, even if its sender has gone.
MOST_WAITING_OF_ONE, MOST_WAITING = 32, 128
RETRY_SECONDS = 10
logger = logging.getLogger(__name__)


class TooManyRequests(Error):
    """A sentence, or in the shape of the API's errors. It is made without Django, so that refusing costs nothing."""

    def __init__(self, path: str) -> None:
        message = f"Too many public requests are waiting. Try again in {RETRY_SECONDS} seconds."
        self._is_api = path.lstrip("/").startswith("api/")
        error = json.dumps({"error": message, "code": "throttled", "fields": {}})
        super().__init__(error if self._is_api else message)

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        headers = {
            "Content-Type": "application/json" if self._is_api else "text/plain; charset=utf-8",
            "Retry-After": str(RETRY_SECONDS),
            "Cache-Control": "no-store",
            "Access-Control-Allow-Origin": "*",
            "Access-Control-Expose-Headers": "Retry-After",
        }
        return "429 Too Many Requests", list(headers.items()), self.body.encode()


class PublicPool:
    """Each visitor has one request under way at most, so another's is never left without a thread by them."""

    def __init__(self, share: float, threads: int) -> None:
        self._allowances = Allowances(share)
        self._waiting: dict[str, deque[Any]] = {}
        self._being_served: set[str] = set()
        self._changed = threading.Condition()
        self._is_stopping = False
        self._threads = [
            threading.Thread(target=self._work, name="public", daemon=True) for _ in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def admit(self, visitor: str, channel: Any) -> bool:
        with self._changed:
            own, everyone = len(self._waiting.get(visitor, ())), sum(map(len, self._waiting.values()))
            # Room is kept for those with nothing waiting, so that a few visitors cannot shut out the rest.
            if own >= MOST_WAITING_OF_ONE or everyone >= (MOST_WAITING // 2 if own else MOST_WAITING):
                return False
            self._waiting.setdefault(visitor, deque()).append(channel)
            self._changed.notify()
        return True

    def shutdown(self) -> None:
        with self._changed:
            self._is_stopping = True
            for channels in self._waiting.values():
                for channel in channels:
                    channel.cancel()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(timeout=2)

    def _work(self) -> None:
        while taken := self._take():
            visitor, channel = taken
            started = time.thread_time()
            try:
                channel.service()
            except Exception:
                logger.exception("A public request met an error")
            with self._changed:
                self._allowances.charge(visitor, time.thread_time() - started, time.monotonic())
                self._being_served.remove(visitor)
                if self._waiting:
                    self._changed.notify()

    def _take(self) -> tuple[str, Any] | None:
        with self._changed:
            while not self._is_stopping:
                if not (ready := [each for each in self._waiting if each not in self._being_served]):
                    self._changed.wait()
                    continue
                visitor, delay = self._allowances.next_of(ready, time.monotonic())
                if delay:
                    self._changed.wait(delay)
                    continue
                channels = self._waiting.pop(visitor)
                channel = channels.popleft()
                if channels:
                    self._waiting[visitor] = channels
                self._being_served.add(visitor)
                return visitor, channel
        return None
