"""Dividing the rated tuning clusters into those that are read, those that choose a candidate, and the trial's."""

from collections import Counter
from collections.abc import Iterable, Mapping

from analytics.guidance.stored import Parts
from studies.hashing import content_hash

SHARES = {"trial": 0.6, "reading": 0.25, "screening": 0.15}
MOST_TRANSCRIPTS = {"trial": 200, "reading": 80, "screening": 40}


def divide_clusters(keys: Mapping[int, str], seed: int, earlier: Parts) -> Parts:
    """A cluster keeps its part for good, so no guidance is ever tried on what an earlier proposal read."""
    parts = {name: list(getattr(earlier, name)) for name in SHARES}
    known = {pk for ids in parts.values() for pk in ids}
    for pk in sorted(keys.keys() - known, key=lambda pk: content_hash([seed, "guidance", keys[pk]])):
        parts[min(SHARES, key=lambda name: len(parts[name]) / SHARES[name])].append(pk)
    return Parts.model_validate(parts)


def choose_transcripts(clusters: Parts, cluster_of: Mapping[int, int]) -> Parts:
    """Up to each part's limit, from as many of its clusters as there are. `cluster_of` is in random order."""
    return Parts.model_validate(
        {name: _spread(getattr(clusters, name), cluster_of)[:most] for name, most in MOST_TRANSCRIPTS.items()}
    )


def _spread(clusters: Iterable[int], cluster_of: Mapping[int, int]) -> list[int]:
    place, seen, ranked = {pk: at for at, pk in enumerate(clusters)}, Counter[int](), []
    for transcript, cluster in cluster_of.items():
        if cluster in place:
            seen[cluster] += 1
            ranked.append((seen[cluster], place[cluster], transcript))
    return [transcript for *_, transcript in sorted(ranked)]
