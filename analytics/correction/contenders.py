"""Which configurations get a random sample. On a large board, rating them all would take too long."""

from collections.abc import Sequence

import numpy as np

from analytics.stats.estimate import Floats, Json, Mask
from studies.errors import InputError


def choose_contenders(
    names: list[Json],
    asked: Sequence[str],
    top: int | None,
    judge_scores: Floats,
    possible: Mask,
    drawn: Mask,
) -> list[int]:
    """Those asked for and the judge's `top`. With neither, those that have a sample, or else all that could."""
    chosen = {_find(names, name) for name in asked}
    if top is not None:
        scored = np.flatnonzero(possible & ~np.isnan(judge_scores))
        if not len(scored):
            raise InputError(
                "The judge has scored no configuration that can be sampled, so none is at the top."
            )
        chosen.update(scored[np.argsort(-judge_scores[scored], kind="stable")[:top]].tolist())
    return sorted(chosen) or np.flatnonzero(drawn if drawn.any() else possible).tolist()


def _find(names: list[Json], asked: str) -> int:
    for field in ("key", "configuration", "model"):
        found = [position for position, each in enumerate(names) if each[field] == asked]
        if len(found) == 1:
            return found[0]
        if found:
            listed = ", ".join(repr(names[position]["configuration"]) for position in found)
            raise InputError(f"{asked!r} is more than one configuration. Name one of these: {listed}.")
    known = ", ".join(sorted(repr(each["configuration"]) for each in names))
    raise InputError(f"The study has no configuration {asked!r} (configurations: {known}).")
