"""Counts of who answered what."""

import numpy as np

from analytics.stats.estimate import Floats, Json
from analytics.stats.jackknife import sums
from analytics.stats.units import Units

# For one item: its answers per option, its pairs of clinicians, and its consensus against the judge.
Tables = tuple[Floats, Floats, Floats]


def tables(units: Units) -> list[Tables]:
    items, size, eligible = units.shape[1], units.metric.size, units.eligible
    answers = sums(units.item, units.counts, items)
    judge = np.where(eligible.judge >= 0, eligible.judge, size)
    slots = np.ravel_multi_index((eligible.item, eligible.consensus, judge), (items, size, size + 1))
    against = np.bincount(slots, minlength=items * size * (size + 1)).reshape(items, size, size + 1)
    return list(zip(answers, units.shared.coincidences, against.astype(float), strict=True))


def describe(parts: list[Tables], options: list[str], has_judge: bool) -> Json:
    """The tables of items that share a scale, added up.

    In `judge`, rows are the consensus and columns the judge's answer, with a last column for none.
    """
    answers, clinicians, judge = (np.sum(tables, axis=0) for tables in zip(*parts, strict=True))
    return {
        "options": options,
        "answers": answers.astype(int).tolist(),
        "prevalence": (answers / answers.sum()).tolist() if answers.any() else None,
        "clinicians": (clinicians.round(6) + 0.0).tolist(),
        "judge": judge.astype(int).tolist() if has_judge else None,
    }
