"""Simulated against real, beside real against real.

Every figure depends on the size of its samples, and turns of one conversation resemble each other.
So the real corpus is halved by conversation, and the simulated sample is given the second half's shape.
"""

import math
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from simulation.realism import distances
from simulation.realism.distances import Vectors
from studies.errors import InputError

SPLITS = 20
MIN_CONVERSATIONS = 4
MIN_TURNS = 20
MAX_PLOTTED = 300
MEASURES = {
    "nearest_neighbour_cosine": distances.nearest_neighbour_cosine,
    "mmd": distances.squared_mmd,
    "frechet": distances.squared_frechet,
}


def check_enough(turn_counts: list[int], what: str) -> None:
    if len(turn_counts) < MIN_CONVERSATIONS or sum(turn_counts) < MIN_TURNS:
        raise InputError(
            f"{what} has {sum(turn_counts):,} user turns in {len(turn_counts):,} conversations. "
            f"The check needs {MIN_TURNS} turns, in {MIN_CONVERSATIONS} conversations or more."
        )


# On a busy machine, threads that wait on each other make these small factorisations far slower.
@threadpool_limits.wrap(limits=1)
def compare(simulated: list[Vectors], real: list[Vectors]) -> dict[str, Any]:
    """Takes an array for each conversation."""
    draw = np.random.default_rng(0)
    from_each = math.ceil(np.mean([len(turns) for turns in real]))
    figures: dict[str, dict[str, list[float]]] = {name: {"simulated": [], "real": []} for name in MEASURES}
    sizes = []
    for _ in range(SPLITS):
        order = draw.permutation(len(real))
        reference, other = (np.vstack([real[i] for i in half]) for half in np.array_split(order, 2))
        sample = np.vstack(
            [draw.permutation(simulated[i])[:from_each] for i in draw.permutation(len(simulated))]
        )
        sizes.append(size := min(len(sample), len(other)))
        for name, measure in MEASURES.items():
            figures[name]["simulated"].append(measure(sample[:size], reference))
            figures[name]["real"].append(measure(other[:size], reference))
    return {
        "measures": {
            name: {side: _summary(values) for side, values in sides.items()}
            for name, sides in figures.items()
        },
        "splits": SPLITS,
        "sample_size": round(float(np.mean(sizes))),
        "plot": _plot(np.vstack(simulated), np.vstack(real), draw),
    }


def _summary(values: list[float]) -> dict[str, float]:
    return {"value": float(np.mean(values)), "low": min(values), "high": max(values)}


def _plot(simulated: Vectors, real: Vectors, draw: np.random.Generator) -> dict[str, Any]:
    count = min(len(simulated), len(real), MAX_PLOTTED)
    points, variance = distances.principal_plane(
        np.vstack([draw.permutation(simulated)[:count], draw.permutation(real)[:count]])
    )
    places = points.round(4).tolist()
    return {"simulated": places[:count], "real": places[count:], "variance": variance}
