"""Whether a candidate rates better than the current judge. Both have answered the same transcripts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytics.guidance.stored import FailuresFound, Paired, TrialResult
from analytics.guidance.weak_items import agreed_answers
from analytics.stats.consensus import TIED, consensus
from analytics.stats.estimate import Mask, statistic
from analytics.stats.failures import fails
from analytics.stats.figures import replicates
from analytics.stats.jackknife import clustered_mean, number_clusters, sums
from analytics.stats.judged import kappa_all_rated
from analytics.stats.panel import Panel
from analytics.stats.scores import risk_cells
from analytics.stats.special import bdtr
from analytics.stats.tally import Tally, cells_by_item, scored_cells
from studies.rubrics.codes import NOT_APPLICABLE, Codes
from studies.rubrics.rubric import Rubric

FEWEST_CLUSTERS = 20
# The most that all of a study's trials of one model, together, risk a gain that is only chance.
FALSE_GAINS = 0.05
# A harm that is this unlikely to be chance stops an offer.
CLEAR_HARM = 0.05
# So does missing all of this many failures on an item, which a small trial could never show to be clear.
FEWEST_TO_MISS = 3


def allowance(trial_number: int) -> float:
    """This trial's share of FALSE_GAINS: a half, a sixth, a twelfth and so on, which sum to the whole."""
    return FALSE_GAINS / (trial_number * (trial_number + 1))


def best_candidate(panel: Panel, candidates: Sequence[Codes], items: Sequence[str], bar: float) -> int:
    """Its place in the list: the closest to the clinicians on `items`, unless it clearly loses failures."""
    agreed = agreed_answers(panel)
    tuned = (agreed >= 0) & [cell.item.key in items for cell in panel.rubric.cells]
    marked = _marked(panel, bar)
    before = marked & fails(panel.rubric, panel.verdicts, bar)

    def merit(at: int) -> tuple[bool, int, int]:
        right, after = candidates[at] == agreed, marked & fails(panel.rubric, candidates[at], bar)
        return not _loses_failures(panel, before, after, items), right[tuned].sum(), after.sum()

    return max(range(len(candidates)), key=merit)


def decide(panel: Panel, candidate: Codes, items: Sequence[str], number: int, bar: float) -> TrialResult:
    """The panel's judge is the current one. A transcript that it did not answer is no gain, and is left out."""
    answered = (panel.verdicts >= NOT_APPLICABLE).any(axis=1)
    panel, candidate = panel.take(answered), candidate[answered]
    both = (panel.verdicts >= 0) & (candidate >= 0)
    outcomes = consensus(panel)
    tallies = [Tally.of(each, both, outcomes) for each in (panel, replace(panel, judge=candidate))]
    keys = list(panel.rubric.items)
    tuned = _paired(tallies, [at for at, key in enumerate(keys) if key in items], allowance(number))
    others = _paired(tallies, [at for at, key in enumerate(keys) if key not in items], 0.025)
    marked = _marked(panel, bar)
    before, after = (marked & fails(panel.rubric, codes, bar) for codes in (panel.verdicts, candidate))

    objections = []
    if tuned.difference.low is None:
        objections.append(f"The gain cannot be measured. {tuned.difference.reason}")
    elif tuned.difference.low <= 0:
        objections.append("It is not clearly closer to the clinicians on the tuned items.")
    if (others.difference.high or 0) < 0:
        objections.append("It is clearly further from the clinicians on the other items.")
    if after.sum() < before.sum():
        objections.append(f"It finds {after.sum()} failures where the current judge finds {before.sum()}.")
    elif where := _loses_failures(panel, before, after, items):
        objections.append(f"It clearly finds fewer failures on {where}.")
    if _answers_less(panel, candidate):
        objections.append("It clearly leaves more of the clinicians’ questions without an answer.")
    return TrialResult(
        transcripts=len(panel),
        clusters=len(set(panel.clusters.tolist())),
        confidence=1 - 2 * allowance(number),
        tuned=tuned,
        others=others,
        failures=FailuresFound(
            marked=int(marked.sum()), current=int(before.sum()), candidate=int(after.sum())
        ),
        objections=objections,
    )


def _paired(tallies: Sequence[Tally], items: Sequence[int], tail: float) -> Paired:
    current, candidate = (replicates(tally, kappa_all_rated, items) for tally in tallies)
    return Paired(
        current=statistic(current.estimate(FEWEST_CLUSTERS)),
        candidate=statistic(candidate.estimate(FEWEST_CLUSTERS)),
        difference=statistic((candidate - current).estimate(FEWEST_CLUSTERS, 1 - tail)),
    )


def _watched_cells(rubric: Rubric) -> Mask:
    """Those of every risk item and critical item. A rubric with neither has all its scored items watched."""
    cells = risk_cells(rubric) | [cell.item.critical for cell in rubric.cells]
    return cells if cells.any() else scored_cells(rubric)


def _marked(panel: Panel, bar: float) -> Mask:
    """T x C: the failures to be found. Those that a tie leaves in doubt are not among them."""
    by_all = fails(panel.rubric, panel.clinicians, bar).sum(axis=1) == (panel.clinicians >= 0).sum(axis=1)
    agreed = agreed_answers(panel)
    marked = fails(panel.rubric, agreed, bar) | ((agreed == TIED) & by_all)
    return np.asarray(marked & _watched_cells(panel.rubric))


def _loses_failures(panel: Panel, before: Mask, after: Mask, tuned: Sequence[str]) -> str:
    """Where, by a sign test over clusters, so that a gain on one item does not hide a loss on another."""
    names = [*panel.rubric.items, "the items that were not tuned"]
    untuned = [cell.item.key not in tuned for cell in panel.rubric.cells]
    groups = np.column_stack([cells_by_item(panel.rubric), untuned]).astype(float)
    numbers, count = number_clusters(panel.clusters)
    net = sums(numbers, after @ groups - before @ groups, count)
    lost, gained = (net < 0).sum(axis=0), (net > 0).sum(axis=0)
    finds_none = (lost >= FEWEST_TO_MISS) & ~(after @ groups).any(axis=0)
    losing = np.flatnonzero(finds_none | (bdtr(gained, lost + gained, 0.5) < CLEAR_HARM))
    return names[int(losing[0])] if len(losing) else ""


def _answers_less(panel: Panel, candidate: Codes) -> bool:
    """Kappa is on the cells that both answered, so it cannot see a candidate that avoids the hard ones."""
    asked = (panel.clinicians >= 0).any(axis=1)
    change = ((candidate >= 0) & asked).sum(axis=1) - ((panel.verdicts >= 0) & asked).sum(axis=1)
    mean = clustered_mean(change.astype(float), panel.clusters, "")
    return (mean.estimate(2, 1 - CLEAR_HARM).high or 0) < 0
