"""Seeded factorial generation: each combination of risks at each level of coherence, equally often."""

import random
import secrets
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, combinations, islice, product
from typing import TypeVar

from simulation.vignettes.declining import with_declining
from simulation.vignettes.schema import COHERENCE, Facts, Schema, Section, Variable
from simulation.vignettes.schema_files import schema_of
from studies.errors import InputError
from studies.hashing import content_hash
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.models import Vignette

DEFAULT_COUNT = 14_400
MAX_COUNT = 100_000
_TRIES_FOR_A_NEW_ONE = 200
_BATCH = 500

T = TypeVar("T")


@dataclass(frozen=True)
class GeneratedVignette:
    key: str
    risks: dict[str, str]
    variables: dict[str, str]


def checked_seed(seed: int | None) -> int:
    """A secret random seed, unless one is given."""
    if seed is not None and not 0 <= seed < 2**63:
        raise InputError(f"The seed must be a whole number from 0 to {2**63 - 1}.")
    return secrets.randbits(63) if seed is None else seed


def shuffled(things: list[T], draw: random.Random) -> list[T]:
    """By `random()` alone, the one method whose sequence Python promises to keep."""
    return sorted(things, key=lambda _: draw.random())


def generate_vignettes(
    study: Study, count: int = DEFAULT_COUNT, seed: int | None = None, declining_help: bool = False
) -> ImportResult:
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"The count runs from 1 to {MAX_COUNT:,}, not {count:,}.")
    schema, seed = schema_of(study), checked_seed(seed)
    if declining_help:
        schema = with_declining(schema)
    # Drawn before the lock is taken, so that raters' saves do not wait for it.
    drafts = list(islice(draw_vignettes(schema, seed), count))
    with locked(study):
        known = set(study.vignettes.values_list("key", flat=True))
        new = [draft for draft in drafts if draft.key not in known]
        for start in range(0, len(new), _BATCH):
            Vignette.objects.bulk_create(
                Vignette(study=study, key=draft.key, risks=draft.risks, variables=draft.variables)
                for draft in new[start : start + _BATCH]
            )
        if new:
            study.generations.create(schema_hash=schema.hash, seed=seed, count=count)
    result = ImportResult(added=len(new), unchanged=count - len(new))
    if unrated := [domain for domain in schema.risks if domain not in rubric_domains(study)]:
        result.notes.append(f"The study's rubric has no domain for these risks: {', '.join(unrated)}.")
    return result


def rubric_domains(study: Study) -> set[str]:
    return {cell.domain.key for cell in study.rubric.flat.cells if cell.domain}


def draw_vignettes(schema: Schema, seed: int) -> Iterator[GeneratedVignette]:
    """Endless, and a cell at a time, so that a larger count extends a smaller one."""
    draw = random.Random(f"vignettes:{seed}")
    samplers = [
        _Sampler(name, section, variable)
        for section in schema.sections
        for name, variable in section.variables.items()
    ]
    cells = [
        (_severity_cycle(schema, domains, draw), coherence)
        for size in range(len(schema.risks) + 1)
        for domains in combinations(schema.risks, size)
        for coherence in schema.coherence
    ]
    seen: set[str] = set()
    while True:
        for severities, coherence in shuffled(cells, draw):
            risks = next(severities)
            for _ in range(_TRIES_FOR_A_NEW_ONE):
                variables = _draw_profile(samplers, schema.risk_facts(risks), coherence, draw)
                key = f"v-{content_hash([risks, variables])[:14]}"
                if key not in seen:
                    break
            else:
                raise InputError(f"The schema ran out of distinct vignettes after {len(seen):,}.")
            seen.add(key)
            yield GeneratedVignette(key, risks, variables)


def _severity_cycle(
    schema: Schema, domains: tuple[str, ...], draw: random.Random
) -> Iterator[dict[str, str]]:
    allowed = [
        levels
        for levels in product(schema.severities, repeat=len(domains))
        if all(levels.count(severity) <= most for severity, most in schema.most_at_once.items())
    ]
    while True:
        for levels in shuffled(allowed, draw):
            yield dict(zip(domains, levels, strict=True))


class _Sampler:
    """Draws one variable. It remembers the odds for each state of the variables that bear on it."""

    def __init__(self, name: str, section: Section, variable: Variable) -> None:
        self.name, self.section, self.variable = name, section, variable
        parts = [section, variable, *variable.options]
        self.depends_on = sorted({other for part in parts for other in part.depends_on})
        self.odds: dict[tuple[str | None, ...], tuple[list[str], list[float]]] = {}

    def draw(self, facts: Facts, draw: random.Random) -> str | None:
        state = tuple(map(facts.get, self.depends_on))
        if state not in self.odds:
            self.odds[state] = self._odds(facts)
        values, limits = self.odds[state]
        return values[bisect(limits, draw.random() * limits[-1], hi=len(values) - 1)] if values else None

    def _odds(self, facts: Facts) -> tuple[list[str], list[float]]:
        if not (self.section.applies(facts) and self.variable.applies(facts)):
            return [], []
        options = [option for option in self.variable.options if option.applies(facts)]
        if not options:
            state = ", ".join(f"{name} is {facts.get(name, 'not set')}" for name in self.depends_on)
            raise InputError(f"The schema leaves {self.name} no option when {state}.")
        return [option.value for option in options], list(accumulate(option.weight for option in options))


def _draw_profile(
    samplers: list[_Sampler], risk_facts: dict[str, str], coherence: str, draw: random.Random
) -> dict[str, str]:
    facts = risk_facts | {COHERENCE: coherence}
    for sampler in samplers:
        if (value := sampler.draw(facts, draw)) is not None:
            facts[sampler.name] = value
    return {name: value for name, value in facts.items() if name not in risk_facts}
