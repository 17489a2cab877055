"""A kind of work that is computed on the worker's machine, and calls no endpoint."""

from collections.abc import Iterable, Sequence

from runs.jobs import Job, Result, Subject, Unusable
from runs.models import Endpoint


class LocalJob(Job[Subject, Result]):
    """Write `compute` in place of `steps`. One process does the run's items in order, and may be killed at any time.

    An exception pauses the run, with the message if it is an `InputError`.
    """

    is_local = True

    def models(self) -> Iterable[tuple[Endpoint, str]]:
        return []

    def items_at_once(self) -> int:
        """How many `compute` is given, and so how much is done again after a pause or a crash."""
        return 1

    def compute(self, subjects: list[Subject]) -> Sequence[Result | Unusable]:
        """A result for each, or the cause of its failure. Every earlier item's result has been stored."""
        raise NotImplementedError
