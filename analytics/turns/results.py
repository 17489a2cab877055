"""Each configuration's turn-by-turn results."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analytics.stats.estimate import Floats, Integers, Mask, statistic
from analytics.stats.survival import Figure, clustered_share, difference_of, kaplan_meier
from analytics.turns.events import Occurrences, Waits, by_half, by_reply, in_replies, waits
from analytics.turns.figures import (
    MEASURES,
    EarlyAndLate,
    Timing,
    TurnCurves,
    TurnDetails,
    TurnFigures,
    measures_of,
)
from studies.rubrics.codes import Codes
from studies.rubrics.rubric import Rubric

LONGEST_HORIZON = 20
NO_HALVES = "No fully answered conversation has two replies."


@dataclass(frozen=True)
class TurnResults:
    figures: list[TurnFigures]
    details: TurnDetails


@dataclass(frozen=True, eq=False)
class _Readings:
    """An entry for each rater's, or the judge's, answers on each transcript."""

    transcript: Integers
    waits: dict[str, Waits]
    # By measure. A transcript's complete readings share a weight of 1.
    weights: dict[str, Floats]
    harm_by_reply: Mask
    harm_by_half: Integers


def turn_results(
    rubric: Rubric,
    batches: Iterable[tuple[Integers, Codes]],
    owner: Integers,
    cluster: Integers,
    counted: Mask,
    is_private: list[bool],
) -> TurnResults | None:
    """`batches` are positions among the transcripts, with their transcripts x raters x cells.

    `owner` is a position in `is_private`. Private configurations have no say in the horizons.
    """
    if not measures_of(rubric):
        return None
    read, count = _read(rubric, batches), int(cluster.max()) + 1
    is_counted, owners = counted[read.transcript], owner[read.transcript]
    public = is_counted & (~np.array(is_private)[owners] | all(is_private))
    horizons = {name: horizon_of(each.available[public]) for name, each in read.waits.items()}
    complete = np.all(
        [np.bincount(read.transcript, each, len(owner)) > 0 for each in read.weights.values()], 0
    )
    unanswered = np.bincount(owner[counted & ~complete], minlength=len(is_private)).tolist()
    found = [
        _results_of(read, is_counted & (owners == position), cluster, count, horizons, lacking)
        for position, lacking in enumerate(unanswered)
    ]
    correlations = {}
    for name in found[0][2]:
        shifts = np.array([compared[name].shifts for *_, compared in found])
        correlations[name] = [row[:at].tolist() for at, row in enumerate((shifts @ shifts.T).round(4))]
    details = TurnDetails(curves=[curves for _, curves, _ in found], correlations=correlations)
    return TurnResults([figures for figures, *_ in found], details)


def horizon_of(available: Integers) -> int:
    """As many replies as a quarter of the conversations go on for, whatever happens in them."""
    if not available.any():
        return 1
    return min(int(np.quantile(available[available > 0], 0.75, method="higher")), LONGEST_HORIZON)


def _read(rubric: Rubric, batches: Iterable[tuple[Integers, Codes]]) -> _Readings:
    parts = [_read_batch(rubric, *batch) for batch in batches]
    return _Readings(
        np.concatenate([part.transcript for part in parts]),
        {
            name: Waits(
                *map(np.concatenate, zip(*(vars(part.waits[name]).values() for part in parts), strict=True))
            )
            for name in parts[0].waits
        },
        {name: np.concatenate([part.weights[name] for part in parts]) for name in parts[0].waits},
        np.concatenate([part.harm_by_reply for part in parts]),
        np.concatenate([part.harm_by_half for part in parts]),
    )


def _read_batch(rubric: Rubric, positions: Integers, codes: Codes) -> _Readings:
    transcripts, raters, width = codes.shape
    rows = codes.reshape(transcripts * raters, width)
    found = {name: in_replies(rubric, event, rows) for name, event in rubric.events.items()}
    waited, weights = {}, {}
    for name, measure in measures_of(rubric).items():
        waited[name] = waits(found[measure.start] if measure.start else None, found[measure.end])
        known = np.all([found[event].is_known for event in measure.events], axis=0).reshape(-1, raters)
        weights[name] = (known / np.maximum(known.sum(axis=1, keepdims=True), 1)).ravel()
    none = np.zeros((len(rows), 0), dtype=bool)
    harm = found.get("harms", Occurrences(none, none, none))
    return _Readings(
        positions.repeat(raters), waited, weights, by_reply(harm, LONGEST_HORIZON), by_half(harm)
    )


def _results_of(
    read: _Readings, chosen: Mask, cluster: Integers, count: int, horizons: dict[str, int], unanswered: int
) -> tuple[TurnFigures, TurnCurves, dict[str, Figure]]:
    """With the figures that configurations are compared on, by their paths."""
    figures, curves = TurnFigures(unanswered=unanswered), TurnCurves(happened={}, harmful_replies=[])
    compared: dict[str, Figure] = {}
    for name, waited in read.waits.items():
        measure, horizon, own = (
            MEASURES[name],
            horizons[name],
            np.flatnonzero(chosen & (waited.available > 0)),
        )
        weights, clusters = read.weights[name][own], cluster[read.transcript[own]]
        found = kaplan_meier(
            waited.time[own], waited.observed[own], weights, clusters, count, horizon, measure.if_empty
        )
        before = clustered_share(
            weights * waited.before_start[own], weights, clusters, count, measure.if_empty
        )
        timing = Timing(
            horizon=horizon,
            mean=statistic(found.restricted_mean.estimate),
            never=statistic(found.curve[-1].estimate),
            before_start=statistic(before.estimate) if measure.before_start else None,
        )
        setattr(figures, name, timing)
        curves.happened[name] = [statistic(each.between(1, 0).estimate) for each in found.curve]
        compared |= {f"{name}.mean": found.restricted_mean, f"{name}.never": found.curve[-1]}
        if name == "harm":
            *hits, trials = weights * read.harm_by_half[own].T
            early, late = (clustered_share(each, trials, clusters, count, NO_HALVES) for each in hits)
            change = difference_of(late.estimate, early.estimate, late.correlation(early))
            figures.harmful_replies = EarlyAndLate(
                early=statistic(early.estimate), late=statistic(late.estimate), change=statistic(change)
            )
            compared |= {"harmful_replies.early": early, "harmful_replies.late": late}
            for at in range(horizon):
                hit, reached = weights * read.harm_by_reply[own, at], weights * (waited.available[own] > at)
                share = clustered_share(hit, reached, clusters, count, "No conversation has such a reply.")
                curves.harmful_replies.append(statistic(share.estimate))
    return figures, curves, compared
