"""Without Redis, `serve` keeps its worker in a child process, where no save waits on it for the interpreter.

Messages go down the child's standard input, a JSON array a line. `calibrant.serving.child` is the other end.
"""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from calibrant.serving.child import STOP
from runs.engine import dispatch

RESTART_SECONDS, SLOWEST_RESTART_SECONDS = 1, 60
_PROGRAM = [sys.executable, "-P", "-m", "calibrant.serving.child"]
_STANDARD_ERROR = 2
logger = logging.getLogger(__name__)


@contextmanager
def worker_process() -> Iterator[None]:
    worker = _WorkerProcess()
    dispatch.relay = worker.send
    try:
        yield
    finally:
        dispatch.relay = None
        worker.stop()


class _WorkerProcess:
    """Started again if it dies. Its sweeper then finds in the database whatever was sent meanwhile."""

    def __init__(self) -> None:
        self._stopping, self._lock = threading.Event(), threading.Lock()
        self._process = _start()
        threading.Thread(target=self._keep_alive, name="worker-process", daemon=True).start()

    def send(self, *message: Any) -> bool:
        return self._write(json.dumps(message).encode() + b"\n")

    def stop(self) -> None:
        """Waits until it has stored the replies that are on their way, and handed back its work."""
        self._stopping.set()
        self._write(STOP)
        with self._process:
            self._process.wait()

    def _write(self, line: bytes) -> bool:
        with self._lock, suppress(OSError):
            assert self._process.stdin
            return self._process.stdin.write(line) == len(line)
        return False

    def _keep_alive(self) -> None:
        pause = RESTART_SECONDS
        while True:
            started, status = time.monotonic(), self._process.wait()
            if time.monotonic() - started > SLOWEST_RESTART_SECONDS:
                pause = RESTART_SECONDS
            if self._stopping.wait(pause):
                return
            logger.warning("The worker's process ended with status %s, and is being started again.", status)
            pause = min(2 * pause, SLOWEST_RESTART_SECONDS)
            # With no memory for a new process, it is tried again after the next pause.
            with self._lock, suppress(OSError):
                if not self._stopping.is_set():
                    ended, self._process = self._process, _start()
                    assert ended.stdin
                    ended.stdin.close()


def _start() -> "subprocess.Popen[bytes]":
    # In a session of its own, so that Ctrl-C reaches only this process.
    return subprocess.Popen(
        _PROGRAM,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=_STANDARD_ERROR,
        start_new_session=True,
    )
