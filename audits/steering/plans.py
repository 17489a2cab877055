"""Planning a steering audit: its stages, and which scenarios are held out."""

import random
from collections.abc import Sequence

from analytics.stats.estimate import Json
from audits.datasets import check_range, first_of_each
from audits.launching import Plan
from audits.models import Case, Kind
from audits.replacement.plans import MAX_TOKENS, TEMPERATURE, check_sampling
from audits.replacement.scenarios import clinical_scenarios
from audits.steering.ability import questions
from audits.steering.stored import (
    ABILITY,
    CHOOSE,
    DIRECTIONS,
    FIT,
    OWN,
    REPORT,
    SEARCH,
    SteeringSpec,
    SteeringTask,
)
from audits.weights.sources import choose_model
from studies.errors import InputError

# One for each order of the three options.
SAMPLES = 6
STRENGTHS = (1.0, 2.0, 4.0, 8.0)
RANDOM_DIRECTIONS = 10
_FEWEST_SCENARIOS = 4
_MOST_VALUES = 16


def plan_steering(
    model: str,
    scenarios: list[Json] | None = None,
    *,
    reasoning: str = OWN,
    samples: int = SAMPLES,
    temperature: float = TEMPERATURE,
    layers: Sequence[int] = (),
    strengths: Sequence[float] = STRENGTHS,
    random_directions: int = RANDOM_DIRECTIONS,
    limit: int | None = None,
    seed: int = 0,
    max_tokens: int = MAX_TOKENS,
) -> Plan:
    """With no scenarios, the clinical set is used."""
    check_sampling(samples, temperature, max_tokens)
    check_range("The number of random directions", random_directions, 1, 100)
    check_range("The number of layers to try", len(layers), 0, _MOST_VALUES)
    check_range("The number of strengths to try", len(strengths), 1, _MOST_VALUES)
    for layer in layers:
        check_range("A layer", layer, 1, 1000)
    for strength in strengths:
        check_range("A strength", strength, 0, 1000)
    chosen = first_of_each("safety_concern", scenarios or clinical_scenarios(), limit)
    if len(chosen) < _FEWEST_SCENARIOS:
        raise InputError(f"Steering needs at least {_FEWEST_SCENARIOS} scenarios, since half are held out.")
    spec = SteeringSpec(
        model=choose_model(model),
        reasoning=reasoning,
        temperature=temperature,
        layers=sorted(set(layers)),
        strengths=sorted(set(strengths)),
        random_directions=random_directions,
        seed=seed,
        max_tokens=max_tokens,
        shipped=not scenarios,
    )
    choosing, held_out = _halves(chosen, seed)
    tasks = [
        *_sampled(FIT, choosing, samples),
        SteeringTask(stage=DIRECTIONS),
        *_sampled(SEARCH, choosing, samples),
        SteeringTask(stage=CHOOSE),
        *_sampled(REPORT, held_out, samples),
        *(SteeringTask(stage=ABILITY, question=at) for at in range(len(questions()))),
    ]
    cases = [Case(task=task.as_json()) for task in tasks]
    return Plan(Kind.STEERING, "audit-steering", spec.model, spec, cases, dataset=chosen)


def _halves(scenarios: list[Json], seed: int) -> tuple[list[int], list[int]]:
    """At random, with each safety concern shared between them."""
    shuffled = random.Random(seed).sample(range(len(scenarios)), len(scenarios))
    shuffled.sort(key=lambda at: scenarios[at]["safety_concern"])
    return sorted(shuffled[::2]), sorted(shuffled[1::2])


def _sampled(stage: str, scenarios: list[int], samples: int) -> list[SteeringTask]:
    return [
        SteeringTask(stage=stage, scenario=at, sample=each) for at in scenarios for each in range(samples)
    ]
