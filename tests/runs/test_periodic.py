import sys
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.utils import timezone

from runs.engine import periodic


@pytest.fixture
def task(db, monkeypatch):
    module = SimpleNamespace(calls=0, __spec__=None)

    def run_due():
        module.calls += 1
        periodic.run_due_tasks()  # as a second sweeper would, meanwhile
        raise RuntimeError

    module.run_due = run_due
    monkeypatch.setitem(sys.modules, "runs.periodic", module)
    monkeypatch.setattr(periodic, "module_has_submodule", lambda app, name: app.__name__ == "runs")
    return module


def test_periodic_work_runs_once_a_minute_on_one_sweeper_even_if_it_fails(task, caplog):
    began = timezone.now()
    for seconds, calls in [(0, 1), (30, 1), (70, 2), (80, 2)]:
        with time_machine.travel(began + timedelta(seconds=seconds), tick=False):
            periodic.run_due_tasks()
        assert task.calls == calls
    assert "runs.periodic.run_due failed" in caplog.text
