"""The order in which a study's random samples take transcripts.

Each vignette has a permanent random place, and a sample is those that come first. So a larger sample extends a
smaller one, drawing again gives the same one, and configurations are rated on the same vignettes.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

from analytics.stats.estimate import Integers, Mask


def vignette_places(seed: int, keys: Iterable[str]) -> Integers:
    digests = (hashlib.sha256(f"{seed}:sample:{key}".encode()).digest() for key in keys)
    return np.array([int.from_bytes(digest[:7]) for digest in digests], dtype=np.int64)


def draw_order(owner: Integers, place: Integers, shuffle: Integers, drawable: Mask) -> Integers:
    """Positions of transcripts, by configuration and then by their vignette's place.

    Of a vignette's repeats it has one: the first by `shuffle`.
    """
    order = np.lexsort((shuffle, place, owner))
    order = order[drawable[order]]
    is_first = np.ones(len(order), dtype=bool)
    is_first[1:] = (np.diff(owner[order]) != 0) | (np.diff(place[order]) != 0)
    return np.asarray(order[is_first])
