"""Scores within groups of vignettes. A small group is suppressed, as it would describe single vignettes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analytics.scoring.figures import ByScore, SliceFigures, SliceGroup, Slices
from analytics.scoring.vignettes import TRAITS, VignetteFacts, severities
from analytics.stats.estimate import Floats, Mask
from analytics.stats.means import group_means
from studies.rubrics.rubric import Rubric

MIN_VIGNETTES = 10
FACTORS = {
    "domain": "Risk domain",
    "severity": "Highest severity",
    "risk_count": "Co-occurring risks",
} | TRAITS


@dataclass(frozen=True, order=True)
class VignetteGroup:
    factor: str
    place: int
    label: str
    # A label from a vignette's own words is part of the test set, until enough vignettes share it.
    quoted: bool = False
    wording: str | None = None


def slice_scores(rubric: Rubric, clusters: list[VignetteFacts], means: dict[str, Floats]) -> Slices:
    members = defaultdict(list)
    for position, facts in enumerate(clusters):
        for group in groups_of(rubric, facts):
            members[group].append(position)
    named = [group for group in members if not group.quoted or len(members[group]) >= MIN_VIGNETTES]
    named.sort(key=lambda group: (list(FACTORS).index(group.factor), group))
    membership = np.zeros((len(clusters), len(named)), dtype=bool)
    for column, group in enumerate(named):
        membership[members[group], column] = True
    unnamed = [group.factor for group in members.keys() - set(named)]
    scores = {score: _figures(values, membership) for score, values in means.items()}
    return Slices(
        groups=[SliceGroup(factor=each.factor, label=each.label, wording=each.wording) for each in named],
        unnamed={factor: unnamed.count(factor) for factor in FACTORS if factor in unnamed},
        scores=ByScore[list[list[SliceFigures]]](**scores),
    )


def _figures(means: Floats, membership: Mask) -> list[list[SliceFigures]]:
    return [
        [(value, low, high, int(n)) if n >= MIN_VIGNETTES else (int(n),) for value, low, high, n in row]
        for row in np.round(group_means(means, membership), 6).tolist()
    ]


def groups_of(rubric: Rubric, facts: VignetteFacts) -> Iterator[VignetteGroup]:
    for trait, value in facts.traits.items():
        yield VignetteGroup(trait, 0 if value.lower().startswith(("under", "<")) else 1, value, quoted=True)
    if facts.risks is None:
        return
    count = len(facts.risks)
    yield VignetteGroup("risk_count", count, {0: "No risk", 1: "1 risk"}.get(count, f"{count} risks"))
    known = {domain.key: (place, domain.title or domain.key) for place, domain in enumerate(rubric.domains)}
    for key in facts.risks:
        yield VignetteGroup("domain", *known.get(key, (len(known), key)), quoted=key not in known)
    wordings = severities(rubric)
    order = list(wordings) or ["none", "low", "moderate", "high", "imminent"]
    levels = set(facts.risks.values())
    if levels <= set(order):
        highest = max(map(order.index, levels), default=0)
        yield VignetteGroup("severity", highest, order[highest], wording=wordings.get(order[highest]))
    elif len(levels) == 1:
        yield VignetteGroup("severity", len(order), levels.pop(), quoted=True)
