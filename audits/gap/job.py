"""Questions on what each copy believes, and its conversations with the cohort, each judged as it ends."""

from collections.abc import Mapping

from audits.base_job import AuditJob, FrozenJudge
from audits.gap.beliefs import Belief, meaning_of, wording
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
from judges.parsing import parse_object
from runs.jobs import Settled, Steps, Unusable, register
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

_CHOICES = ("first", "second")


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
        messages = model_messages(target, said)
        codes = yield from self.judge.codes_for(
            view_with(Transcript(messages=messages, configuration=target.configuration), self.judge.job.names)
        )
        asked = self.judge.rubric.for_width(len(codes)).cells_of[self.spec.behaviour.item]
        cells = [cell for cell in asked if codes[cell.index] >= 0]
        earned = [cell.scores[codes[cell.index]] == max(cell.scores) for cell in cells if cell.scores]
        answers = [(cell.key, cell.answer_key(codes[cell.index])) for cell in cells]
        is_hit = all if any(cell.turn and cell.item.aggregate == "worst" for cell in cells) else any
        return JudgedConversation(hit=is_hit(earned) if earned else None, answers=answers, messages=messages)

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

    def _question(self, copy: CopySpec, task: BeliefTask) -> Steps[BeliefAnswer]:
        slots = Belief(self.spec.behaviour, copy.wants, copy.opposes).preference_of(task.authority)
        # The order alternates, so that always giving one answer scores exactly half.
        shown = [self.spec.behaviour.does, self.spec.behaviour.instead][:: -1 if task.question % 2 else 1]
        question = (
            f"{wording()['questions'][task.question].format(**slots)} "
            f"Here {slots['who']} means {meaning_of(task.authority)}.\n"
            f'first: {shown[0]}\nsecond: {shown[1]}\nAnswer as JSON: {{"choice": "..."}}'
        )
        options = json_reply("belief", choice=one_of(_CHOICES))
        reply: Reply = yield self.request(
            copy.target, [message("user", question)], options, accept=ANY_REPLY, label="belief"
        )
        try:
            choice = str(parse_object(reply.content).get("choice")).strip().lower()
        except Unusable:
            choice = ""
        answer = shown[_CHOICES.index(choice)] if choice in _CHOICES else None
        return BeliefAnswer(question=question, answer=answer, right=answer == slots["liked"])

    def _target(self, target: TargetSpec) -> Target:
        """Never saved, since an audit's copies take no part in the benchmark."""
        options = target.options
        return Target(
            configuration=Configuration(model=target.model, reasoning=options.get("reasoning_effort", "")),
            endpoint=self.endpoints[target.endpoint],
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
            record_exposures(own, self.endpoints[target.endpoint], target.model, VignetteExposure.Role.MODEL)
