"""Slow things that are built once in a run of the tests, however many workers it has."""

import os
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

_VARIABLE = "CALIBRANT_TEST_RUN"


def pytest_configure(config):
    # Workers inherit the variable from the process that starts them.
    if not hasattr(config, "workerinput"):
        folder = os.environ[_VARIABLE] = tempfile.mkdtemp(prefix="calibrant_")
        config.add_cleanup(lambda: shutil.rmtree(folder))


def run_folder():
    return Path(os.environ[_VARIABLE])


def built_once(name, build):
    """The folder that `build` fills. The first worker to ask builds it, and the others wait."""
    folder, done = run_folder() / name, run_folder() / f"{name}.done"
    with FileLock(run_folder() / f"{name}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            done.touch()
    return folder
