"""Moved to `simulation.conversations.reasoning`."""

from simulation.conversations.reasoning import reasoning_of

__all__ = ["reasoning_of"]
