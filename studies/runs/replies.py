"""Moved to `runs.replies`."""

from runs.replies import Outcome, Reply, storable

__all__ = ["Outcome", "Reply", "storable"]
