"""A judge test as a job for the run engine. It asks just as the judge would, and stores no verdict."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.urls import reverse

from analytics.judge_tests.cases import stage_for, turns_of
from analytics.judge_tests.params import KIND, Case, JudgeTestParams
from judges.examples import system_prompt
from judges.jobs import JudgeJob, endpoint_of
from judges.models import JudgeVersion
from judges.versions import spec_for
from runs.jobs import Job, Request, Settled, Steps, Unusable, register
from runs.models import Endpoint, Run
from runs.replies import Outcome, Reply
from simulation.models import VignetteExposure
from simulation.vignettes.exposure import record_exposures
from studies.errors import InputError
from studies.rubrics.library import read_rubric_source
from studies.rubrics.models import RubricVersion
from studies.rubrics.parsing import parse_rubric
from studies.transcripts.blinding import Turn
from studies.transcripts.models import Transcript

Subject = tuple[Case, list[Turn] | None]


def version_under_test(params: JudgeTestParams) -> JudgeVersion:
    """The frozen version, or else one that is never saved."""
    if params.version:
        version = JudgeVersion.objects.select_related("endpoint", "rubric_version").get(pk=params.version)
        endpoint_of(version)
        return version
    endpoint = Endpoint.objects.filter(pk=params.endpoint, base_url=params.base_url).first()
    if endpoint is None:
        raise InputError("The endpoint has been changed or deleted since this test began. Start another.")
    if params.rubric_version:
        rubric_version = RubricVersion.objects.get(pk=params.rubric_version)
    else:
        clinical = parse_rubric(read_rubric_source("clinical"), "clinical")
        rubric_version = RubricVersion(hash=clinical.hash, definition=clinical.as_json())
    spec = spec_for(rubric_version.rubric, endpoint, params.model, **params.settings)
    return JudgeVersion(spec=spec, endpoint=endpoint, rubric_version=rubric_version)


def instructions_of(version: JudgeVersion) -> str:
    return system_prompt(version) if version.pk else str(version.spec["prompt"])


@register(KIND)
class JudgeTestJob(Job[Subject, None]):
    noun = "cases"
    is_on_record = False

    @cached_property
    def params(self) -> JudgeTestParams:
        return JudgeTestParams.read(self.run.params)

    @cached_property
    def judge(self) -> JudgeJob:
        judge = JudgeJob(Run())
        judge.version = version_under_test(self.params)
        judge.endpoint = endpoint_of(judge.version)
        judge.system = {"role": "system", "content": instructions_of(judge.version)}
        return judge

    def models(self) -> list[tuple[Endpoint, str]]:
        return [(self.judge.endpoint, self.params.model)]

    def page_url(self) -> str:
        return reverse("judge-test", args=[self.params.first_run or self.run.pk])

    def load(self, subject_ids: list[int]) -> dict[int, Subject]:
        cases = {place: self.params.cases[place] for place in subject_ids}
        sent = Transcript.objects.filter(pk__in=[case.transcript for case in cases.values()], erased_at=None)
        protected = sent.filter(vignette__membership__isnull=False).values_list("vignette", flat=True)
        record_exposures(protected, self.judge.endpoint, self.params.model, VignetteExposure.Role.JUDGE)
        transcripts: dict[int | None, Transcript | None] = {None: None, **sent.in_bulk()}
        return {
            place: (
                case,
                turns_of(case, transcripts[case.transcript]) if case.transcript in transcripts else None,
            )
            for place, case in cases.items()
        }

    def steps(self, subject: Subject) -> Steps[None]:
        case, turns = subject
        if turns is None:
            raise Unusable("Its transcript has been erased. Start another test.")
        version = self.judge.version
        stage = stage_for(case, version.rubric_version.rubric, turns, version.spec.get("max_questions"))
        if stage is None:
            raise Unusable("The rubric asks nothing about any turn of its transcript.")
        answer = yield _given_up_if_lost(self.judge._request(turns, stage.cells, stage.codes, stage.settled))
        if isinstance(answer, Reply):
            raise Unusable(answer.problem)

    def store(self, settled: list[Settled[Subject, None]]) -> None:
        pass


def _given_up_if_lost(request: Request) -> Request:
    """A run would wait out the whole timeout five times more. One is enough to say that it is too short."""
    read: Callable[[Reply], Any] = request.read or (lambda reply: None)
    asked = request.questions
    return replace(
        request,
        accept=(Outcome.LOST,),
        read=lambda reply: reply if reply.outcome is Outcome.LOST else read(reply),
        questions=asked and replace(asked, only=lambda count: _given_up_if_lost(asked.only(count))),
    )
