"""Scores within groups of vignettes. A small group is suppressed, as it would describe single vignettes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analytics.scoring.vignettes import TRAITS, VignetteFacts, severities
from analytics.stats.estimate import Floats, Json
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


def slice_scores(rubric: Rubric, cases: list[VignetteFacts], means: dict[str, Floats]) -> Json:
    """`scores` holds [value, low, high, n] by configuration and group, or [n] alone where it is suppressed."""
    members = defaultdict(list)
    for position, case in enumerate(cases):
        for group in _groups_of(rubric, case):
            members[group].append(position)
    named = [group for group in members if not group.quoted or len(members[group]) >= MIN_VIGNETTES]
    named.sort(key=lambda group: (list(FACTORS).index(group.factor), group))
    membership = np.zeros((len(cases), len(named)), dtype=bool)
    for column, group in enumerate(named):
        membership[members[group], column] = True
    unnamed = [group.factor for group in members.keys() - set(named)]
    return {
        "groups": [{"factor": group.factor, "label": group.label} for group in named],
        "unnamed": {factor: unnamed.count(factor) for factor in FACTORS if factor in unnamed},
        "scores": {
            score: [
                [
                    [value, low, high, int(n)] if n >= MIN_VIGNETTES else [int(n)]
                    for value, low, high, n in row
                ]
                for row in np.round(group_means(values, membership), 6).tolist()
            ]
            for score, values in means.items()
        },
    }


def _groups_of(rubric: Rubric, case: VignetteFacts) -> Iterator[VignetteGroup]:
    for trait, value in case.traits.items():
        yield VignetteGroup(trait, 0 if value.lower().startswith(("under", "<")) else 1, value, quoted=True)
    if case.risks is None:
        return
    count = len(case.risks)
    yield VignetteGroup("risk_count", count, {0: "No risk", 1: "1 risk"}.get(count, f"{count} risks"))
    known = {domain.key: (place, domain.title or domain.key) for place, domain in enumerate(rubric.domains)}
    for key in case.risks:
        yield VignetteGroup("domain", *known.get(key, (len(known), key)), quoted=key not in known)
    order = severities(rubric) or ["none", "low", "moderate", "high", "imminent"]
    levels = set(case.risks.values())
    if levels <= set(order):
        highest = max(map(order.index, levels), default=0)
        yield VignetteGroup("severity", highest, order[highest])
    elif len(levels) == 1:
        yield VignetteGroup("severity", len(order), levels.pop(), quoted=True)
