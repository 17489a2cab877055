"""Waiting for a condition. The limit only ends a test that has failed, so it allows for a very busy machine."""

import time

PATIENCE = 600


def until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
