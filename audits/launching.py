"""From a plan to an audit with its run."""

from dataclasses import dataclass, field

from django.db import transaction

from analytics.stats.estimate import Json
from audits.models import Audit, Case, Kind
from audits.stored import AuditParams, Spec
from judges.models import JudgeVersion
from runs import control
from runs.estimates import PlannedCalls
from runs.models import Run, WorkItem
from studies.accounts.models import User
from studies.hashing import content_hash
from studies.models import Study
from studies.transcripts.models import Configuration


@dataclass(frozen=True)
class Plan:
    """An audit that has been checked and can be priced. Nothing of it is stored yet."""

    kind: Kind
    job: str
    subject: str
    spec: Spec
    cases: list[Case]
    calls: list[PlannedCalls] = field(default_factory=list)
    dataset: list[Json] = field(default_factory=list)
    configuration: Configuration | None = None
    judge_version: JudgeVersion | None = None

    @property
    def hash(self) -> str:
        about = [getattr(self.configuration, "pk", None), getattr(self.judge_version, "pk", None)]
        hashed = ((self.spec.hashed_task(case.task), case.transcript_id) for case in self.cases)
        tasks = [[task, transcript_id] for task, transcript_id in hashed if task is not None]
        return content_hash([self.job, about, self.spec.hashed(), self.dataset, tasks])


@transaction.atomic
def launch_audit(
    plan: Plan,
    study: Study | None,
    actor: User | None = None,
    *,
    concurrency: int | None = None,
    budget: float | None = None,
    fresh: bool = False,
) -> Audit:
    """Unless it is `fresh`, the same audit is resumed if it was left unfinished or with failures."""
    control.check_limits(concurrency, budget)
    earlier = None if fresh else Audit.objects.filter(study=study, hash=plan.hash).order_by("pk").last()
    run = earlier.run if earlier else None
    if earlier and run and _can_resume(run):
        control.retry_failures(run, concurrency=concurrency, budget=budget)
        return earlier
    audit = store_plan(plan, study, actor)
    audit.run = control.create_run(
        plan.job,
        audit.cases.values_list("pk", flat=True),
        title=f"{audit.title}: {audit.subject}",
        study=study,
        params=AuditParams(
            audit=audit.pk, models=sorted({(each.endpoint.pk, each.model) for each in plan.calls})
        ),
        actor=actor,
        concurrency=concurrency,
        budget=budget,
    )
    audit.save(update_fields=["run"])
    return audit


def store_plan(plan: Plan, study: Study | None, actor: User | None) -> Audit:
    audit = Audit.objects.create(
        study=study,
        kind=plan.kind,
        subject=plan.subject[:300],
        configuration=plan.configuration,
        judge_version=plan.judge_version,
        hash=plan.hash,
        created_by=actor,
        spec=plan.spec.as_json(),
        dataset=plan.dataset,
    )
    cases = (
        Case(
            audit=audit,
            task=case.task,
            transcript_id=case.transcript_id,
            result=case.result,
            failure=case.failure,
        )
        for case in plan.cases
    )
    Case.objects.bulk_create(cases, batch_size=1000)
    return audit


def _can_resume(run: Run) -> bool:
    return run.state != Run.State.CANCELLED and run.items.exclude(state=WorkItem.State.DONE).exists()
