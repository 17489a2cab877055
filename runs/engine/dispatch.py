"""Sends workers their Celery messages. One can be lost, so a sweeper sends it again from the database."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.models import Q
from django.utils.module_loading import import_string

from runs.endpoints import served_model
from runs.engine import leases, ledger
from runs.engine.outages import DATABASE_FAULTS, retry_database
from runs.engine.periodic import run_due_tasks
from runs.extras import variables_for
from runs.jobs import is_local, job_for
from runs.models import BackgroundTask, Run
from studies.hashing import content_hash

SWEEP_SECONDS = 1
PERIODIC_CHECK_SECONDS = 10
_EAGER_SWEEPS = 15
_GAP_SECONDS = 3
logger = logging.getLogger(__name__)

# Set in a process that has no broker, and passes its messages to a worker in another.
relay: Callable[[str, int, tuple[str, ...], bool], bool] | None = None


def queue_name(weights: bool = False) -> str:
    """Named for the database, so that two sites on one Redis do not take each other's messages."""
    return f"calibrant-{content_hash(str(connection.settings_dict['NAME']))[:12]}" + "-weights" * weights


def enqueue(run: Run) -> None:
    for _ in range(1 if settings.EMBEDDED_WORKER else math.ceil(run.concurrency / leases.SLOTS_PER_WORKER)):
        _send(run)


def _send(run: Run) -> None:
    send(Run.CELERY_TASK, run.pk, weights=is_local(run))


def send(celery_task: str, pk: int, *secrets: str, weights: bool = False) -> bool:
    """Whether the broker took the message. Celery's logs show only the id."""
    if relay:
        return relay(celery_task, pk, secrets, weights)
    # Celery is slow to import, and most commands send nothing.
    from kombu.exceptions import OperationalError

    app = import_string(settings.CELERY_APP)
    try:
        app.signature(celery_task).apply_async(
            [pk, *secrets], argsrepr=f"({pk})", queue=queue_name(weights), retry=False
        )
    except OperationalError as error:
        logger.warning("The broker is not answering, so a message for id %s was not sent: %s", pk, error)
        return False
    return True


class Sweeper:
    """Releases expired leases, and enqueues each run or background task that needs a worker."""

    def __init__(self, only: Run | BackgroundTask | None = None) -> None:
        self._only = {"pk": only.pk} if only else {}
        kinds = [type(only)] if only else apps.get_models()
        has_work = Q(state=Run.State.RUNNING) | Q(poll_at__isnull=False)
        self._runs = Run.objects.filter(has_work, **self._only) if Run in kinds else Run.objects.none()
        self._task_models = [kind for kind in kinds if issubclass(kind, BackgroundTask)]
        self._checks_keys = settings.EMBEDDED_WORKER and only is None
        self._sweeps_unanswered: dict[Run | BackgroundTask, int] = {}
        self._swept_at, self._grace_until = time.monotonic(), 0.0

    def sweep(self) -> None:
        running = list(self._runs.all())
        self._release_expired()
        waiting: list[Run | BackgroundTask] = [run for run in running if _has_room(run)]
        for model in self._task_models:
            waiting += model.awaiting_worker().filter(**self._only).only("pk")
        self._sweeps_unanswered = {each: self._sweeps_unanswered.get(each, 0) + 1 for each in waiting}
        for each, sweeps in self._sweeps_unanswered.items():
            # With no worker at all, messages would pile up in the broker.
            if sweeps > _EAGER_SWEEPS and sweeps % _EAGER_SWEEPS:
                continue
            if isinstance(each, BackgroundTask):
                send(each.CELERY_TASK, each.pk)
            elif self._may_enqueue(each):
                _send(each)

    def _release_expired(self) -> None:
        """Whatever kept this sweeper from the database kept workers from it too, so they get time to renew."""
        now = time.monotonic()
        if now - self._swept_at > _GAP_SECONDS and self._swept_at >= self._grace_until:
            self._grace_until = now + _GAP_SECONDS
        self._swept_at = now
        if now >= self._grace_until:
            leases.release_expired()

    def _may_enqueue(self, run: Run) -> bool:
        """`serve` must not take, and so pause, the run of a command whose shell alone has the key."""
        if not self._checks_keys:
            return True
        try:
            variables = {
                name for model in job_for(run).models() for name in variables_for(served_model(*model))
            }
        except Exception:
            return True  # the worker will meet the same error, and pause the run with its cause
        return all(os.environ.get(variable) for variable in variables)


def _has_room(run: Run) -> bool:
    if run.poll_at:
        return leases.is_poll_due(run)
    # A run with nothing pending lost its worker just before being marked as finished.
    return leases.free_slots(run) > 0 and (leases.unclaimed(run).exists() or not ledger.pending(run).exists())


def wait_for(run: Run) -> Iterator[ledger.Progress]:
    """Yields the progress until the run has stopped and its last replies are in."""
    for _ in sweep_while(run, lambda: _is_active(run)):
        yield retry_database(lambda: ledger.progress_of(run))
    yield retry_database(lambda: ledger.progress_of(run))


def sweep_while(only: Run | BackgroundTask, is_active: Callable[[], bool]) -> Iterator[None]:
    """For a command that waits: sweeps for this work alone, and yields after each sweep."""
    sweeper, swept, pause = Sweeper(only), time.monotonic(), 0.02
    while retry_database(is_active):
        if time.monotonic() - swept > SWEEP_SECONDS:
            swept = time.monotonic()
            retry_database(sweeper.sweep)
            yield
        time.sleep(pause)
        pause = min(0.1, pause * 1.2)


def _is_active(run: Run) -> bool:
    state, lease, poll_at, faults = Run.objects.values_list("state", "leases", "poll_at", "faults").filter(
        pk=run.pk
    )[0]
    return state == Run.State.RUNNING or lease is not None or bool(poll_at and not faults)


@contextmanager
def sweeping(periodic_work: Callable[[], None] = run_due_tasks) -> Iterator[None]:
    """Sweeps, and does the apps' periodic work, until the block ends. Any number may run at once."""
    stop = threading.Event()
    sweeper = threading.Thread(
        target=_repeat, args=[Sweeper().sweep, SWEEP_SECONDS, stop], name="sweeper", daemon=True
    )
    sweeper.start()
    # On its own thread, so that a slow task holds up neither the runs nor a shutdown.
    periodic = [periodic_work, PERIODIC_CHECK_SECONDS, stop]
    threading.Thread(target=_repeat, args=periodic, name="periodic", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        sweeper.join()


def _repeat(action: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            action()
        except DATABASE_FAULTS as error:
            logger.warning("The sweeper could not use the database: %s", error)
            connection.close()
        except Exception:
            logger.exception("The sweeper met an error")
        stop.wait(seconds)
    connection.close()
