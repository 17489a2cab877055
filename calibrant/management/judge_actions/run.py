from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict

from analytics.severities import failures_by_severity, in_words
from calibrant.following import add_limit_arguments, follow
from calibrant.management.base import Report
from calibrant.management.judge_actions import estimate
from judges.estimates import estimate_judging
from judges.launch import launch, to_judge
from judges.verdicts import coverage_of, mixed_verdicts_warning, runs_of
from judges.versions import find_judge
from runs.engine.ledger import progress_of
from studies.models import Study

HELP = "judge what is not yet judged, and wait; run it again to resume"


def add_arguments(parser: ArgumentParser) -> None:
    add_limit_arguments(parser)
    estimate.add_arguments(parser)


def run(study: Study, args: Namespace, note: Callable[[str], None]) -> Report:
    judge = find_judge(study, args.judge)
    version = judge.version
    expected = estimate_judging(version, to_judge(version, repeat=args.repeat))
    run = launch(study, judge, concurrency=args.concurrency, budget=args.budget, repeat=args.repeat)
    if run:
        note(str(expected))
        follow(run, note, runs_of(version))
    counts = progress_of(run) if run and args.repeat else coverage_of(version)
    spent = None if run and run.calls_unpriced else run.spent if run else 0.0
    if mixed := mixed_verdicts_warning(version):
        note(mixed)
    failed = failures_by_severity(version, run if args.repeat else None)
    return Report(
        asdict(counts)
        | {"run": run and run.pk, "spent": spent, "paused": (run and run.pause_reason) or None}
        | {"mixed_verdicts": mixed, "failed_by_severity": [each.model_dump() for each in failed]},
        f"Transcripts: {counts.done:,} judged, {counts.failed:,} failed, {counts.pending:,} pending."
        + (f"\nFailed, by severity: {in_words(failed)}." if failed else ""),
        ok=counts.done == counts.total,
    )
