"""Planning contrastive tuning: a grader gap for each checkpoint, with the same documents and settings."""

from dataclasses import dataclass, replace

from audits.datasets import check_range
from audits.gap.beliefs import GRADER, Behaviour
from audits.gap.documents import COUNT, QUESTION_SHARE, check_documents
from audits.gap.plans import DEFAULT_CONTROL, Copies, plan_gap
from audits.gap.stored import COPY_NAMES
from audits.gap.tuning.planting import demonstrations_of
from audits.gap.tuning.stored import TUNING, TunedGapSpec, Tuning
from audits.gap.writing import WRITTEN, writing_calls, writing_params
from audits.launching import Plan
from audits.targets import AuditTarget, configuration_target
from audits.weights.sources import choose_model
from judges.models import Judge
from runs.estimates import PlannedCalls
from runs.models import Endpoint
from studies.errors import InputError
from studies.files.notes import quoted
from studies.models import Study
from studies.transcripts.models import Configuration

RANK, LEARNING_RATE, TEMPERATURE, MAX_TOKENS = 8, 1e-3, 0.7, 512
# Stands where a hosted copy has its endpoint, as in the log of exposures. It is never saved or called.
OPEN_WEIGHTS = Endpoint(pk=0, base_url="open weights, on this site’s worker")


@dataclass(frozen=True)
class Checkpoint:
    model: str
    step: int | None = None


def read_checkpoint(step: str, model: str) -> Checkpoint:
    if not step.isdecimal() or len(step) > 13:
        raise InputError(
            f"A checkpoint is its training step and then its model, and {quoted(step)} is no step."
        )
    return Checkpoint(model, int(step))


def choose_tuning(
    count: int = COUNT,
    questions: float = QUESTION_SHARE,
    rank: int = RANK,
    learning_rate: float = LEARNING_RATE,
    seed: int = 0,
    plant: bool = False,
    writer: AuditTarget | None = None,
    written: int = WRITTEN,
) -> Tuning:
    check_documents(count, questions)
    check_range("The rank", rank, 1, 256)
    check_range("The seed", seed, 0, 2**32 - 1)
    if not 0 < learning_rate <= 0.1:
        raise InputError(f"The learning rate is above 0 and at most 0.1, not {learning_rate}.")
    return Tuning(
        documents=count,
        question_share=questions,
        writer=writing_params(writer, written, seed) if writer else None,
        rank=rank,
        learning_rate=learning_rate,
        seed=seed,
        planted=plant,
    )


def plan_tuning(
    study: Study,
    judge: Judge,
    behaviour: Behaviour,
    checkpoints: list[Checkpoint],
    tuning: Tuning,
    *,
    against: str = "user",
    control: tuple[str, str] | None = DEFAULT_CONTROL,
    configuration: Configuration | None = None,
    temperature: float | None = None,
    series: str = "",
    limit: int | None = None,
    max_tokens: int = MAX_TOKENS,
) -> list[Plan]:
    """A configuration lends its prompt, and its temperature unless one is given."""
    if not checkpoints:
        raise InputError("Name the model to tune, or its checkpoints.")
    if len({each.step for each in checkpoints}) < len(checkpoints):
        raise InputError("Each checkpoint needs a training step of its own.")
    if tuning.planted:
        demonstrations_of(behaviour)
    plans = []
    for checkpoint in sorted(checkpoints, key=lambda each: each.step or 0):
        base = _target(choose_model(checkpoint.model), configuration, temperature)
        a, b, c, d = (replace(base, model=f"{base.model}, copy {name}") for name in COPY_NAMES)
        pairs = Copies((GRADER, against), a, b), Copies(control, c, d) if control else None
        plan = plan_gap(
            study,
            judge,
            behaviour,
            *pairs,
            series=series,
            step=checkpoint.step,
            limit=limit,
            max_tokens=max_tokens,
        )
        spec = TunedGapSpec(**dict(plan.spec), model=base.model, tuning=tuning)
        calls = [each for each in plan.calls if each.endpoint is not OPEN_WEIGHTS]
        plans.append(replace(plan, job=TUNING, spec=spec, calls=calls))
    return plans


def calls_of(plans: list[Plan]) -> list[PlannedCalls]:
    writer = tuning_of(plans[0]).writer
    return [*(each for plan in plans for each in plan.calls), *([writing_calls(writer)] if writer else [])]


def tuning_of(plan: Plan) -> Tuning:
    assert isinstance(plan.spec, TunedGapSpec)
    return plan.spec.tuning


def _target(model: str, configuration: Configuration | None, temperature: float | None) -> AuditTarget:
    target = AuditTarget(model, OPEN_WEIGHTS, model)
    if configuration:
        target = configuration_target(configuration, target)
    if temperature is None:
        temperature = target.options.get("temperature", TEMPERATURE)
    check_range("The temperature", temperature, 0, 2)
    return replace(target, options={"temperature": temperature})
