"""Slow things that are built once in a run of the tests, however many workers it has."""

import os
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

_VARIABLE = "CALIBRANT_TEST_RUN"


def pytest_configure(config):
    # Workers inherit the variable from the process that starts them, and CI's two passes from `.ci/run`.
    if _VARIABLE not in os.environ:
        folder = os.environ[_VARIABLE] = tempfile.mkdtemp(prefix="calibrant_")
        config.add_cleanup(lambda: shutil.rmtree(folder))


def run_folder():
    return Path(os.environ[_VARIABLE])


def built_once(name, build, kept_by=None):
    """The folder that `build` fills. The first worker to ask builds it, and the others wait.

    With `kept_by`, pytest's configuration, it is kept in pytest's cache for later runs.
    """
    parent = kept_by.cache.mkdir("built") if hasattr(kept_by, "cache") else run_folder()
    folder, done = parent / name, parent / f"{name}.done"
    with FileLock(parent / f"{name}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            done.touch()
    return folder
