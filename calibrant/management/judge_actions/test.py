from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from analytics.judge_tests.launching import plan_for_judge, plan_for_settings, start_test
from analytics.judge_tests.params import JudgeTestParams
from analytics.judge_tests.results import JudgeTestResult, result_of
from calibrant.following import STOPPED_BY_COMMAND, amount, wait_until_stopped
from calibrant.management.base import Report
from calibrant.management.judge_actions import create
from calibrant.management.tables import table
from judges.versions import find_judge
from runs.control import NO_BUDGET, check_limits
from runs.endpoints import amend_model
from runs.estimates import dollars
from runs.models import Run
from runs.presets import define_from_preset
from studies.advice import worded_for
from studies.errors import InputError
from studies.models import Study
from studies.templatetags.figures import figure

HELP = "make a few calls of the real size, and say what works; stores no verdict"
_FLAGS = ("preset", "base_url", "api_key_env", "input_price", "output_price", *create.SETTINGS)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", help="test it with the settings below, without freezing a judge")
    create.add_settings(parser)
    parser.add_argument("--budget", type=amount, metavar="USD", help="the most that the test may cost")


def run(study: Study, args: Namespace, note: Callable[[str], None]) -> Report:
    check_limits(None, args.budget)
    with transaction.atomic():
        first, *others = _plans(study, args)
        runs = [start_test(study, first, budget=args.budget)]
    wait_until_stopped(runs[0], note)
    for plan in others:
        if runs[-1].pause_reason == STOPPED_BY_COMMAND:
            break
        runs.append(start_test(study, plan, budget=_left(args.budget, runs), after=runs[0]))
        wait_until_stopped(runs[-1], note)
    results = [result_of(each) for each in runs]
    documents = [_document(result) for result in results]
    ok, costs = all(result.ok for result in results), [result.spent for result in results]
    problems = [
        f"{document['name']}: {problem}" if others else problem
        for document in documents
        for problem in document["problems"]
    ]
    spent = None if None in costs else sum(cost or 0 for cost in costs)
    return Report(
        {"ok": ok, "problems": problems, "spent": spent, "judges": documents},
        "\n\n".join(map(_as_text, results)),
        ok,
    )


def _plans(study: Study, args: Namespace) -> list[JudgeTestParams]:
    if args.model is None:
        if any(getattr(args, name) not in (None, "") for name in _FLAGS):
            raise InputError("Give --model too, to test settings. A frozen judge is tested with its own.")
        try:
            judge = find_judge(study, args.judge)
        except InputError as error:
            raise InputError(f"{error} To test one before it is frozen, give --model.") from None
        return plan_for_judge(judge)
    endpoint = define_from_preset(args.preset, args.base_url, args.api_key_env)
    amend_model(endpoint, args.model, input_price=args.input_price, output_price=args.output_price)
    settings = {name: getattr(args, name) for name in create.SETTINGS}
    return [plan_for_settings(study, args.judge, endpoint, args.model, **settings)]


def _left(budget: float | None, runs: list[Run]) -> float | None:
    return None if budget in (None, NO_BUDGET) else max(0, (budget or 0) - sum(each.spent for each in runs))


def _document(result: JudgeTestResult) -> dict[str, Any]:
    worded: dict[str, Any] = {
        name: [worded_for("command", text) for text in getattr(result, name)]
        for name in ("problems", "notes")
    }
    return {"ok": result.ok} | asdict(replace(result, **worded))


def _as_text(result: JudgeTestResult) -> str:
    rows = [
        [case.title, case.conversation, case.state, case.calls]
        + [figure(count, "count") for count in (case.questions, case.prompt_tokens, case.completion_tokens)]
        + ["-" if case.seconds is None else f"{case.seconds:,.1f}"]
        for case in result.cases
    ]
    head = ["Case", "Conversation", "Result", "Calls", "Questions", "Tokens in", "Out", "Seconds"]
    lines = [f"Problem: {worded_for('command', problem)}" for problem in result.problems]
    lines += [worded_for("command", note) for note in result.notes]
    if flags := " ".join(f"--{name.replace('_', '-')} {value}" for name, value in result.settings.items()):
        lines.append(f"Create the judge with: {flags}")
    cost = "is unknown, with no price" if result.spent is None else f"was {dollars(result.spent)}"
    lines.append(f"The test's cost {cost}. {result.whole_run or ''}".rstrip())
    heading = (
        f"{result.name} ({result.model} at {result.base_url}) {'works' if result.ok else 'is not ready'}."
    )
    printable = ["".join(filter(str.isprintable, line)) for line in [heading, *lines]]
    return "\n".join([printable[0], table(head, rows), *printable[1:]])
