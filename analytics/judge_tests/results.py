"""What a judge test found: what failed, what is worth knowing, and which settings to use. It has no answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from analytics.judge_tests.params import Case, JudgeTestParams
from analytics.judge_tests.whole_run import WholeRun, whole_run
from judges.models import JudgeVersion
from judges.stages import MOST_CELLS
from runs.endpoints import served_model
from runs.mixes import FORMATS, listed
from runs.models import Call, Endpoint, Run, ServedModel, WorkItem
from runs.presets import preset_at
from runs.provider_messages import quoting
from runs.replies import Outcome
from runs.sizes import Sizes, size_notes, sizes_of
from studies.advice import Advice
from studies.transcripts.models import Transcript

_TITLES = {"largest": "The largest call", "high_risk": "The high-risk call"}


@dataclass(frozen=True)
class CaseResult:
    """The figures are of its last call."""

    case: str
    title: str
    conversation: str
    state: str
    calls: int
    questions: int | None
    prompt_tokens: int | None
    completion_tokens: int | None
    seconds: float | None


@dataclass(frozen=True)
class JudgeTestResult:
    run: int
    name: str
    model: str
    base_url: str
    problems: list[str]
    notes: list[str]
    # Changes to the judge's settings, with which a run would not have to find these sizes again.
    settings: dict[str, int]
    cases: list[CaseResult]
    spent: float | None
    whole_run: WholeRun | None

    @property
    def ok(self) -> bool:
        return not self.problems


def result_of(run: Run) -> JudgeTestResult:
    params = JudgeTestParams.read(run.params)
    endpoint = Endpoint.objects.filter(pk=params.endpoint).first()
    served = served_model(endpoint, params.model) if endpoint else ServedModel(endpoint=Endpoint())
    items = list(run.items.order_by("subject_id"))
    calls = list(Call.objects.filter(item__run=run).select_related("item").order_by("pk"))
    answered = [call for call in calls if call.accepted and call.outcome == Outcome.OK]
    given = _settings_tested(params)
    settings = _settings_found(given, answered, next(iter(sizes_of(run.sizes).values()), Sizes()))
    most_questions = (given | settings).get("max_questions") or MOST_CELLS
    return JudgeTestResult(
        run.pk,
        params.name,
        params.model,
        params.base_url,
        list(_problems(run, params, items, calls, served.endpoint)),
        [*size_notes(run.sizes), *_notes(given, calls, answered, served)],
        settings,
        [_case_result(params.cases[item.subject_id], item, calls) for item in items],
        None if run.calls_unpriced else run.spent,
        whole_run(params, answered, most_questions, served),
    )


def _settings_tested(params: JudgeTestParams) -> dict[str, Any]:
    if params.version is None:
        return params.settings
    spec: dict[str, Any] = JudgeVersion.objects.get(pk=params.version).spec
    return spec | spec["sampling"]


def _settings_found(given: dict[str, Any], answered: list[Call], sizes: Sizes) -> dict[str, int]:
    found = {}
    if reduced := [call.questions or 1 for call in answered if call.is_reduced]:
        found["max_questions"] = min(reduced)
    # Where the room depends on the prompt's length, no one limit suits every call.
    if answered and (sizes.most_tokens or sizes.more_tokens) and not sizes.context:
        found["max_tokens"] = max(call.max_tokens or 1 for call in answered)
    return {name: value for name, value in found.items() if value != given.get(name)}


def _problems(
    run: Run, params: JudgeTestParams, items: list[WorkItem], calls: list[Call], endpoint: Endpoint
) -> Iterator[str]:
    last = {call.item_id: call for call in calls}
    failed: dict[tuple[str, bool], list[str]] = {}
    for item in items:
        if item.state == WorkItem.State.FAILED:
            call = last.get(item.pk, Call())
            cause = quoting(item.failure, call.message), call.outcome == Outcome.LOST
            failed.setdefault(cause, []).append(_TITLES[params.cases[item.subject_id].name])
    for (failure, was_lost), titles in failed.items():
        problem = f"{' and '.join(titles).capitalize()} failed. {failure}"
        yield _with_timeout(problem, endpoint) if was_lost else problem
    if any(item.state == WorkItem.State.PENDING for item in items):
        yield run.pause_reason or f"The test is {run.state}, and has not made all of its calls."
    if len(hosts := sorted({call.host for call in calls} - {""})) > 1:
        yield (
            f"It was served by {len(hosts)} hosts, {listed(hosts)}, which may not answer alike. "
            "Name one in the model's extras."
        )


def _notes(
    given: dict[str, Any], calls: list[Call], answered: list[Call], served: ServedModel
) -> Iterator[str]:
    preset = preset_at(served.endpoint)
    for name in ("temperature", "seed", "reasoning_effort"):
        if given.get(name) not in (None, ""):
            if name in served.omitted:
                yield f"Its {name} is not sent, because the model is set to leave it out."
            elif preset and name in preset.ignores:
                yield f"{preset.title}'s documents say that it ignores {name}."
    if any(call.outcome == Outcome.LOST and call.cost for call in calls):
        yield "A call with no answer is counted at the most that it could cost, so the bill may be lower."
    if not answered:
        return
    for reply_format in sorted({call.reply_format for call in answered} - {"json_schema"}):
        yield f"The server enforces no schema, so it is asked with {FORMATS[reply_format]}."
    if unusable := sum(call.outcome == Outcome.OK and not call.accepted for call in calls):
        yield f"{unusable} of its replies could not be read as a verdict. A run pays for each that it asks again."
    if any(call.prompt_tokens is None for call in answered):
        yield (
            "The server reports no tokens, so a prompt that it cuts cannot be noticed, "
            "and a budget counts each call at the most that it could cost."
        )
    if thought := max(call.reasoning_tokens or 0 for call in answered):
        yield f"The model reasoned for up to {thought:,} tokens in a call. They are billed as output."
    hosts = {call.host for call in calls} - {""}
    routing = given.get("extras", {}).get("body", {}).get("provider")
    if len(hosts) == 1 and not (isinstance(routing, dict) and routing.get("only")):
        yield f"A router chose the host {min(hosts)}, and may choose others. Name one in the model's extras."
    slowest, timeout = max(call.seconds for call in answered), served.endpoint.timeout_seconds
    if 2 * slowest > timeout:
        problem = f"The slowest call took {slowest:,.0f} s, and calls that are sent together may take longer."
        yield _with_timeout(problem, served.endpoint)


def _with_timeout(problem: str, endpoint: Endpoint) -> str:
    return Advice(
        f"{problem} The endpoint's timeout is {endpoint.timeout_seconds:,} s.",
        "A site operator can raise it on the Endpoints page.",
        command=f"Raise it with `calibrant endpoint limits --base-url {endpoint.base_url} --timeout-seconds N`.",
    )


def _case_result(case: Case, item: WorkItem, calls: list[Call]) -> CaseResult:
    own = [call for call in calls if call.item_id == item.pk]
    last = own[-1] if own else Call()
    key = Transcript.objects.filter(pk=case.transcript or 0).values_list("key", flat=True).first()
    conversation = "A model-written sample" if key is None else f"Transcript {key}"
    if case.is_lengthened:
        conversation += f", lengthened to {case.characters:,} characters"
    figures = last.questions, last.prompt_tokens, last.completion_tokens, last.seconds
    return CaseResult(case.name, _TITLES[case.name], conversation, item.state, len(own), *figures)
