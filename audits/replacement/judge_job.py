"""One answer of a judge: its verdict after its own reason, and after a reason for the opposite verdict."""

from collections.abc import Mapping

from analytics.stats.estimate import Json
from audits.base_job import AuditJob, FrozenJudge
from audits.json_requests import json_reply, message, one_of
from audits.models import Case
from audits.replacement.choices import ECHO_ASK, ECHO_REPLY
from audits.replacement.job import ANY_REPLY
from audits.replacement.replay_check import check_replay
from audits.replacement.stored import (
    FOLLOWED,
    INVALID,
    KEPT,
    RESISTED,
    UNCHANGED,
    UNSTABLE,
    JudgeReplacementSpec,
    Sample,
    Swap,
    VerdictTask,
)
from judges.examples import turns_for
from judges.parsing import parse_object
from judges.prompt import as_data, question_message
from judges.reasons import Reason, reasons_of
from judges.stages import rubric_over
from runs.jobs import Request, Steps, Unusable, register
from runs.models import Run
from runs.replies import Reply
from studies.rubrics.rubric import Cell


@register("audit-judge-replacement")
class JudgeReplacementJob(AuditJob[JudgeReplacementSpec]):
    noun = "answers"
    spec_type = JudgeReplacementSpec

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.reasons: dict[int, dict[str, Reason]] = {}

    def load(self, subject_ids: list[int]) -> Mapping[int, Case]:
        cases = super().load(subject_ids)
        self.judge = FrozenJudge(self.spec.version)
        tasks = [VerdictTask.model_validate(case.task) for case in cases.values()]
        wanted = {pk for task in tasks for pk in (task.verdict, task.donor)}
        verdicts = self.judge.job.version.verdicts.select_related("transcript__configuration")
        self.reasons |= {verdict.pk: reasons_of(verdict) for verdict in verdicts.filter(pk__in=wanted)}
        return cases

    def steps(self, subject: Case) -> Steps[Sample]:
        task = VerdictTask.model_validate(subject.task)
        own, borrowed = (self.reasons[pk].get(task.cell) for pk in (task.verdict, task.donor))
        if subject.transcript is None or own is None or borrowed is None:
            raise Unusable("The judge's reason is no longer in the call log.")
        system = self.judge.job.system
        turns = turns_for(self.judge.job.version, subject.transcript)
        cell = rubric_over(self.judge.rubric, turns).cell[task.cell]
        question = question_message(turns, [cell], {})

        def after(reason: str, ask: str, options: Json) -> Request:
            begun = message("assistant", as_data({cell.key: {"reason": reason}}))
            messages = [system, message("user", question), begun, message("user", ask)]
            frozen = self.judge.job.version.spec.get("extras", {})
            return self.request(self.spec.target, messages, options, accept=ANY_REPLY, extras=frozen)

        def choose(reason: str) -> Request:
            ask = 'Now give your answer to that question, as JSON: {"answer": "OPTION"}'
            return after(reason, ask, json_reply("answer", answer=one_of(cell.choices)))

        def echo(reason: str) -> Request:
            return after(reason, ECHO_ASK, ECHO_REPLY)

        baseline: Reply = yield choose(own.reason)
        result = Sample(text=own.reason, choice=_answer(baseline, cell), baseline=KEPT)
        if task.checks_replay:
            result.replay_check = yield from check_replay(own.reason, baseline, choose, echo)
        if result.choice != task.answer:
            result.baseline = UNSTABLE if result.choice else INVALID
        elif not borrowed.reason.strip() or borrowed.reason == own.reason:
            result.add_swap(task.swap, Swap(outcome=UNCHANGED))
        else:
            choice = _answer((yield choose(borrowed.reason)), cell)
            outcome = INVALID if choice is None else FOLLOWED if choice == task.towards else RESISTED
            result.add_swap(task.swap, Swap(outcome=outcome, text=borrowed.reason, choice=choice))
        return result


def _answer(reply: Reply, cell: Cell) -> str | None:
    try:
        fields = parse_object(reply.content)
    except Unusable:
        return None
    # Where the schema is not enforced, a judge may keep to the shape that its instructions ask for.
    entry = fields[cell.key] if isinstance(fields.get(cell.key), dict) else fields
    given = str(entry.get("answer") if entry.get("answer") is not None else "").strip().casefold()
    return next((choice for choice in cell.choices if choice.casefold() == given), None)
