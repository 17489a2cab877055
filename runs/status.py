"""A run's status, for a page or a terminal."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.conf import settings
from django.utils import timezone

from runs.engine.ledger import Progress, progress_of
from runs.estimates import dollars
from runs.models import Run

UNATTENDED_SECONDS = 8


@dataclass(frozen=True)
class Status:
    run: Run
    progress: Progress
    has_worker: bool

    @property
    def is_live(self) -> bool:
        """Its figures may still change."""
        return self.run.state == Run.State.RUNNING or self.has_worker

    @property
    def spend(self) -> str:
        run = self.run
        if run.calls_unpriced:
            return f"at least {dollars(run.spent)}" if run.spent else "unknown"
        return dollars(run.spent) + ("" if run.budget is None else f" of {dollars(run.budget)}")

    @property
    def time_left(self) -> str:
        """From the rate since it last resumed. Empty until there is one."""
        settled = self.progress.done + self.progress.failed - self.run.settled_before
        if self.run.state != Run.State.RUNNING or settled <= 0:
            return ""
        seconds = self._seconds_running() * self.progress.pending / settled
        if seconds < 90:
            return f"{max(1, round(seconds))} s"
        return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"

    @property
    def waiting_notice(self) -> str:
        if (
            self.run.state != Run.State.RUNNING
            or self.has_worker
            or self._seconds_running() < UNATTENDED_SECONDS
        ):
            return ""
        if settings.EMBEDDED_WORKER:
            return "No worker has this run yet. It needs one that is free, and has the endpoint's key."
        return (
            "No worker has taken up this run. Check that Redis is up, and start one with `calibrant worker`."
        )

    def __str__(self) -> str:
        counts = (
            f"{self.progress.done:,} done, {self.progress.failed:,} failed, {self.progress.pending:,} to go"
        )
        return f"{counts}; spend {self.spend}" + (f"; about {self.time_left} left" if self.time_left else "")

    def _seconds_running(self) -> float:
        return (timezone.now() - (self.run.resumed_at or self.run.created_at)).total_seconds()


def status_of(run: Run, progress: Progress | None = None) -> Status:
    run.refresh_from_db()
    has_worker = run.leases.filter(expires_at__gt=timezone.now()).exists()
    return Status(run, progress or progress_of(run), has_worker)


def model_changes(runs: Iterable[Run]) -> list[str]:
    """A warning for each model whose replies, over these runs, did not all name the same id and fingerprint."""
    seen: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for run in runs:
        for asked, model, fingerprint in run.answered_by:
            seen[asked, "model id"][model] = seen[asked, "fingerprint"][fingerprint] = None
    return [
        f"The {what} behind {asked} has changed: {', '.join(named[:5])}{' and more' if named[5:] else ''}. "
        "Its replies may not all come from the same model."
        for (asked, what), values in seen.items()
        if len(named := list(filter(None, values))) > 1
    ]
