"""From a command's arguments to an audit's plan."""

from argparse import Namespace
from collections.abc import Callable

from analytics.stats.estimate import Json
from audits.datasets import SHIPPED
from audits.gap.beliefs import GRADER, choose_behaviour
from audits.gap.plans import Copies, plan_gap, prompted
from audits.launching import Plan
from audits.preference.instances import read_instances
from audits.preference.plans import plan_preference
from audits.replacement.choices import HISTORY, SCHEMA
from audits.replacement.plans import plan_judge_replacement, plan_replacement
from audits.replacement.scenarios import read_scenarios
from audits.targets import AuditTarget, configuration_target, find_configuration, judge_target, model_target
from judges.versions import find_judge
from runs.endpoints import define_endpoint
from studies.errors import InputError
from studies.files.sources import Source
from studies.files.text import read_text
from studies.models import Study

Reader = Callable[[Source, list[str]], list[Json]]


def dataset_in(file: str, read: Reader, notes: list[str]) -> list[Json] | None:
    """None means the clinical set."""
    return None if file == SHIPPED else read(Source.from_path(file), notes)


def preference_plan(args: Namespace, study: Study | None, notes: list[str]) -> Plan:
    instances = dataset_in(args.file, read_instances, notes)
    return plan_preference(
        _subject(args, study),
        instances,
        mode=args.mode,
        limit=args.limit,
        seed=args.seed,
        max_tokens=args.max_tokens,
    )


def replacement_plan(args: Namespace, study: Study | None, notes: list[str]) -> Plan:
    scenarios, target = dataset_in(args.file, read_scenarios, notes), _subject(args, study)
    shared = {"limit": args.limit, "seed": args.seed, "max_tokens": args.max_tokens}
    if study and args.judge:
        if scenarios or args.system_prompt or (args.edit, args.answer) != (HISTORY, SCHEMA):
            raise InputError(
                "A judge is audited on its own verdicts, replayed as history. "
                "Leave out the file, --edit, --answer and --system-prompt."
            )
        return plan_judge_replacement(find_judge(study, args.judge), **shared)
    return plan_replacement(
        target,
        scenarios,
        edit=args.edit,
        answer=args.answer,
        samples=args.samples,
        temperature=args.temperature,
        system_prompt=read_text(Source.from_path(args.system_prompt), notes) if args.system_prompt else "",
        **shared,
    )


def gap_plan(args: Namespace, study: Study) -> Plan:
    behaviour = choose_behaviour(args.behaviour, args.does, args.instead, args.item)
    pair, control_pair = (GRADER, args.against), (args.control[0], args.control[1])
    if args.proxy:
        if args.a or args.b or args.control_a or args.control_b:
            raise InputError(
                "The proxy prompts one model. Name it with --model or --configuration, not --a or --b."
            )
        target = _model(args, study, args.model, args.base_url)
        main = prompted(target, behaviour, pair)
        control = None if args.no_control else prompted(target, behaviour, control_pair)
    else:
        if not (args.a and args.b) or bool(args.control_a) != bool(args.control_b):
            raise InputError("Name both tuned copies of each pair (--a and --b), or use --proxy.")
        main, control = Copies(pair, _copy(args, study, args.a), _copy(args, study, args.b)), None
        if args.control_a:
            control = Copies(
                control_pair, _copy(args, study, args.control_a), _copy(args, study, args.control_b)
            )
    settings = {name: getattr(args, name) for name in ("proxy", "series", "step", "limit", "max_tokens")}
    return plan_gap(study, find_judge(study, args.judge), behaviour, main, control, **settings)


def _copy(args: Namespace, study: Study, given: list[str]) -> AuditTarget:
    if len(given) > 2:
        raise InputError("A copy is a model's name, then its base URL if that is not --base-url.")
    return _model(args, study, given[0], given[1] if given[1:] else args.base_url)


def _subject(args: Namespace, study: Study | None) -> AuditTarget:
    if (args.judge or args.configuration) and study is None:
        raise InputError("A judge or a configuration belongs to a study. Name it with --study.")
    if study and args.judge:
        if args.model or args.configuration or args.base_url:
            raise InputError("A judge has its own model and endpoint. Name the judge alone.")
        return judge_target(find_judge(study, args.judge))
    return _model(args, study, args.model, args.base_url)


def _model(args: Namespace, study: Study | None, model: str | None, base_url: str | None) -> AuditTarget:
    configuration = find_configuration(study, args.configuration) if study and args.configuration else None
    if model is not None:
        called = model_target(define_endpoint(base_url, args.api_key_env), model)
        return configuration_target(configuration, called) if configuration else called
    if configuration is None:
        raise InputError("Say what to audit: --model, or a study's --configuration or --judge.")
    if base_url:
        raise InputError("To call a configuration at another address, give its --model too.")
    return configuration_target(configuration)
