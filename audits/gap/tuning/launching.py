"""Starting or resuming contrastive tuning, with one budget for all its checkpoints."""

from dataclasses import asdict

from django.db import transaction

from audits.gap import writing
from audits.gap.tuning.plans import calls_of, tuning_of
from audits.gap.tuning.stages import runs_of, start_tuning
from audits.gap.tuning.stored import CONVERSATIONS, StageParams, TunedGapSpec
from audits.launching import Plan, store_plan
from audits.models import Audit
from judges.jobs import endpoint_of
from judges.models import JudgeVersion
from runs import control
from runs.endpoints import served_model
from runs.engine.leases import lock_run
from runs.engine.ledger import failed_items
from runs.estimates import no_price
from runs.models import Run
from simulation.conversations.protocols import protocol_of
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Study


@transaction.atomic
def launch_tuning(
    plans: list[Plan],
    study: Study,
    actor: User | None = None,
    *,
    concurrency: int | None = None,
    budget: float | None = None,
    fresh: bool = False,
) -> list[Audit]:
    """Unless it is `fresh`, a series that was left incomplete is taken up again, and keeps its finished audits."""
    control.check_limits(concurrency, budget)
    if budget not in (None, control.NO_BUDGET):
        models = [served_model(each.endpoint, each.model) for each in calls_of(plans)]
        if unpriced := [model for model in models if not model.is_priced]:
            raise InputError(no_price(unpriced))
    earlier = [study.audits.filter(hash=plan.hash).order_by("pk").last() for plan in plans]
    if fresh or all(
        each and each.run and each.is_finished and not failed_items(each.run) for each in earlier
    ):
        earlier = [None] * len(plans)
    writer = tuning_of(plans[0]).writer
    written = writing.start_writing(writer, study, actor, concurrency, budget) if writer else None
    share = None if budget is None else max(0, budget - (written.spent if written else 0)) / len(plans)
    audits = []
    for plan, audit in zip(plans, earlier, strict=True):
        if audit is None or audit.run is None or audit.run.state == Run.State.CANCELLED:
            audit = store_plan(plan, study, actor)
            audit.run = written
            audit.save(update_fields=["run"])
            if written is None or written.state == Run.State.FINISHED:
                _start(audit, concurrency, None if share == control.NO_BUDGET else share)
        elif audit.run != written:
            _resume(audit, audit.run, concurrency, share)
        audits.append(audit)
    return audits


def tune_after_writing(run: Run) -> None:
    audits = list(run.audits.order_by("pk"))
    for audit in audits:
        _start(
            audit,
            run.concurrency,
            None if run.budget is None else max(0, run.budget - run.spent) / len(audits),
        )


def _start(audit: Audit, concurrency: int | None, budget: float | None) -> None:
    if audit.run:
        audit.dataset = [asdict(each) for each in writing.written_by(audit.run)]
        audit.save(update_fields=["dataset"])
    assert audit.study
    judge, patient = (
        JudgeVersion.objects.get(pk=TunedGapSpec.read(audit.spec).version),
        protocol_of(audit.study),
    )
    assert patient
    models = [(patient.endpoint_id, patient.model), (endpoint_of(judge).pk, judge.model)]
    start_tuning(audit, StageParams(audit=audit.pk, models=models, concurrency=concurrency, budget=budget))


def _resume(audit: Audit, run: Run, concurrency: int | None, budget: float | None) -> None:
    """The limits are for the conversations' run, whether or not it has begun and whoever's turn it is."""
    limits: dict[str, float | None] = {"concurrency": concurrency} if concurrency else {}
    if budget is not None:
        limits["budget"] = None if budget == control.NO_BUDGET else budget
    Run.objects.filter(pk=run.pk).update(params=lock_run(run.pk).params | limits)
    if limits:
        runs_of(audit).filter(kind=CONVERSATIONS).update(**limits)
    control.retry_failures(run)
