"""A worker's side of a background task: it holds a lease, which a thread renews, until the work ends."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import QuerySet

from runs.engine import leases
from runs.engine.outages import DATABASE_FAULTS
from runs.engine.worker import stopping
from runs.models import BackgroundTask, Lease

logger = logging.getLogger(__name__)
Task = TypeVar("Task", bound=BackgroundTask)

RENEW_SECONDS = 1


class Attempt(Generic[Task]):
    """One worker's try at a task. Subclass it, and write to the task only through `update` and `finish`."""

    def __init__(self, task: Task, lease: Lease) -> None:
        self.task, self.lease = task, lease
        self._is_lost = False

    @classmethod
    def make(cls, candidate: QuerySet[Task], **arguments: Any) -> None:
        """Does the task that `candidate` selects, unless another worker has it."""
        if not stopping.is_set() and (task := leases.take_task(candidate)) and task.lease:
            cls(task, task.lease, **arguments).run()

    def work(self) -> None:
        raise NotImplementedError

    def progress(self) -> dict[str, Any]:
        """Stored with each renewal. It is called on another thread."""
        raise NotImplementedError

    def run(self) -> None:
        with leases.holding(self.lease), repeating(self.renew):
            self.work()

    def check_lease(self) -> None:
        """Call it often, so that the work stops soon after it is no longer wanted from this worker."""
        if self._is_lost or stopping.is_set():
            raise leases.LeaseLost

    def renew(self) -> None:
        self._is_lost = not (leases.renew(self.lease) and self.update(progress=self.progress()))

    def update(self, **changes: Any) -> bool:
        """False, and nothing changes, if the task has been deleted or has left this worker."""
        own = type(self.task)._default_manager.filter(pk=self.task.pk, lease=self.lease)
        return bool(own.update(**changes))

    def finish(self, **changes: Any) -> bool:
        """The last update. In the transaction that stores the work, it lets that be stored only once."""
        return self.update(lease=None, **changes)


@contextmanager
def repeating(renew: Callable[[], object]) -> Iterator[None]:
    """On a thread of its own, because one step, such as reading a workbook, can outlast the lease."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(RENEW_SECONDS):
            try:
                renew()
            except DATABASE_FAULTS:
                connection.close()
        connection.close()

    threading.Thread(target=repeat, name="lease-renewal", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
