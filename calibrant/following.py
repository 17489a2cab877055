"""Follows a run of any kind from a command."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from functools import partial

from django.conf import settings

from calibrant.progress_display import Note, progress_display
from calibrant.workers import embedded_worker, load_client
from runs.control import DEFAULT_CONCURRENCY, NO_BUDGET
from runs.engine import ledger
from runs.engine.dispatch import wait_for
from runs.engine.outages import retry_database
from runs.mixes import model_changes
from runs.models import Run
from runs.sizes import size_notes
from runs.status import status_of

STOPPED_BY_COMMAND = "It was stopped from the command line."
LEFT_WITH_PROVIDER = (
    "The run's batches go on at the provider. Run this command again to collect them, or leave that to a worker "
    "that has the key. To stop them, pause or cancel the run on its page."
)


def add_limit_arguments(parser: ArgumentParser) -> None:
    """Both are None unless given, as `create_run` and `resume_run` expect."""
    parser.add_argument(
        "--concurrency", type=int, metavar="N", help=f"calls at once (default: {DEFAULT_CONCURRENCY})"
    )
    parser.add_argument(
        "--budget", type=amount, metavar="USD", help="the most that the whole run may cost; `none` lifts it"
    )


def amount(text: str) -> float:
    return NO_BUDGET if text.casefold() == "none" else float(text)


def follow(run: Run, note: Note, comparable: Iterable[Run] = ()) -> None:
    """Reports progress until the run stops, with a worker inside this process unless Redis has them.

    Ctrl-C pauses the run, unless it is made by batch. Afterwards `run` is up to date, and the reason for a pause
    and the causes of failures have been told. `comparable` is as for the `run_panel` tag.
    """
    wait_until_stopped(run, note)
    tell_outcome(run, note, comparable)


def tell_outcome(run: Run, note: Note, comparable: Iterable[Run] = ()) -> None:
    status = status_of(run)
    note(f"Run {run.pk}: {status}.")
    if run.state == Run.State.PAUSED:
        note(f"The run is paused. {run.pause_reason} Run this command again to resume.")
    elif run.state == Run.State.CANCELLED:
        note("The run was cancelled.")
    for sentence in filter(None, [status.batch_notice, status.batches.warning, *size_notes(run.sizes)]):
        note(sentence)
    for failure, count in ledger.explained_failures(run):
        note(f"{count:,} failed: {failure}")
    for warning in model_changes(comparable or [run]):
        note("Warning: " + "".join(filter(str.isprintable, warning)))


def wait_until_stopped(run: Run, note: Note) -> bool:
    """`follow`, for a command that tells the outcome in its own way. False after Ctrl-C."""
    has_waited = False
    if settings.EMBEDDED_WORKER:
        load_client()
    with embedded_worker():
        try:
            _report_progress(run, note)
            has_waited = True
        except KeyboardInterrupt:
            run.refresh_from_db()
            if run.by_batch:
                note(LEFT_WITH_PROVIDER)
            else:
                ledger.pause(run, STOPPED_BY_COMMAND)
                note("Pausing, once the calls in flight have been answered...")
    run.refresh_from_db()
    return has_waited


def follow_in_turn(running: Callable[[], list[Run]], note: Note) -> None:
    """For runs that start one another: waits until none is running. Ctrl-C pauses them all."""
    if settings.EMBEDDED_WORKER:
        load_client()
    try:
        with embedded_worker():
            while runs := retry_database(running):
                note(f"Run {runs[0].pk}: {runs[0].title}")
                _report_progress(runs[0], note)
    except KeyboardInterrupt:
        for run in running():
            ledger.pause(run, STOPPED_BY_COMMAND)


def _report_progress(run: Run, note: Note) -> None:
    with progress_display(note) as show:
        for progress in wait_for(run):
            status = retry_database(partial(status_of, run, progress))
            said = status.waiting_notice or status.batch_notice or str(status)
            show(progress.done + progress.failed, progress.total, said)
