"""What a whole run would take, from the tokens that a test measured."""

import math
from dataclasses import dataclass
from statistics import fmean

from analytics.judge_tests.params import JudgeTestParams, Workload
from runs.estimates import dollars
from runs.models import Call, ServedModel


@dataclass(frozen=True)
class Projection:
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None


@dataclass(frozen=True)
class WholeRun:
    """`least` is if the fewest questions apply to every transcript, and `most` if all of them do."""

    transcripts: int
    is_hypothetical: bool
    least: Projection
    most: Projection

    def __str__(self) -> str:
        def between(name: str, shown: str = "{:,}") -> str:
            low, high = (getattr(each, name) for each in (self.least, self.most))
            words = [dollars(each) if name == "cost" else shown.format(each) for each in (low, high)]
            return " to ".join(dict.fromkeys(words))

        what = f"{self.transcripts:,} transcript{'s' * (self.transcripts != 1)}"
        what = (
            f"A run of {what} of a usual length" if self.is_hypothetical else f"A run of the study's {what}"
        )
        size = (
            f"{what} would take about {between('calls')} calls, {between('prompt_tokens')} tokens in "
            f"and {between('completion_tokens')} out"
        )
        cost = (
            ". The model has no price." if self.most.cost is None else f", costing about {between('cost')}."
        )
        return size + cost + " The more risk they hold, the more questions apply." * (self.least != self.most)


def whole_run(
    params: JudgeTestParams, answered: list[Call], most_questions: int, served: ServedModel
) -> WholeRun | None:
    """Reasoning is taken to go by the call, and the rest of a reply by the question. No cache is counted on."""
    load, measured = (
        params.workload,
        [call for call in answered if call.prompt_tokens and call.completion_tokens],
    )
    if load is None or not measured:
        return None
    sent = sum(
        load.instruction_characters + params.cases[call.item.subject_id].characters for call in measured
    )
    read = sum(call.prompt_tokens or 0 for call in measured)
    written = sum(call.cache_write_tokens or 0 for call in measured) / read
    thought = [min(call.reasoning_tokens or 0, call.completion_tokens or 0) for call in measured]
    said = sum(call.completion_tokens or 0 for call in measured) - sum(thought)
    tokens_an_answer = said / sum(call.questions or 1 for call in measured)

    def projected(load: Workload, stages: list[int]) -> Projection:
        times = load.transcripts / load.sampled
        calls = round(times * sum(math.ceil(questions / most_questions) for questions in stages))
        prompt = round(calls * (load.instruction_characters + load.mean_characters) * read / sent)
        completion = round(calls * fmean(thought) + times * sum(stages) * tokens_an_answer)
        return Projection(
            calls, prompt, completion, served.cost(prompt, completion, 0, round(prompt * written))
        )

    least, most = (projected(load, stages) for stages in (load.lightest, load.heaviest))
    return WholeRun(load.transcripts, load.is_hypothetical, least, most)
