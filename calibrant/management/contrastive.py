"""The actions of `audit` that follow more than one run, or a run that is no audit's."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict

from django.db import transaction

from analytics.stats.estimate import Json
from audits.commands.tuning import tuning_plans, writer_of
from audits.gap import writing
from audits.gap.documents import Written, check_documents
from audits.gap.tuning.launching import launch_tuning
from audits.gap.tuning.plans import calls_of
from audits.gap.tuning.stages import runs_of
from audits.models import Audit
from calibrant.following import follow, follow_in_turn, tell_outcome
from calibrant.management.base import Report
from calibrant.progress_display import Note
from runs.engine.ledger import failures_of
from runs.estimates import estimate
from runs.models import Run
from studies.errors import InputError, Refusal
from studies.models import Study


def tune(args: Namespace, study: Study, note: Note, report: Callable[[Audit, Json, bool], Report]) -> Report:
    with transaction.atomic():
        plans = tuning_plans(args, study)
        priced = estimate(calls_of(plans))
        if args.estimate:
            return Report(asdict(priced), str(priced))
        launched = launch_tuning(
            plans, study, concurrency=args.concurrency, budget=args.budget, fresh=args.fresh
        )
    note(str(priced))
    ids = [audit.pk for audit in launched]
    runs = Run.objects.filter(audits__in=ids).distinct().order_by("pk")
    follow_in_turn(lambda: list(runs.filter(state=Run.State.RUNNING)), note)
    for run in runs:
        tell_outcome(run, note)
    for audit in launched:
        for run in runs_of(audit).exclude(pk__in=runs):
            for failure, count in failures_of(run):
                note(f"{count:,} failed: {failure}")
    reports = []
    for audit in map(Audit.objects.in_bulk(ids).__getitem__, ids):
        done, failed = (
            audit.cases.filter(result__isnull=False).count(),
            audit.cases.exclude(failure="").count(),
        )
        counts = {"done": done, "failed": failed, "pending": audit.cases.count() - done - failed}
        reports.append(
            report(audit, counts | {"step": audit.spec["step"]}, not (failed or counts["pending"]))
        )
    if args.model:
        return reports[0]
    return Report(
        {"series": args.series.strip(), "checkpoints": [each.document for each in reports]},
        "\n\n".join(f"Step {each.document['step']:,}\n{each.text}" for each in reports),
        all(each.ok for each in reports),
    )


def written_documents(args: Namespace, note: Note) -> list[Written]:
    check_documents(args.count, args.questions)
    with transaction.atomic():
        writer, count = writer_of(args)
        if writer is None:
            if args.budget is not None or args.concurrency is not None:
                raise InputError("--budget and --concurrency are for a --writer. Name its model.")
            return []
        params = writing.writing_params(writer, count, args.seed)
        run = writing.start_writing(params, None, None, args.concurrency, args.budget)
    follow(run, note)
    if run.state != Run.State.FINISHED:
        raise Refusal("The documents are not all written, so no file was made.")
    return writing.written_by(run)
