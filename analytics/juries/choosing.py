"""Tries each way of deciding on tuning clusters that it was not given, and takes the best."""

from dataclasses import dataclass

import numpy as np

from analytics.juries.fitting import fit_jury
from analytics.stats.failures import fails
from analytics.stats.judged import kappa_all_rated
from analytics.stats.panel import Panel
from analytics.stats.scores import risk_cells
from analytics.stats.tally import Tally, group_items, scored_items
from judges.juries.rule import Fit, decide
from judges.juries.stored import Method, Trial
from studies.rubrics.codes import Codes
from studies.rubrics.rubric import Rubric

FOLDS = 10


@dataclass(frozen=True)
class Decider:
    method: Method
    # Positions among the members that were offered.
    members: list[int]
    fit: Fit | None = None

    def answers(self, rubric: Rubric, offered: Codes) -> Codes:
        return decide(rubric, offered[:, self.members], self.fit)


def train(method: Method, panel: Panel, members: Codes, failure_bar: float = 1.0) -> Decider:
    everyone = list(range(members.shape[1]))
    if method == Method.BEST:
        return Decider(
            method, [max(everyone, key=lambda at: _worst_if_none(kappa_of(panel, members[:, at])))]
        )
    return Decider(
        method, everyone, fit_jury(panel, members, failure_bar) if method == Method.FITTED else None
    )


def cross_validate(panel: Panel, members: Codes, failure_bar: float = 1.0) -> dict[Method, Codes]:
    """Each method's answers, each from a jury made without that transcript's cluster.

    Clusters are dealt into the folds in the order of their numbers.
    """
    folds = np.unique(panel.clusters, return_inverse=True)[1] % FOLDS
    methods = [method for method in Method if method != Method.VOTE or members.shape[1] > 1]
    answers = {method: np.empty_like(members[:, 0]) for method in methods}
    for fold in np.unique(folds):
        held, rest = folds == fold, panel.take(folds != fold)
        for method in methods:
            decider = train(method, rest, members[~held], failure_bar)
            answers[method][held] = decider.answers(panel.rubric, members[held])
    return answers


def trials_of(panel: Panel, out_of_fold: dict[Method, Codes], failure_bar: float = 1.0) -> list[Trial]:
    return [
        Trial(
            method=method,
            kappa=_rounded(kappa_of(panel, answers)),
            recall=_rounded(recall_of(panel, answers, failure_bar)),
        )
        for method, answers in out_of_fold.items()
    ]


def best_method(trials: list[Trial]) -> Method:
    """A tie goes to the simpler, which comes first."""
    return max(trials, key=lambda trial: _worst_if_none(trial.kappa)).method


def kappa_of(panel: Panel, answers: Codes) -> float | None:
    """Over every scored cell that a clinician answered too, since one rating a transcript is enough to fit."""
    items = scored_items(panel.rubric) or list(range(len(panel.rubric.items)))
    # One cluster, because no interval is wanted.
    tally = Tally.of_codes(group_items(panel.rubric), np.zeros(len(panel), int), panel.answers, answers)
    kappa = float(tally.measure(kappa_all_rated).pooled(items).values[0, 0])
    return kappa if np.isfinite(kappa) else None


def recall_of(panel: Panel, answers: Codes, failure_bar: float = 1.0) -> float | None:
    """Of the failures that clinicians marked on risk items."""
    marked = fails(panel.rubric, panel.answers, failure_bar).sum(axis=1) * risk_cells(panel.rubric)
    found = marked[fails(panel.rubric, answers, failure_bar)].sum()
    return float(found / marked.sum()) if marked.any() else None


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, 4) + 0.0


def _worst_if_none(kappa: float | None) -> float:
    return -np.inf if kappa is None else kappa
