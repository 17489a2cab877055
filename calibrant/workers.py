"""Starts Celery workers: inside this process, or as a process of their own."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from celery import signals
from celery.worker import WorkController
from django.conf import settings

from calibrant.celery import app
from runs.engine.dispatch import queue_name, sweeping
from runs.engine.worker import stopping
from runs.providers.openai.importing import import_openai

# A thread carries one share of a run, with all of that share's calls in flight.
RUNS_AT_ONCE = 16


@contextmanager
def embedded_worker() -> Iterator[None]:
    """A real Celery worker on a thread of this process, unless workers on Redis do the job."""
    if not settings.EMBEDDED_WORKER:
        yield
        return
    stopping.clear()
    app.amqp.queues.select([queue_name(), queue_name(weights=True)])
    worker = WorkController(
        app=app,
        pool_cls="threads",
        concurrency=RUNS_AT_ONCE,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    thread = threading.Thread(target=worker.start, name="celery", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        worker.stop()


@cache
def load_client() -> None:
    """Imports the client, and spares its classes the garbage collector, which stalls every call."""
    gc.disable()
    try:
        import_openai()
        gc.freeze()
    finally:
        gc.enable()


@contextmanager
def _beside_weights() -> Iterator[None]:
    """The site's periodic work is done by any one machine, but only this one can delete its own adapters."""
    from audits.gap.tuning.adapters import discard_unneeded
    from calibrant.operations.heartbeat import beating

    with sweeping(discard_unneeded), beating():
        yield


def run_worker(weights: bool = False) -> None:
    if not weights:
        load_client()
    # Otherwise a warm shutdown would wait for the whole backlog.
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    with _beside_weights() if weights else sweeping():
        app.worker_main(
            [
                "--quiet",
                "worker",
                "--pool=threads",
                f"--concurrency={1 if weights else RUNS_AT_ONCE}",
                f"--queues={queue_name(weights)}",
                "--without-gossip",
                "--without-heartbeat",
                "--without-mingle",
            ]
        )
