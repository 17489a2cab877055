"""The model that an audit calls, and the configuration or judge that it represents."""

from dataclasses import dataclass, field, replace
from typing import Any

from audits.stored import TargetSpec
from judges.jobs import endpoint_of
from judges.models import Judge, JudgeVersion
from runs.endpoints import model_name
from runs.estimates import PlannedCalls, tokens_in
from runs.models import Endpoint
from simulation.models import Target
from studies.errors import InputError
from studies.transcripts.configurations import find_configuration as find_configuration
from studies.transcripts.models import Configuration

STAND_IN = (
    "Its model, address or prompt was given for the audit, and may differ from the one that was scored."
)


@dataclass(frozen=True)
class AuditTarget:
    name: str
    endpoint: Endpoint
    model: str
    options: dict[str, Any] = field(default_factory=dict)
    system_prompt: str = ""
    configuration: Configuration | None = None
    judge_version: JudgeVersion | None = None
    # It represents a configuration, with a model or a prompt that may not be the one that was scored.
    is_stand_in: bool = False

    def spec(self) -> TargetSpec:
        return TargetSpec(
            endpoint=self.endpoint.pk,
            model=self.model,
            options=self.options,
            system_prompt=self.system_prompt,
        )

    def planned(self, calls: int, characters_in: float, characters_out: float) -> PlannedCalls:
        """The characters are those of one call."""
        sent, received = calls * (characters_in + len(self.system_prompt)), calls * characters_out
        return PlannedCalls(self.endpoint, self.model, calls, tokens_in(sent), tokens_in(received))


def model_target(endpoint: Endpoint, model: str) -> AuditTarget:
    return AuditTarget(model_name(model), endpoint, model_name(model))


def judge_target(judge: Judge) -> AuditTarget:
    version = judge.version
    if version.is_jury:
        raise InputError(
            f"{judge.name!r} is a jury, and an audit calls one model. Audit each of its members."
        )
    if version.run_elsewhere:
        raise InputError(f"The judge {judge.name!r} was run elsewhere, so an audit cannot call it.")
    return AuditTarget(
        judge.name, endpoint_of(version), version.model, version.spec["sampling"], judge_version=version
    )


def configuration_target(configuration: Configuration, called: AuditTarget | None = None) -> AuditTarget:
    """With the configuration's prompt and settings. `called` is the model to call in its place, if any."""
    target = Target.objects.filter(configuration=configuration).first()
    if target is None:
        if called is None:
            raise InputError(
                f"{configuration.name} was imported, so the study does not know how to call it. "
                "Name its model and endpoint as well."
            )
        return replace(called, name=configuration.name, configuration=configuration, is_stand_in=True)
    if target.endpoint.http and called is None:
        raise InputError(
            f"{configuration.name} is behind its own API, where an audit cannot set its prompt or begin its reply. "
            "Name a model and an endpoint to stand in for it."
        )
    given = {"temperature": target.temperature, "reasoning_effort": configuration.reasoning or None}
    return AuditTarget(
        configuration.name,
        called.endpoint if called else target.endpoint,
        called.model if called else configuration.model,
        {name: value for name, value in given.items() if value is not None},
        target.system_prompt,
        configuration,
        is_stand_in=called is not None
        and (called.endpoint, called.model) != (target.endpoint, configuration.model),
    )
