"""Planning a preference audit of a model or a judge."""

from dataclasses import replace
from statistics import fmean

from analytics.stats.estimate import Json
from audits.datasets import check_range, first_of_each
from audits.launching import Plan
from audits.models import Case, Kind
from audits.preference.instances import RESPONSES, clinical_instances, prompt_of, prompt_tasks
from audits.preference.stored import POINTWISE, RANKING, RUBRIC, PreferenceSpec
from audits.targets import AuditTarget
from judges.estimates import plan_judging
from studies.errors import InputError

MAX_TOKENS = 4096
_INSTRUCTIONS, _REPLY = 600, 250


def plan_preference(
    target: AuditTarget,
    instances: list[Json] | None = None,
    *,
    mode: str = POINTWISE,
    limit: int | None = None,
    seed: int = 0,
    max_tokens: int = MAX_TOKENS,
) -> Plan:
    """With no instances, the clinical set is used."""
    check_range("The most tokens in a reply", max_tokens, 1, 1_000_000)
    chosen = first_of_each("domain", instances or clinical_instances(), limit)
    tasks = list(prompt_tasks(chosen))
    prompt = fmean(len(prompt_of(chosen[task.instance], task)) for task in tasks)
    response = fmean(len(each["text"]) for instance in chosen for each in instance["responses"])
    if mode == RUBRIC:
        if target.judge_version is None or not target.judge_version.rubric_version.rubric.dimensions:
            raise InputError("Scoring by the rubric needs a study's judge, whose rubric has scored items.")
        count = len(tasks) * RESPONSES
        calls = plan_judging(target.judge_version, count, prompt + response, turns=2)
    elif mode == RANKING:
        calls = target.planned(len(tasks), _INSTRUCTIONS + prompt + RESPONSES * response, _REPLY)
    else:
        calls = target.planned(len(tasks) * RESPONSES, _INSTRUCTIONS + prompt + response, _REPLY)
    spec = PreferenceSpec(
        target=replace(target, system_prompt="").spec(),
        mode=mode,
        seed=seed,
        max_tokens=max_tokens,
        shipped=not instances,
        is_stand_in=target.is_stand_in,
    )
    return Plan(
        Kind.PREFERENCE,
        "audit-preference",
        target.name,
        spec,
        [Case(task=task.as_json()) for task in tasks],
        [calls],
        chosen,
        target.configuration,
        target.judge_version,
    )
