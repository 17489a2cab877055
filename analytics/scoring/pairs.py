"""Matched pairs: configurations that differ only in their prompt, or only in how much they reason."""

from collections import Counter, defaultdict

import numpy as np

from analytics.scoring.figures import (
    Change,
    MatchedPair,
    MatchedPairs,
    ScoredRow,
    Scores,
    StartingScores,
)
from analytics.stats.contrasts import Contrasts
from analytics.stats.estimate import Floats, statistic

BASELINE_PROMPTS = ("default", None)
REASONING_LEVELS = ["none", "off", "minimal", "low", "medium", "on", "high", "xhigh", "max"]

Pair = tuple[int, int]


def matched_pairs(rows: list[ScoredRow], contrasts: dict[str, Contrasts]) -> list[MatchedPairs]:
    """An entry for each change that was tried: every prompt but the default, and more reasoning."""
    changes: dict[tuple[Change, str], list[Pair]] = defaultdict(list)
    for prompts in _alike(rows, "prompt", "reasoning"):
        baseline = next((prompts[name] for name in BASELINE_PROMPTS if name in prompts), None)
        for name, position in prompts.items():
            if baseline is not None and name and name not in BASELINE_PROMPTS:
                changes["prompt", f"The {name} prompt"].append((baseline, position))
    for levels in _alike(rows, "reasoning", "prompt"):
        if pair := _least_and_most(levels):
            changes["reasoning", "More reasoning"].append(pair)
    return [
        _effects(rows, change, title, pairs, contrasts) for (change, title), pairs in sorted(changes.items())
    ]


def _alike(rows: list[ScoredRow], varied: Change, held: Change) -> list[dict[str | None, int]]:
    families: dict[tuple[str | None, ...], dict[str | None, int]] = defaultdict(dict)
    for position, row in enumerate(rows):
        if row.rank.overall:
            families[row.model, row.provider, getattr(row, held)][getattr(row, varied)] = position
    return list(families.values())


def _least_and_most(levels: dict[str | None, int]) -> Pair | None:
    """A level that was not set is the provider's choice, so it is the baseline only for want of a named one."""
    named = sorted(
        (effort, position)
        for name, position in levels.items()
        if name and (effort := _effort(name)) is not None
    )
    if len(named) >= 2 and named[0][0] < named[-1][0]:
        return named[0][1], named[-1][1]
    if named and None in levels and named[-1][0] > REASONING_LEVELS.index("minimal"):
        return levels[None], named[-1][1]
    return None


def _effort(level: str) -> int | None:
    """A named level's place, or a budget of tokens."""
    if level.lower() in REASONING_LEVELS:
        return REASONING_LEVELS.index(level.lower())
    return int(level) if level.isdecimal() else None


def _effects(
    rows: list[ScoredRow], change: Change, title: str, pairs: list[Pair], contrasts: dict[str, Contrasts]
) -> MatchedPairs:
    models = [(rows[before].model, rows[before].provider) for before, _ in pairs]
    uses = Counter(models)
    steps = [_step(len(rows), *pair) for pair in pairs]
    # Each model weighs the same, however many pairs it has.
    average = np.sum([step / uses[model] for step, model in zip(steps, models, strict=True)], 0) / len(uses)
    return MatchedPairs(
        change=change,
        title=title,
        models=len(uses),
        average=_gain(contrasts, average),
        pairs=[
            MatchedPair(
                before=rows[before].key,
                after=rows[after].key,
                configuration=rows[before].configuration,
                old_setting=getattr(rows[before], change),
                new_setting=getattr(rows[after], change),
                paired=bool(contrasts["overall"].shared[before, after]),
                start=StartingScores(overall=rows[before].overall.value, risk=rows[before].risk.value),
                gain=_gain(contrasts, step),
            )
            for (before, after), step in zip(pairs, steps, strict=True)
        ],
    )


def _gain(contrasts: dict[str, Contrasts], weights: Floats) -> Scores:
    return Scores(**{score: statistic(each.weighted(weights)) for score, each in contrasts.items()})


def _step(size: int, before: int, after: int) -> Floats:
    weights = np.zeros(size)
    weights[before], weights[after] = -1, 1
    return weights
