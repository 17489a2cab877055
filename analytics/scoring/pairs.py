"""Matched pairs: configurations that differ only in their prompt, or only in how much they reason."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from analytics.scoring.answers import SCORES
from analytics.scoring.figures import (
    Change,
    MatchedPair,
    MatchedPairs,
    ScoredRow,
    Scores,
    StartingScores,
)
from analytics.stats.corrected import CorrectedScores
from analytics.stats.differences import NONE_IN_COMMON, Differences
from analytics.stats.estimate import Estimate, statistic

BASELINE_PROMPTS = ("default", None)
REASONING_LEVELS = ["none", "off", "minimal", "low", "medium", "on", "high", "xhigh", "max"]

Pair = tuple[int, int]


def matched_pairs(rows: list[ScoredRow], differences: dict[str, Differences]) -> list[MatchedPairs]:
    """An entry for each change that was tried: every prompt but the default, and more reasoning."""

    def compare(pair: Pair) -> tuple[bool, StartingScores]:
        return bool(differences["overall"].shared[pair]), _start(rows[pair[0]], differences, pair)

    return [_effects(rows, *change, compare, partial(_gain, differences)) for change in _changes(rows)]


def corrected_pairs(rows: list[ScoredRow], corrected: dict[str, CorrectedScores]) -> list[MatchedPairs]:
    """The same, from corrected scores. A gain is the gap between two of those, and so is not called paired."""

    def compare(pair: Pair) -> tuple[bool, StartingScores]:
        return False, StartingScores(overall=rows[pair[0]].overall.value, risk=rows[pair[0]].risk.value)

    def gain(pairs: list[Pair], weights: list[float]) -> Scores:
        turned = [(after, before) for before, after in pairs]
        return Scores(**{score: statistic(corrected[score].average(turned, weights)) for score in SCORES})

    return [_effects(rows, *change, compare, gain) for change in _changes(rows)]


def _changes(rows: list[ScoredRow]) -> list[tuple[Change, str, list[Pair]]]:
    changes: dict[tuple[Change, str], list[Pair]] = defaultdict(list)
    for prompts in _alike(rows, "prompt", "reasoning"):
        baseline = next((prompts[name] for name in BASELINE_PROMPTS if name in prompts), None)
        for name, position in prompts.items():
            if baseline is not None and name and name not in BASELINE_PROMPTS:
                changes["prompt", f"The {name} prompt"].append((baseline, position))
    for levels in _alike(rows, "reasoning", "prompt"):
        if pair := _least_and_most(levels):
            changes["reasoning", "More reasoning"].append(pair)
    return [(change, title, pairs) for (change, title), pairs in sorted(changes.items())]


def _alike(rows: list[ScoredRow], varied: Change, held: Change) -> list[dict[str | None, int]]:
    families: dict[tuple[str | None, ...], dict[str | None, int]] = defaultdict(dict)
    for position, row in enumerate(rows):
        if row.rank.overall:
            families[row.model, row.provider, row.release, getattr(row, held)][getattr(row, varied)] = (
                position
            )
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
    rows: list[ScoredRow],
    change: Change,
    title: str,
    pairs: list[Pair],
    compare: Callable[[Pair], tuple[bool, StartingScores]],
    gain: Callable[[list[Pair], list[float]], Scores],
) -> MatchedPairs:
    models = [(rows[before].model, rows[before].provider) for before, _ in pairs]
    uses = Counter(models)
    # Each model weighs the same, however many pairs it has.
    weights = [1 / uses[model] / len(uses) for model in models]
    return MatchedPairs(
        change=change,
        title=title,
        models=len(uses),
        average=gain(pairs, weights),
        pairs=[
            MatchedPair(
                before=rows[before].key,
                after=rows[after].key,
                configuration=rows[before].configuration,
                old_setting=getattr(rows[before], change),
                new_setting=getattr(rows[after], change),
                paired=paired,
                start=start,
                gain=gain([(before, after)], [1]),
            )
            for (before, after), (paired, start) in zip(pairs, map(compare, pairs), strict=True)
        ],
    )


def _start(row: ScoredRow, differences: dict[str, Differences], pair: Pair) -> StartingScores:
    """On the same vignettes as the gain, so that the two add up."""

    def start(score: str) -> float | None:
        each, before = differences[score], pair[0]
        is_part = 0 < each.shared[pair] < each.shared[before, before]
        return each.score_beside(*pair) if is_part else row[score].value

    return StartingScores(overall=start("overall"), risk=start("risk"))


def _gain(differences: dict[str, Differences], pairs: list[Pair], weights: list[float]) -> Scores:
    def gain(each: Differences) -> Estimate:
        if any(differences["overall"].shared[pair] and not each.shared[pair] for pair in pairs):
            return Estimate.missing(NONE_IN_COMMON)
        return each.average([(after, before) for before, after in pairs], weights)

    return Scores(**{score: statistic(gain(each)) for score, each in differences.items()})
