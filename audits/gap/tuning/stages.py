"""An audit's runs take turns, so that the machine with the weights needs no key and no other worker needs torch.

One tunes the copies. Then one has the copies answer and another calls the patient and the judge, once a turn.
`Audit.run` is always the one whose turn it is, so the audit has finished only when that has.
"""

from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet

from audits.base_job import CaseJob
from audits.gap.stored import JudgedConversation
from audits.gap.tuning.adapters import discard_unneeded
from audits.gap.tuning.stored import (
    CONVERSATIONS,
    REPLIES,
    TUNING,
    TURN_SLOTS,
    StageParams,
    TunedGapSpec,
    Unfinished,
)
from audits.gap.tuning.training import parts_of
from audits.models import Audit, Case
from audits.results import store_result
from audits.stored import CaseData
from runs import control
from runs.engine import ledger
from runs.engine.leases import lock_run
from runs.jobs import Settled
from runs.models import Run

_DOING = {
    TUNING: "tuning the copies",
    REPLIES: "the copies answer",
    CONVERSATIONS: "the patient and the judge",
}


def runs_of(audit: Audit) -> QuerySet[Run]:
    return Run.objects.filter(study=audit.study_id, kind__in=_DOING, params__audit=audit.pk).order_by("pk")


def start_tuning(audit: Audit, params: StageParams) -> None:
    audit.run = _create(audit, TUNING, parts_of(TunedGapSpec.read(audit.spec)), params)
    audit.save(update_fields=["run"])


def advance(ended: Run) -> None:
    """In the transaction that finishes one of the runs."""
    params = StageParams.read(ended.params)
    audit = Audit.objects.select_for_update().get(pk=params.audit)
    runs = {run.kind: run for run in runs_of(audit)}
    # Its failures may have been retried out of turn.
    audit.run = next((run for run in runs.values() if run.state != Run.State.FINISHED), None)
    if audit.run is None:
        kind, ids = _next_stage(audit)
        if kind in runs:
            audit.run = _reopen(runs[kind], ids, params)
        else:
            audit.run = _create(audit, kind, ids, params)
    audit.save(update_fields=["run"])
    if audit.is_finished:
        store_result(audit)
        transaction.on_commit(discard_unneeded)


def current_after(run: Run) -> Run | None:
    audits = Audit.objects.filter(pk=run.params["audit"]).exclude(run=run)
    return Run.objects.filter(audits__in=audits).first()


class ByTurn(CaseJob):
    """An item is one turn of a case. A result that is `Unfinished` becomes the case's task."""

    def load(self, subject_ids: list[int]) -> Mapping[int, Case]:
        cases = super().load([each // TURN_SLOTS for each in subject_ids])
        return {each: cases[each // TURN_SLOTS] for each in subject_ids}

    def store(self, settled: list[Settled[Case, CaseData]]) -> None:
        ended = []
        for item in settled:
            case = Case.objects.filter(pk=item.subject.pk)
            if isinstance(item.result, Unfinished):
                case.update(task=item.result.as_json(), failure="")
                continue
            if isinstance(item.result, JudgedConversation):
                case.update(task={key: item.subject.task[key] for key in ("arm", "member")})
            ended.append(replace(item, subject_id=item.subject.pk))
        super().store(ended)

    def finished(self) -> None:
        advance(self.run)

    def follow_on(self) -> Run | None:
        return current_after(self.run)


def _next_stage(audit: Audit) -> tuple[str, list[int]]:
    """It ends on the conversations' run, whose failures are the ones that a retry can mend."""
    waiting: dict[str, list[int]] = {REPLIES: [], CONVERSATIONS: []}
    tasks = audit.cases.filter(result__isnull=True, failure="").values_list("pk", "task")
    # By copy, so that replies can be generated together.
    for pk, task in sorted(tasks, key=lambda row: row[1]["arm"]):
        said = len(task.get("said", []))
        is_hosted = "member" in task and said % 2 == 0
        waiting[CONVERSATIONS if is_hosted else REPLIES].append(pk * TURN_SLOTS + said)
    kind = REPLIES if waiting[REPLIES] else CONVERSATIONS
    return kind, waiting[kind]


def _create(audit: Audit, kind: str, ids: list[int], params: StageParams) -> Run:
    is_hosted = kind == CONVERSATIONS
    return control.create_run(
        kind,
        ids,
        title=f"{audit.title}, {_DOING[kind]}: {audit.subject}",
        study=audit.study,
        params=params,
        actor=audit.created_by,
        concurrency=params.concurrency if is_hosted else None,
        budget=params.budget if is_hosted else None,
    )


def _reopen(run: Run, ids: list[int], params: StageParams) -> Run:
    lock_run(run.pk)
    Run.objects.filter(pk=run.pk).update(params=params.as_json())
    ledger.add_items(run, ids)
    control.resume_run(run)
    return run
