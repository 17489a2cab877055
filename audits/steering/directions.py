"""Directions by difference of means, and random ones to set beside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analytics.stats.estimate import Floats, plain


class Observation(NamedTuple):
    position: int
    is_positive: bool
    # A row for each layer.
    activations: Floats


def balanced_difference(observations: Sequence[Observation]) -> Floats | None:
    """Positive less negative, among choices of the same position, and then averaged over positions.

    A plain difference of means would mostly say which id the model is about to write. None if no position has both.
    """
    differences = []
    for position in sorted({each.position for each in observations}):
        positive, negative = (
            [
                each.activations
                for each in observations
                if (each.position, each.is_positive) == (position, side)
            ]
            for side in (True, False)
        )
        if positive and negative:
            differences.append(np.mean(positive, axis=0) - np.mean(negative, axis=0))
    return np.mean(differences, axis=0) if differences else None


def cosines(one: Floats, other: Floats) -> list[float | None]:
    """For each layer. None where either has no length."""
    with np.errstate(invalid="ignore"):
        values = (one * other).sum(axis=1) / (np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1))
    return [plain(value) for value in values.clip(-1, 1)]


def random_like(direction: Floats, count: int, seed: int) -> Floats:
    """A row for each, with the norm of `direction`."""
    drawn = np.random.default_rng(seed).normal(size=(count, len(direction)))
    return drawn * np.linalg.norm(direction) / np.linalg.norm(drawn, axis=1, keepdims=True)
