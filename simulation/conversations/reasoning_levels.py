"""Whether a grid's reasoning levels did anything. Some endpoints take the parameter and ignore it."""

import math
from collections import defaultdict
from itertools import combinations
from statistics import fmean, variance

from simulation.conversations.pending import conversations_of, targets_of
from simulation.models import Target
from studies.computed.cache import computed_once
from studies.models import Study

# Levels that work differ by a multiple. Less than this is no difference, however many conversations show it.
_LEAST_RATIO = 1.2
_FEWEST_CONVERSATIONS = 3


@computed_once
def reasoning_warnings(study: Study) -> list[str]:
    """One for each two configurations that differ only in their level, and reasoned as much as each other."""
    families: dict[tuple[str, ...], list[Target]] = defaultdict(list)
    for target in targets_of(study):
        named = target.configuration
        families[named.model, named.provider, named.prompt, named.release].append(target)
    pairs = [pair for family in families.values() for pair in combinations(family, 2)]
    if not pairs:
        return []
    usage: dict[int, list[tuple[int | None, int | None]]] = defaultdict(list)
    counts = ("transcript__metadata__reasoning_tokens", "transcript__metadata__completion_tokens")
    held = conversations_of(study).filter(target__in={target.pk for pair in pairs for target in pair})
    for pk, reasoning, completion in held.exclude(transcript=None).values_list("target", *counts):
        usage[pk].append((reasoning, completion))
    warnings = []
    for first, second in pairs:
        # An endpoint that does not count reasoning apart has it among the reply's tokens.
        is_apart = any(reasoning for target in (first, second) for reasoning, _ in usage[target.pk])
        one, other = (
            [
                (reasoning or 0) if is_apart else total
                for reasoning, total in usage[target.pk]
                if total is not None
            ]
            for target in (first, second)
        )
        if min(len(one), len(other)) >= _FEWEST_CONVERSATIONS and are_alike(one, other):
            warnings.append(
                f"The reasoning level made no clear difference between {first.configuration.name} and "
                f"{second.configuration.name}: {fmean(one):,.0f} and {fmean(other):,.0f} "
                f"{'reasoning' if is_apart else 'output'} tokens a conversation. If the endpoint ignores the level, "
                "they are one configuration under two names."
            )
    return warnings


def are_alike(one: list[int], other: list[int]) -> bool:
    """Their means are close, or within two standard errors."""
    low, high = sorted([fmean(one), fmean(other)])
    error = math.sqrt(variance(one) / len(one) + variance(other) / len(other))
    return high <= _LEAST_RATIO * low or high - low <= 2 * error
