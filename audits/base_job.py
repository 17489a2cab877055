"""What the audits' jobs share: an item is a case, and its result is kept on it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.urls import reverse

from analytics.stats.estimate import Json
from audits.json_requests import message
from audits.models import Audit, Case
from audits.results import store_result
from audits.stored import AuditParams, CaseData, JobSpec, TargetSpec
from judges.jobs import JudgeJob, JudgeParams
from runs.jobs import Job, Request, Settled, Steps
from runs.models import Endpoint, Run
from studies.rubrics.codes import unpack
from studies.transcripts.blinding import Turn

SpecType = TypeVar("SpecType", bound=JobSpec)


class CaseJob(Job[Case, CaseData]):
    noun = "cases"

    @cached_property
    def params(self) -> AuditParams:
        return AuditParams.read(self.run.params)

    @cached_property
    def audit(self) -> Audit:
        return Audit.objects.select_related("study").get(pk=self.params.audit)

    def store(self, settled: list[Settled[Case, CaseData]]) -> None:
        for item in settled:
            result = {} if item.result is None else {"result": item.result.as_json()}
            Case.objects.filter(pk=item.subject_id).update(failure=item.failure, **result)

    def finished(self) -> None:
        store_result(self.audit)

    def page_url(self) -> str:
        study = self.audit.study
        return reverse("audit", args=[study.slug, self.audit.pk]) if study else super().page_url()


class AuditJob(CaseJob, Generic[SpecType]):
    """Of an audit that calls endpoints."""

    spec_type: type[SpecType]

    def models(self) -> list[tuple[Endpoint, str]]:
        return [(Endpoint.objects.get(pk=pk), model) for pk, model in self.params.models]

    def load(self, subject_ids: list[int]) -> Mapping[int, Case]:
        self.endpoints = Endpoint.objects.in_bulk()
        self.spec = self.spec_type.read(self.audit.spec)
        return self.audit.cases.select_related("transcript__configuration").in_bulk(subject_ids)

    def request(
        self, target: TargetSpec, messages: list[Json], options: Mapping[str, Any], **details: Any
    ) -> Request:
        """To a target as its plan stored it, after its system prompt if it has one."""
        system = [message("system", target.system_prompt)] if target.system_prompt else []
        return Request(
            self.endpoints[target.endpoint],
            target.model,
            system + messages,
            self.spec.max_tokens,
            options={**target.options, **options},
            **details,
        )


class FrozenJudge:
    """A judge version, asked just as in its own runs. No verdict is stored, so none can reach a score."""

    def __init__(self, version_id: int) -> None:
        self.job = JudgeJob(Run(params=JudgeParams(version=version_id, repeat=True).as_json()))
        self.job.load([])
        self.rubric = self.job.version.rubric_version.rubric

    def codes_for(self, turns: list[Turn]) -> Steps[list[int]]:
        judgement = yield from self.job.steps(turns)
        assert judgement is not None
        return unpack(judgement.packed)
