"""The queue for open weights, with a job that needs none."""

import sys

import pytest

from runs import control
from runs.engine import dispatch
from runs.engine.ledger import failures_of, progress_of
from runs.jobs import Unusable, register
from runs.local.jobs import LocalJob
from runs.local.memory import is_out_of_memory
from runs.models import Lease, Run
from runs.status import status_of
from studies.errors import InputError


@pytest.fixture
def job():
    @register("halving")
    class Halving(LocalJob):
        kept, meanwhile = [], {}

        def items_at_once(self):
            return 2

        def load(self, subject_ids):
            return {pk: pk for pk in subject_ids}

        def compute(self, subjects):
            self.meanwhile.pop(subjects[0], lambda run: None)(self.run)
            return [Unusable("It is odd.") if each % 2 else each // 2 for each in subjects]

        def store(self, settled):
            self.kept.extend(item.result for item in settled if not item.failure)

    return Halving


def _start():
    return control.create_run("halving", range(1, 9), title="Halving", concurrency=8)


def _refuse(run):
    raise InputError("The model is not there.")


def test_each_result_is_kept_once_through_a_pause_an_error_and_a_lost_lease(job, work_through):
    job.meanwhile |= {1: control.pause_run, 5: _refuse, 7: lambda run: Lease.objects.all().delete()}
    run = _start()
    assert (work_through(run).state, job.kept, run.concurrency) == ("paused", [1], 1)
    control.resume_run(run, concurrency=4)
    assert (work_through(run).pause_reason, run.concurrency) == ("The model is not there.", 1)
    control.resume_run(run)
    assert (work_through(run).state, job.kept) == ("running", [1, 2, 3])
    assert (work_through(run).state, job.kept) == ("finished", [1, 2, 3, 4])
    assert failures_of(run) == [("It is odd.", 4)]
    assert str(status_of(run)) == "4 done, 4 failed, 0 to go"


def test_a_full_gpu_is_named_as_the_cause(job, work_through):
    def fill(run):
        raise type("OutOfMemoryError", (RuntimeError,), {})

    job.meanwhile[1] = fill
    assert "ran out of memory" in work_through(_start()).pause_reason


def test_memory_that_runs_out_beneath_torch_is_known_by_its_message():
    assert is_out_of_memory(RuntimeError("CUDA error: out of memory"))
    assert is_out_of_memory(RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate"))
    assert is_out_of_memory(RuntimeError("DefaultCPUAllocator: can't allocate memory"))
    assert not is_out_of_memory(RuntimeError("CUDA error: device-side assert triggered"))


def test_it_has_a_queue_of_its_own_and_says_which_worker_it_awaits(job, db, monkeypatch, settings):
    queues = []
    monkeypatch.setattr("celery.canvas.Signature.apply_async", lambda *_, queue, **__: queues.append(queue))
    monkeypatch.setattr("runs.status.UNATTENDED_SECONDS", 0)
    settings.EMBEDDED_WORKER = False
    run = _start()
    dispatch.Sweeper(run).sweep()
    assert queues == [dispatch.queue_name() + "-weights"]
    assert "`calibrant worker --weights`" in status_of(run).notice


def test_a_process_that_is_killed_pauses_the_run(job, work_through, monkeypatch, settings):
    settings.WEIGHTS_IN_THIS_PROCESS = False
    program = [sys.executable, "-S", "-c", "import os; os.kill(os.getpid(), 9)"]
    monkeypatch.setattr("runs.local.supervising._PROGRAM", program)
    run = work_through(_start())
    assert "may have run out of memory" in run.pause_reason
    assert (progress_of(run).pending, Lease.objects.count()) == (8, 0)


def test_cancelling_ends_the_process_in_the_middle_of_an_item(job, work_through, monkeypatch, settings):
    settings.WEIGHTS_IN_THIS_PROCESS = False
    program = [sys.executable, "-S", "-c", "import signal; signal.pause()"]
    monkeypatch.setattr("runs.local.supervising._PROGRAM", program)
    monkeypatch.setattr("runs.local.supervising._renew", lambda lease: control.cancel_run(Run.objects.get()))
    assert (work_through(_start()).state, Lease.objects.count()) == ("cancelled", 0)
