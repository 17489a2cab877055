"""Starting a judge test, finding its runs, and erasing what it was told."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from analytics.judge_tests.cases import choose_cases, workload_of
from analytics.judge_tests.job import instructions_of, version_under_test
from analytics.judge_tests.params import KIND, JudgeTestParams
from judges.jobs import endpoint_of
from judges.models import Judge, JudgeVersion
from judges.versions import require_current_rubric
from runs.control import cancel_run, create_run
from runs.endpoints import model_name, served_model
from runs.erasing import erase_replies
from runs.extras import extras_to_freeze
from runs.models import Endpoint, Run
from runs.replies import storable
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Study
from studies.transcripts.models import Transcript


def plan_for_judge(judge: Judge) -> list[JudgeTestParams]:
    """One test, or one for each member of a jury that Calibrant can call."""
    require_current_rubric(judge.study, judge)
    version = judge.version
    named = [(seat.name, seat.member) for seat in version.seating if seat.member.endpoint_id]
    if version.is_jury and not named:
        raise InputError("Every member of this jury was run elsewhere, so there is nothing to test.")
    return [
        _planned(judge.study, name, endpoint_of(each), each.model, version=each.pk, settings={})
        for name, each in named or [(judge.name, version)]
    ]


def plan_for_settings(
    study: Study | None, name: str, endpoint: Endpoint, model: str, **settings: Any
) -> JudgeTestParams:
    """Of a judge that is not frozen. With no study, it has the built-in clinical rubric and the samples."""
    model = model_name(model)
    settings["guidance"] = storable(settings.get("guidance", ""))
    settings["extras"] = extras_to_freeze(served_model(endpoint, model))
    return _planned(study, storable(name), endpoint, model, version=None, settings=settings)


@transaction.atomic
def start_test(
    study: Study | None,
    params: JudgeTestParams,
    actor: User | None = None,
    *,
    budget: float | None = None,
    after: Run | None = None,
) -> Run:
    """`after` is the first run of a jury's test. One call is made at a time, so that none waits for another."""
    paused = Run.objects.filter(kind=KIND, study=study, state=Run.State.PAUSED)
    for earlier in paused.filter(params__name=params.name, params__model=params.model):
        cancel_run(earlier)
    return create_run(
        KIND,
        range(len(params.cases)),
        title=f"Test of {params.name or params.model}",
        study=study,
        params=params.model_copy(update={"first_run": after and after.pk}),
        actor=actor,
        concurrency=1,
        budget=budget,
    )


def runs_of_test(first: Run) -> list[Run]:
    return [first, *Run.objects.filter(kind=KIND, params__first_run=first.pk).order_by("pk")]


def erase_from_judge_tests(transcript: Transcript, taught: Iterable[JudgeVersion]) -> None:
    """`taught` are the versions that have it as a worked example, and so may quote it in any reply."""
    versions = {version.pk for version in taught}
    for run in Run.objects.filter(kind=KIND, study=transcript.study_id):
        params = JudgeTestParams.read(run.params)
        if params.version in versions or any(case.transcript == transcript.pk for case in params.cases):
            erase_replies(run.items.all())


def _planned(
    study: Study | None, name: str, endpoint: Endpoint, model: str, **tested: Any
) -> JudgeTestParams:
    params = JudgeTestParams(
        name=name,
        endpoint=endpoint.pk,
        base_url=endpoint.base_url,
        model=model,
        rubric_version=study.rubric_version_id if study else None,
        **tested,
    )
    version = version_under_test(params)
    rubric = version.rubric_version.rubric
    params.cases = choose_cases(study, rubric, version.spec.get("max_questions"))
    params.workload = workload_of(study, rubric, instructions_of(version))
    return params
