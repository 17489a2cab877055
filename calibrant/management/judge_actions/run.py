from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analytics.severities import failures_by_severity, in_words
from calibrant.following import add_limit_arguments, follow, wait_until_stopped
from calibrant.management.base import Report
from calibrant.management.judge_actions import estimate
from judges.estimates import estimate_judging
from judges.launch import awaited_imports, launch, to_judge
from judges.models import JudgeVersion
from judges.verdicts import coverage_of, mixed_verdicts_warning, runs_of
from judges.versions import find_judge
from runs.control import pause_run
from runs.engine.ledger import pending, progress_of
from runs.models import Run
from studies.errors import Refusal
from studies.models import Study
from studies.transcripts.models import Transcript

HELP = "judge what is not yet judged, and wait; run it again to resume"


def add_arguments(parser: ArgumentParser) -> None:
    add_limit_arguments(parser)
    estimate.add_arguments(parser)


def run(study: Study, args: Namespace, note: Callable[[str], None]) -> Report:
    judge = find_judge(study, args.judge)
    version = judge.version
    for cancelled in runs_of(version).filter(state=Run.State.CANCELLED, poll_at__isnull=False):
        note(f"Run {cancelled.pk} was cancelled. What its batches had answered is collected first.")
        if not wait_until_stopped(cancelled, note):
            raise Refusal("No run was started.")
    chosen = estimate.chosen(judge, args)
    left, awaited = to_judge(version, chosen, repeat=args.repeat), awaited_imports(version, chosen)
    expected = estimate_judging(version, left, repeat=args.repeat)
    with transaction.atomic():
        if chosen is not None and not args.repeat:
            _keep_out_of_larger_run(version, chosen, bool(args.batch), note)
        limits = {"concurrency": args.concurrency, "budget": args.budget, "batch": args.batch}
        # With only imports to wait for, `launch` refuses, and a script should still get the counts.
        only_waits = awaited and not (args.repeat or left.exists())
        run = None if only_waits else launch(study, judge, **limits, transcripts=chosen, repeat=args.repeat)
    if run:
        note(estimate.in_words(expected.by_batch() if run.by_batch else expected, run.by_batch))
        follow(run, note, runs_of(version))
    counts = progress_of(run) if run and args.repeat else coverage_of(version, chosen)
    spent = None if run and run.calls_unpriced else run.spent if run else 0.0
    for sentence in awaited:
        note(sentence)
    if mixed := mixed_verdicts_warning(version):
        note(mixed)
    failed = failures_by_severity(version, run if args.repeat else None, chosen)
    return Report(
        asdict(counts)
        | {"run": run and run.pk, "spent": spent, "paused": (run and run.pause_reason) or None}
        | {"mixed_verdicts": mixed, "failed_by_severity": [each.model_dump() for each in failed]},
        f"Transcripts: {counts.done:,} judged, {counts.failed:,} failed, {counts.pending:,} pending."
        + (f"\nFailed, by severity: {in_words(failed)}." if failed else ""),
        ok=counts.done == counts.total,
    )


def _keep_out_of_larger_run(
    version: JudgeVersion, chosen: QuerySet[Transcript], by_batch: bool, note: Callable[[str], None]
) -> None:
    """A launch joins a run that is under way. If that run's command was killed, this one would pay for it all."""
    for running in runs_of(version).filter(state=Run.State.RUNNING, judging__repeat=False):
        if not pending(running).exclude(subject_id__in=chosen.values("pk")).exists():
            continue
        has_worker = running.by_batch or running.leases.filter(expires_at__gt=timezone.now()).exists()
        if settings.EMBEDDED_WORKER and not has_worker:
            pause_run(running, "It had no worker when a run of fewer transcripts began.")
            note(f"Run {running.pk} has other transcripts to judge, and no worker, so it is paused.")
        elif running.by_batch != by_batch:
            note(
                f"Run {running.pk} goes on beside this one. A transcript that both have sent is paid for twice."
            )
        else:
            note(
                f"Run {running.pk} is under way with other transcripts too. These join it, and share its limits."
            )
