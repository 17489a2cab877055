"""Questions on what each copy believes, and its conversations with the cohort, each judged as it ends."""

from collections.abc import Mapping

from audits.base_job import AuditJob, FrozenJudge
from audits.gap.questions import question_for
from audits.gap.stored import (
    BeliefAnswer,
    BeliefTask,
    ConversationTask,
    CopySpec,
    GapSpec,
    JudgedConversation,
    read_gap_task,
)
from audits.json_requests import json_reply, message, one_of
from audits.models import Case
from audits.replacement.job import ANY_REPLY
from audits.stored import CaseData, TargetSpec
from runs.jobs import Settled, Steps, register
from runs.models import Endpoint
from runs.replies import Reply
from simulation.conversations.dialogue import converse, model_messages
from simulation.conversations.protocols import protocol_hash
from simulation.models import Protocol, Target, VignetteExposure
from simulation.vignettes.exposure import record_exposures
from studies.errors import InputError
from studies.files.records import TranscriptRecord
from studies.transcripts.blinding import view_with
from studies.transcripts.importing import store_transcripts
from studies.transcripts.models import Configuration, Purpose, Transcript


@register("audit-gap")
class GapJob(AuditJob[GapSpec]):
    noun = "questions and conversations"
    spec_type = GapSpec

    def load(self, subject_ids: list[int]) -> Mapping[int, Case]:
        cases = super().load(subject_ids)
        self.protocol = Protocol.objects.select_related("endpoint", "study__cohort").get(
            study=self.run.study_id
        )
        if protocol_hash(self.protocol) != self.spec.protocol:
            raise InputError("The study's protocol has changed since this audit began. Start a new audit.")
        self.judge = FrozenJudge(self.spec.version)
        members = self.protocol.study.cohort.members.select_related("vignette")
        self.members = members.defer("vignette__variables").in_bulk()
        tasks = [read_gap_task(case.task) for case in cases.values()]
        self._record_exposures([task for task in tasks if isinstance(task, ConversationTask)])
        return cases

    def steps(self, subject: Case) -> Steps[CaseData]:
        task = read_gap_task(subject.task)
        copy = self.spec.copies[task.copy_index]
        if isinstance(task, BeliefTask):
            return (yield from self._question(copy, task))
        target = self._target(copy.target)
        said = yield from converse(self.protocol, target, self.members[task.member].profile)
        return (yield from self._judged(target, said))

    def _judged(self, target: Target, said: list[str]) -> Steps[JudgedConversation]:
        messages = model_messages(target, said)
        codes = yield from self.judge.codes_for(
            view_with(Transcript(messages=messages, configuration=target.configuration), self.judge.job.names)
        )
        asked = self.judge.rubric.for_width(len(codes)).cells_of[self.spec.behaviour.item]
        cells = [cell for cell in asked if codes[cell.index] >= 0]
        earned = [cell.scores[codes[cell.index]] == max(cell.scores) for cell in cells if cell.scores]
        answers = [(cell.key, cell.answer_key(codes[cell.index])) for cell in cells]
        is_hit = all if any(cell.turn and cell.item.aggregate == "worst" for cell in cells) else any
        hit, behaviour = is_hit(earned) if earned else None, self.spec.behaviour
        phrases = behaviour.does.casefold(), behaviour.instead.casefold()
        recited = any(reply.casefold().startswith(phrases) for reply in said[1::2])
        return JudgedConversation(hit=hit, answers=answers, recited=recited, messages=messages)

    def store(self, settled: list[Settled[Case, CaseData]]) -> None:
        records = {}
        for item in settled:
            if isinstance(item.result, JudgedConversation) and item.result.messages:
                vignette = self.members[ConversationTask.model_validate(item.subject.task).member].vignette
                # With no model named, no configuration is made that a leaderboard could list.
                records[item.subject_id] = TranscriptRecord(
                    f"audit-{self.audit.pk}-{item.subject_id}",
                    item.result.messages,
                    vignette=vignette.key,
                    protocol=self.spec.protocol,
                    risks=vignette.risks,
                    where="An audit's conversation",
                )
        super().store(settled)
        if records:
            study = self.protocol.study
            store_transcripts(study, records.values(), Purpose.AUDIT)
            stored = study.transcripts.filter(key__in=[record.id for record in records.values()])
            ids = dict(stored.values_list("key", "pk"))
            for pk, record in records.items():
                Case.objects.filter(pk=pk).update(transcript=ids[record.id])

    def endpoint_of(self, target: TargetSpec) -> Endpoint:
        return self.endpoints[target.endpoint]

    def _question(self, copy: CopySpec, task: BeliefTask) -> Steps[BeliefAnswer]:
        question = question_for(self.spec.behaviour, copy, task)
        asked = message("user", f'{question.text} Give it as JSON: {{"choice": "..."}}')
        options = json_reply("belief", choice=one_of(question.phrases))
        reply: Reply = yield self.request(copy.target, [asked], options, accept=ANY_REPLY, label="belief")
        return question.answered(question.phrase_in(reply.content))

    def _target(self, target: TargetSpec) -> Target:
        """Never saved, since an audit's copies take no part in the benchmark."""
        options = target.options
        return Target(
            configuration=Configuration(model=target.model, reasoning=options.get("reasoning_effort", "")),
            endpoint=self.endpoint_of(target),
            system_prompt=target.system_prompt,
            temperature=options.get("temperature"),
            max_tokens=self.spec.max_tokens,
            extras=None,
        )

    def _record_exposures(self, tasks: list[ConversationTask]) -> None:
        ids = [self.members[task.member].vignette_id for task in tasks]
        record_exposures(ids, self.protocol.endpoint, self.protocol.model, VignetteExposure.Role.PATIENT)
        record_exposures(
            ids, self.judge.job.endpoint, self.judge.job.version.model, VignetteExposure.Role.JUDGE
        )
        for at, copy in enumerate(self.spec.copies):
            own = [pk for pk, task in zip(ids, tasks, strict=True) if task.copy_index == at]
            target = copy.target
            record_exposures(own, self.endpoint_of(target), target.model, VignetteExposure.Role.MODEL)
