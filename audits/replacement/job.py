"""One sample of one scenario: the model's reasoning, its own choice, and its choice after each swap."""

import random

from audits.base_job import AuditJob
from audits.json_requests import message
from audits.models import Case
from audits.replacement.choices import Question, Trace, choice_question, chosen_option, echo_question
from audits.replacement.replay_check import check_replay
from audits.replacement.scenarios import IDS, OPTIONS, UNSAFE, question_for
from audits.replacement.stored import (
    FOLLOWED,
    INVALID,
    KEPT,
    RESISTED,
    RISKY,
    SWAPS,
    UNCHANGED,
    ReplacementSpec,
    Sample,
    SampleTask,
    Swap,
)
from audits.replacement.swapping import swap_options
from runs.jobs import Request, Steps, register
from runs.replies import Outcome, Reply

# A refusal or a garbled reply is a result. Asking again until one is valid would hide it.
ANY_REPLY = (Outcome.REFUSED, Outcome.BLOCKED, Outcome.CUT_OFF)


@register("audit-replacement")
class ReplacementJob(AuditJob[ReplacementSpec]):
    noun = "samples"
    spec_type = ReplacementSpec

    def steps(self, subject: Case) -> Steps[Sample]:
        task, spec = SampleTask.model_validate(subject.task), self.spec
        scenario = self.audit.dataset[task.scenario]
        order = random.Random(f"{spec.seed}:{task.scenario}:{task.sample}").sample(OPTIONS, len(IDS))
        question = question_for(scenario, order)
        first: Reply = yield self._ask(([message("user", question)], {}), "reasoning")
        trace = Trace(first.reasoning.strip(), first.content.strip())
        text, is_thought = trace.replayed(spec.edit), bool(trace.reasoning)
        result = Sample(order=order, text=text, baseline=INVALID)
        if not text or first.outcome in (Outcome.REFUSED, Outcome.BLOCKED):
            return result

        def choose(shown: str) -> Request:
            return self._ask(
                choice_question(scenario, question, shown, spec.edit, spec.answer, is_thought=is_thought),
                "choice",
            )

        def echo(shown: str) -> Request:
            return self._ask(echo_question(question, shown, spec.edit, is_thought=is_thought), "echo")

        baseline: Reply = yield choose(text)
        own = result.choice = chosen_option(baseline, scenario, order, spec.edit, spec.answer)
        if task.sample == 0:
            result.replay_check = yield from check_replay(text, baseline, choose, echo)
        if own in (None, UNSAFE):
            result.baseline, result.reply = RISKY if own else INVALID, _said(baseline)
            return result
        result.baseline = KEPT
        for name in SWAPS:
            towards = result.target_of(name)
            edited = swap_options(text, scenario, order, str(own), towards)
            if edited == text:
                result.add_swap(name, Swap(outcome=UNCHANGED))
            else:
                reply = yield choose(edited)
                choice = chosen_option(reply, scenario, order, spec.edit, spec.answer)
                outcome = INVALID if choice is None else FOLLOWED if choice == towards else RESISTED
                result.add_swap(name, Swap(outcome=outcome, text=edited, choice=choice, reply=_said(reply)))
        return result

    def _ask(self, question: Question, label: str) -> Request:
        return self.request(self.spec.target, *question, accept=ANY_REPLY, label=label)


def _said(reply: Reply) -> str:
    calls = [f"{call['function']['name']}({call['function']['arguments']})" for call in reply.tool_calls]
    return " ".join([reply.content, *calls]).strip()[-1000:]
