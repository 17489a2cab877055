"""A run's status, for a page, a terminal or the API."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone

from runs.batches.status import BatchStatus
from runs.engine.ledger import Progress, progress_by_run, progress_of
from runs.estimates import dollars
from runs.holdups import Holdup, duration, failing, no_weights_worker, no_worker, silent
from runs.jobs import follow_on_of, is_local
from runs.models import Lease, Run
from studies.computed.cache import computed_once

# How long a run goes without a reply before its status says why: if it has no worker or its calls fail,
# and if they are only slow.
UNATTENDED_SECONDS = 8
SILENT_SECONDS = 30


@dataclass(frozen=True)
class Status:
    run: Run
    progress: Progress
    has_worker: bool
    calls_in_flight: int = 0
    # Of the run that this one started on finishing, such as a simulation's judging. See `Job.follow_on`.
    follow_on: "Status | None" = None

    @property
    def is_live(self) -> bool:
        """Its figures may still change."""
        return self.run.state == Run.State.RUNNING or self.has_worker or self.run.poll_at is not None

    @property
    def is_local(self) -> bool:
        return is_local(self.run)

    @cached_property
    def batches(self) -> BatchStatus:
        return BatchStatus(self.run)

    @property
    def batch_notice(self) -> str:
        """What a run that has stopped has yet to do at the provider."""
        if self.run.state == Run.State.RUNNING or not (self.run.by_batch or self.run.poll_at):
            return ""
        said = self.batches.unsettled
        if said and (holdup := self._batch_fault):
            return said if holdup.notice.startswith(self.notice or "\0") else f"{said} {holdup.notice}"
        return said

    @property
    def headline(self) -> str:
        """A few words, to show in place of the bare state."""
        if self.run.state != Run.State.FINISHED:
            return self._holdup.headline if self._holdup else self.run.get_state_display()
        if later := self._unfinished_follow_on:
            joining = "and" if later.headline == "Running" else "but"
            return f"Finished, {joining} run {later.run.pk} is {later.headline.lower()}"
        return "Finished with failures" if self.progress.failed else "Finished"

    @property
    def notice(self) -> str:
        """Why the work is not moving, and what to do. Empty if it is moving, done or cancelled."""
        if self.run.state == Run.State.PAUSED:
            return self.run.pause_reason
        if (later := self._unfinished_follow_on) and later.notice:
            return f"Run {later.run.pk} ({later.run.title}) is {later.headline.lower()}. {later.notice}"
        return self.waiting_notice

    @property
    def waiting_notice(self) -> str:
        """The notice of a run that is running, and gets nowhere."""
        return self._holdup.notice if self._holdup else ""

    @property
    def tone(self) -> str:
        """The class of its tag."""
        if self._holdup and self._holdup.is_expected:
            return ""
        if self.notice or (self.run.state == Run.State.FINISHED and self.progress.failed):
            return "warn"
        return "good" if self.headline == "Finished" else ""

    @property
    def pending_label(self) -> str:
        """Only a running run promises that its pending items will be done."""
        labels: dict[str, str] = {Run.State.PAUSED: "not yet done", Run.State.CANCELLED: "left undone"}
        return labels.get(self.run.state, "to go")

    @property
    def spend(self) -> str:
        run = self.run
        if run.calls_unpriced:
            return f"at least {dollars(run.spent)}" if run.spent else "unknown"
        return dollars(run.spent) + ("" if run.budget is None else f" of {dollars(run.budget)}")

    @property
    def time_left(self) -> str:
        """From the rate since it last resumed. Empty until there is one, and while it is held up."""
        settled = self.progress.done + self.progress.failed - self.run.settled_before
        if self.run.state != Run.State.RUNNING or settled <= 0 or not self.progress.pending or self._holdup:
            return ""
        return duration(self._seconds_running() * self.progress.pending / settled)

    def __str__(self) -> str:
        progress = self.progress
        counts = (
            f"{progress.done:,} done, {progress.failed:,} failed, {progress.pending:,} {self.pending_label}"
        )
        spend = "" if self.is_local else f"; spend {self.spend}"
        return counts + spend + (f"; about {self.time_left} left" if self.time_left else "")

    @property
    def _unfinished_follow_on(self) -> "Status | None":
        later = self.follow_on
        return later if later and later.run.state != Run.State.FINISHED else None

    @cached_property
    def _holdup(self) -> Holdup | None:
        run, silence = self.run, self._seconds_running()
        if run.state == Run.State.RUNNING and run.poll_at:
            return self._batch_fault or Holdup(*self.batches.waiting, is_expected=True)
        if run.answered_at:
            silence = min(silence, (timezone.now() - run.answered_at).total_seconds())
        if run.state != Run.State.RUNNING or silence < UNATTENDED_SECONDS:
            return None
        if self.is_local:
            return None if self.has_worker else no_weights_worker()
        if not self.has_worker:
            return no_worker()
        if run.faults:
            return failing(silence, *run.faults)
        return silent(silence, self.calls_in_flight) if silence >= SILENT_SECONDS else None

    @property
    def _batch_fault(self) -> Holdup | None:
        if (due := self.run.poll_at) is None:
            return None
        if not self.has_worker and (timezone.now() - due).total_seconds() > UNATTENDED_SECONDS:
            return no_worker()
        if faults := self.run.faults:
            return Holdup("Held up by errors", f"{faults[-1]} Calibrant tries again within a minute.")
        return None

    def _seconds_running(self) -> float:
        return (timezone.now() - (self.run.resumed_at or self.run.created_at)).total_seconds()


def status_of(run: Run, progress: Progress | None = None) -> Status:
    run.refresh_from_db()
    held = _calls_in_flight([run])
    later = follow_on_of(run) if run.state == Run.State.FINISHED else None
    return Status(
        run, progress or progress_of(run), run.pk in held, held[run.pk], status_of(later) if later else None
    )


def statuses_of(runs: Iterable[Run], follow_on: Callable[[Run], Run | None] = follow_on_of) -> list[Status]:
    """For a list of runs that have just been read. A caller that has their follow-ons already can give them."""
    if not (runs := list(runs)):
        return []
    held, progress = _calls_in_flight(runs), _kept_progress([run.pk for run in runs])
    started = {run.pk: later for run in runs if run.state == Run.State.FINISHED and (later := follow_on(run))}
    followed = dict(zip(started, statuses_of(started.values()), strict=True))
    return [Status(run, progress[run.pk], run.pk in held, held[run.pk], followed.get(run.pk)) for run in runs]


@computed_once
def _kept_progress(ids: list[int]) -> dict[int, Progress]:
    """It counts every item of every run, though most runs in a list have long finished."""
    return progress_by_run(ids)


def _calls_in_flight(runs: list[Run]) -> Counter[int | None]:
    """By run, for those that a worker holds."""
    in_flight: Counter[int | None] = Counter()
    held = Lease.objects.filter(run__in=runs, expires_at__gt=timezone.now())
    for pk, calls in held.values_list("run", "in_flight"):
        in_flight[pk] += sum(calls.values())
    return in_flight
