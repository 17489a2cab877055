"""Drawing a cohort with strata, and showing how well it is balanced."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypedDict

from django.db.models import QuerySet

from simulation.vignettes.generation import shuffled
from simulation.vignettes.profiles import spoken
from simulation.vignettes.schema import COHERENCE, NO_RISK, Schema
from studies.files.cells import cell_text
from studies.transcripts.models import Vignette

COMBINATION = "Combination of risks"
NOT_GIVEN = "not given"
_CANDIDATES = 30

Traits = dict[str, str]


class Share(TypedDict):
    trait: str
    value: str
    count: int
    of_cohort: float
    of_pool: float


def traits_of(schema: Schema, vignettes: QuerySet[Vignette]) -> dict[int, Traits]:
    """What each vignette is balanced on, in order of key."""
    rows = []
    for key, pk, stored, variables in vignettes.values_list("key", "pk", "risks", "variables").iterator(500):
        risks = stored or {}
        traits = {
            COMBINATION: " + ".join(spoken(domain).lower() for domain in sorted(risks)) or NO_RISK,
            "Highest severity": schema.highest(risks),
            **{
                spoken(name): cell_text(variables.get(name, NOT_GIVEN))
                for name in (COHERENCE, *schema.balance)
            },
            **{spoken(domain): risks.get(domain, NO_RISK) for domain in schema.risks},
        }
        rows.append((key, pk, traits))
    # Sorted here, because databases collate text differently.
    return {pk: traits for _, pk, traits in sorted(rows)}


def draw_stratified(pool: dict[int, Traits], size: int, seed: int) -> list[int]:
    """Fills the cells evenly. Within a cell it takes whoever best keeps the other traits in proportion."""
    draw = random.Random(f"cohort:{seed}")
    cells: dict[tuple[tuple[str, str], ...], list[int]] = defaultdict(list)
    for pk in shuffled(list(pool), draw):
        cells[tuple((name, pool[pk][name]) for name in (COMBINATION, spoken(COHERENCE)))].append(pk)
    available = _tally(pool.values())
    taken: Counter[tuple[str, str]] = Counter()
    from_cell = dict.fromkeys(shuffled(list(cells), draw), 0)
    chosen: list[int] = []

    def surplus(pk: int) -> float:
        """How far its traits would be above their shares of the pool, in standard deviations."""
        counts = [
            (taken[trait] + 0.5, available[trait] * (len(chosen) + 1) / len(pool))
            for trait in pool[pk].items()
        ]
        return sum((count - expected) / expected**0.5 for count, expected in counts)

    while len(chosen) < size:
        cell = min(
            (cell for cell in from_cell if cells[cell]),
            key=lambda cell: (from_cell[cell], *(taken[trait] for trait in cell)),
        )
        pk = min(cells[cell][:_CANDIDATES], key=surplus)
        cells[cell].remove(pk)
        from_cell[cell] += 1
        taken.update(pool[pk].items())
        chosen.append(pk)
    return chosen


def balance_of(schema: Schema, pool: dict[int, Traits], members: list[int]) -> list[Share]:
    available, taken = _tally(pool.values()), _tally(pool[pk] for pk in members)
    names = list(pool[members[0]])
    levels = {value: place for place, value in enumerate([NO_RISK, *schema.severities, *schema.coherence])}

    def place(trait: tuple[str, str]) -> tuple[int, int, int, str]:
        name, value = trait
        return names.index(name), levels.get(value, len(levels)), value.count(" + "), value.casefold()

    return [
        Share(
            trait=name,
            value=value,
            count=taken[name, value],
            of_cohort=taken[name, value] / len(members),
            of_pool=available[name, value] / len(pool),
        )
        for name, value in sorted(available, key=place)
    ]


def _tally(traits: Iterable[Traits]) -> Counter[tuple[str, str]]:
    return Counter(trait for each in traits for trait in each.items())
