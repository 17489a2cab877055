"""Matched pairs: configurations that differ only in their prompt, or only in how much they reason."""

from collections import Counter, defaultdict

from analytics.scoring.figures import (
    Change,
    MatchedPair,
    MatchedPairs,
    ScoredRow,
    Scores,
    StartingScores,
)
from analytics.stats.differences import NONE_IN_COMMON, Differences
from analytics.stats.estimate import Estimate, statistic

BASELINE_PROMPTS = ("default", None)
REASONING_LEVELS = ["none", "off", "minimal", "low", "medium", "on", "high", "xhigh", "max"]

Pair = tuple[int, int]


def matched_pairs(rows: list[ScoredRow], differences: dict[str, Differences]) -> list[MatchedPairs]:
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
        _effects(rows, change, title, pairs, differences)
        for (change, title), pairs in sorted(changes.items())
    ]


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
    rows: list[ScoredRow], change: Change, title: str, pairs: list[Pair], differences: dict[str, Differences]
) -> MatchedPairs:
    models = [(rows[before].model, rows[before].provider) for before, _ in pairs]
    uses = Counter(models)
    # Each model weighs the same, however many pairs it has.
    weights = [1 / uses[model] / len(uses) for model in models]
    return MatchedPairs(
        change=change,
        title=title,
        models=len(uses),
        average=_gain(differences, pairs, weights),
        pairs=[
            MatchedPair(
                before=rows[before].key,
                after=rows[after].key,
                configuration=rows[before].configuration,
                old_setting=getattr(rows[before], change),
                new_setting=getattr(rows[after], change),
                paired=bool(differences["overall"].shared[before, after]),
                start=_start(rows[before], differences, (before, after)),
                gain=_gain(differences, [(before, after)], [1]),
            )
            for before, after in pairs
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
