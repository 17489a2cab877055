"""The worker and the sweeper of a `serve` without Redis. `calibrant.serving.worker_process` starts it."""

import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from queue import SimpleQueue

from calibrant.cli import start_django

STOP = b"stop\n"


def main() -> None:
    lines = _lines_until_stopped()
    start_django(is_server=True)

    from calibrant.workers import embedded_worker
    from runs.engine import dispatch

    with embedded_worker(), dispatch.sweeping():
        for line in lines:
            celery_task, pk, secrets, weights = json.loads(line)
            dispatch.send(celery_task, pk, *secrets, weights=weights)


def _lines_until_stopped() -> Iterator[bytes]:
    lines: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        # Unbuffered, or this thread would hold a lock that Python needs in order to exit.
        for line in os.fdopen(sys.stdin.fileno(), "rb", buffering=0, closefd=False):
            lines.put(line)
        # The pipe closes early only if `serve` was killed, and its worker must not outlive it.
        os._exit(1)

    threading.Thread(target=listen, name="messages", daemon=True).start()
    # A service manager signals every process of the service.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: lines.put(STOP))
    return iter(lines.get, STOP)


if __name__ == "__main__":
    main()
