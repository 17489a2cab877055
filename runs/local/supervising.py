"""A worker's side of a local run: it holds the lease, and a process of its own does the computing.

So no worker imports torch, a pause takes effect at once, and a GPU's memory is free again after each run.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from runs.engine import leases, ledger
from runs.engine.background import RENEW_SECONDS, repeating
from runs.engine.outages import retry_database
from runs.engine.worker import stopping
from runs.local.computing import compute
from runs.models import Lease, Run

_PROGRAM = [sys.executable, "-P", "-m", "runs.local"]
_STANDARD_ERROR = 2
_busy = threading.Lock()


def supervise(run: Run) -> None:
    """One run at a time, since two models may not fit in memory. The sweeper sends a waiting run again."""
    if not _busy.acquire(blocking=False):
        return
    try:
        if settings.EMBEDDED_WORKER:
            # `serve` and each command have a worker inside them.
            with suppress(Timeout), FileLock(settings.HOME / "weights.lock", timeout=0):
                _under_lease(run)
        else:
            _under_lease(run)
    finally:
        _busy.release()


def _under_lease(run: Run) -> None:
    if lease := leases.take(run.pk):
        _renew(lease)
        with leases.holding(lease), repeating(partial(_renew, lease)):
            if settings.WEIGHTS_IN_THIS_PROCESS:
                compute(lease.pk)
            else:
                _in_own_process(run, lease)


def _renew(lease: Lease) -> None:
    Lease.objects.filter(pk=lease.pk).update(expires_at=timezone.now() + leases.TASK_LEASE)


def _in_own_process(run: Run, lease: Lease) -> None:
    is_wanted = Lease.objects.filter(pk=lease.pk, run__state=Run.State.RUNNING).exists
    # In a session of its own, so that Ctrl-C reaches only this process. Standard output may be a JSON document.
    with subprocess.Popen(
        [*_PROGRAM, str(lease.pk), str(os.getpid())],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=_STANDARD_ERROR,
        start_new_session=True,
    ) as process:
        try:
            while process.poll() is None and not stopping.is_set() and retry_database(is_wanted):
                with suppress(subprocess.TimeoutExpired):
                    process.wait(RENEW_SECONDS / 2)
            status = process.poll()
        finally:
            process.kill()
    if status and not stopping.is_set():
        ledger.pause(run, _ended(status))


def _ended(status: int) -> str:
    if status < 0:
        return f"The process that ran the model was ended by signal {-status}. It may have run out of memory."
    return f"The process that ran the model ended with status {status}. The worker's log has the details."
