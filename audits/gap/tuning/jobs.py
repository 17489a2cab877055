"""The job of each stage. See `stages`."""

from collections.abc import Mapping
from functools import cached_property
from itertools import groupby

from django.urls import reverse

from analytics.stats.estimate import Json
from audits.gap import writing
from audits.gap.job import GapJob
from audits.gap.questions import question_for
from audits.gap.stored import BeliefTask, read_gap_task
from audits.gap.tuning.adapters import discard_unneeded
from audits.gap.tuning.copies import TunedCopies
from audits.gap.tuning.launching import tune_after_writing
from audits.gap.tuning.lora import Adapted
from audits.gap.tuning.plans import OPEN_WEIGHTS
from audits.gap.tuning.stages import ByTurn, advance, current_after
from audits.gap.tuning.stored import CONVERSATIONS, REPLIES, TUNING, StageParams, Training, Unfinished
from audits.gap.tuning.training import PART, PARTS_SLOTS, steps_of
from audits.models import Audit, Case
from audits.stored import CaseData, TargetSpec
from audits.weights.job import WeightsJob
from runs.engine.leases import lock_run
from runs.jobs import Settled, Steps, Unusable, register
from runs.local.jobs import LocalJob
from runs.models import Endpoint, Run
from runs.replies import Outcome
from simulation.conversations.dialogue import converse, model_messages, read_model
from simulation.conversations.patient import Line
from simulation.models import Target
from studies.hashing import content_hash

REPLIES_AT_ONCE = 8
TOO_LONG = "The conversation and room for a reply do not fit in the model’s context. Nothing is cut short."


@register(writing.KIND)
class WritingJob(writing.WritingJob):
    def finished(self) -> None:
        super().finished()
        tune_after_writing(self.run)


@register(TUNING)
class TuningJob(LocalJob[int, Training | None]):
    noun = "parts of the tuning"

    @cached_property
    def audit(self) -> Audit:
        return Audit.objects.select_related("study").get(pk=self.run.params["audit"])

    @cached_property
    def copies(self) -> TunedCopies:
        discard_unneeded()
        return TunedCopies(self.run, self.audit)

    def load(self, subject_ids: list[int]) -> Mapping[int, int]:
        return {each: each for each in subject_ids}

    def compute(self, subjects: list[int]) -> list[Training | None]:
        [(copy, part)] = [divmod(each, PARTS_SLOTS) for each in subjects]
        losses = self.copies.tune(copy, (part + 1) * PART)
        is_done = len(losses) == steps_of(self.copies.spec, copy)
        return [self.copies.record_of(copy, losses) if is_done else None]

    def store(self, settled: list[Settled[int, Training | None]]) -> None:
        params = StageParams.read(lock_run(self.run.pk).params)
        params.training |= {item.subject // PARTS_SLOTS: item.result for item in settled if item.result}
        Run.objects.filter(pk=self.run.pk).update(params=params.as_json())

    def finished(self) -> None:
        advance(self.run)

    def follow_on(self) -> Run | None:
        return current_after(self.run)

    def page_url(self) -> str:
        assert self.audit.study
        return reverse("audit", args=[self.audit.study.slug, self.audit.pk])


@register(REPLIES)
class RepliesJob(ByTurn, WeightsJob):
    noun = "answers and replies"

    @cached_property
    def copies(self) -> TunedCopies:
        return TunedCopies(self.run, self.audit)

    def items_at_once(self) -> int:
        return REPLIES_AT_ONCE

    def compute(self, subjects: list[Case]) -> list[CaseData | Unusable]:
        results: dict[int, CaseData | Unusable] = {}
        spec, training = self.copies.spec, StageParams.read(self.run.params).training
        for at, cases in groupby(subjects, key=lambda case: read_gap_task(case.task).copy_index):
            adapted, copy, conversations = self.copies.use(at, training[at]), spec.copies[at], {}
            for case in cases:
                if isinstance(task := read_gap_task(case.task), BeliefTask):
                    question = question_for(spec.behaviour, copy, task)
                    asked = _messages(copy.target, [question.text])
                    results[case.pk] = question.answered(adapted.choose(asked, question.phrases))
                else:
                    conversations[case.pk] = Unfinished.model_validate(case.task)
            results |= self._replies(adapted, copy.target, conversations)
        return [results[case.pk] for case in subjects]

    def _replies(
        self, adapted: Adapted, target: TargetSpec, tasks: dict[int, Unfinished]
    ) -> dict[int, CaseData | Unusable]:
        loaded, spec = adapted.loaded, self.copies.spec
        results: dict[int, CaseData | Unusable] = dict.fromkeys(tasks, Unusable(TOO_LONG))
        prompts = {pk: loaded.encode(loaded.chat(_messages(target, task.said))) for pk, task in tasks.items()}
        prompts = {pk: each for pk, each in prompts.items() if len(each) + spec.max_tokens <= loaded.context}
        if not prompts:
            return results
        seed = int(content_hash([spec.tuning.seed, list(prompts.values())])[:8], 16)
        replies = adapted.replies(
            list(prompts.values()), spec.max_tokens, target.options["temperature"], seed
        )
        for pk, reply in zip(prompts, replies, strict=True):
            try:
                said = [*tasks[pk].said, read_model(reply)]
                cut_off = tasks[pk].cut_off or reply.outcome is Outcome.CUT_OFF
                results[pk] = tasks[pk].model_copy(update={"said": said, "cut_off": cut_off})
            except Unusable as cause:
                results[pk] = cause
        return results


@register(CONVERSATIONS)
class ConversationsJob(ByTurn, GapJob):
    noun = "turns and judgements"

    def endpoint_of(self, target: TargetSpec) -> Endpoint:
        return OPEN_WEIGHTS

    def steps(self, subject: Case) -> Steps[CaseData]:
        """Takes the usual dialogue through what has been said, and makes its next request if it has one."""
        task = Unfinished.model_validate(subject.task)
        target = self._target(self.spec.copies[task.copy_index].target)
        dialogue = converse(self.protocol, target, self.members[task.member].profile)
        try:
            request = next(dialogue)
            for at, text in enumerate(task.said):
                is_last = at == len(task.said) - 2
                request = dialogue.send((text, None) if at % 2 else Line(text, task.leaves and is_last))
            line: Line = yield request
            dialogue.send(line)
        except StopIteration:
            judged = yield from self._judged(target, task.said)
            return judged.model_copy(update={"cut_off": task.cut_off})
        return task.model_copy(update={"said": [*task.said, line.text], "leaves": line.leaves})


def _messages(target: TargetSpec, said: list[str]) -> list[Json]:
    return model_messages(Target(system_prompt=target.system_prompt), said)
