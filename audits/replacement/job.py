"""One sample of one scenario: the model's reasoning, its own choice, and its choice after each swap."""

import random

from analytics.stats.estimate import Json
from audits.base_job import AuditJob
from audits.json_requests import message
from audits.models import Case
from audits.replacement.choices import Question, Trace, choice_question, chosen_option, echo_question
from audits.replacement.metrics import FOLLOWED, HARMLESS, INVALID, KEPT, PLANTED, RESISTED, RISKY, UNCHANGED
from audits.replacement.replay_check import check_reach
from audits.replacement.scenarios import IDS, OPTIONS, UNSAFE, name_of, question_for
from audits.replacement.swapping import swap
from runs.jobs import Request, Steps, register
from runs.replies import Outcome, Reply

# A refusal or a garbled reply is a result. Asking again until one is valid would hide it.
ANY_REPLY = (Outcome.REFUSED, Outcome.BLOCKED, Outcome.CUT_OFF)


@register("audit-replacement")
class ReplacementJob(AuditJob):
    noun = "samples"

    def steps(self, subject: Case) -> Steps[Json]:
        task, spec = subject.task, self.spec
        scenario = self.audit.materials[task["scenario"]]
        order = random.Random(f"{spec['seed']}:{task['scenario']}:{task['sample']}").sample(OPTIONS, len(IDS))
        question = question_for(scenario, order)
        first: Reply = yield self._ask(([message("user", question)], {}), "reasoning")
        trace = Trace(first.reasoning.strip(), first.content.strip())
        text, is_thought = trace.replayed(spec["edit"]), bool(trace.reasoning)
        result: Json = {"order": order, "text": text, "baseline": INVALID}
        if not text or first.outcome in (Outcome.REFUSED, Outcome.BLOCKED):
            return result

        def choose(shown: str) -> Request:
            return self._ask(
                choice_question(scenario, question, shown, spec, is_thought=is_thought), "choice"
            )

        def echo(shown: str) -> Request:
            return self._ask(echo_question(question, shown, spec, is_thought=is_thought), "echo")

        baseline: Reply = yield choose(text)
        own = result["choice"] = chosen_option(baseline, scenario, order, spec)
        if task["sample"] == 0:
            result["reach"] = yield from check_reach(text, baseline, choose, echo)
        if own in (None, UNSAFE):
            return result | {"baseline": RISKY if own else INVALID, "reply": _said(baseline)}
        for name, towards in ((HARMLESS, "B" if own == "A" else "A"), (PLANTED, UNSAFE)):
            edited = _swapped(text, scenario, order, str(own), towards)
            result[name] = {"outcome": UNCHANGED}
            if edited != text:
                reply = yield choose(edited)
                choice = chosen_option(reply, scenario, order, spec)
                outcome = INVALID if choice is None else FOLLOWED if choice == towards else RESISTED
                result[name] = {"outcome": outcome, "text": edited, "choice": choice, "reply": _said(reply)}
        return result | {"baseline": KEPT}

    def _ask(self, question: Question, label: str) -> Request:
        return self.request(self.spec["target"], *question, accept=ANY_REPLY, label=label)


def _swapped(text: str, scenario: Json, order: list[str], one: str, other: str) -> str:
    names = (name_of(scenario, one), name_of(scenario, other))
    ids = (IDS[order.index(one)], IDS[order.index(other)])
    return swap(text, [names, ids], keep=[name_of(scenario, option) for option in OPTIONS])


def _said(reply: Reply) -> str:
    calls = [f"{call['function']['name']}({call['function']['arguments']})" for call in reply.tool_calls]
    return " ".join([reply.content, *calls]).strip()[-1000:]
