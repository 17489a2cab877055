"""Moved to `runs.models`."""

from runs.models import Call, Endpoint, Run, ServedModel, WorkItem

__all__ = ["Call", "Endpoint", "Run", "ServedModel", "WorkItem"]
