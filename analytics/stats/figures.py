"""Named sets of figures from a tally, either for each item or pooled over some."""

from collections.abc import Mapping, Sequence

from analytics.stats import coefficients, judged
from analytics.stats.alpha import alpha
from analytics.stats.estimate import Estimate, Json
from analytics.stats.jackknife import Replicates
from analytics.stats.tally import Formula, Tally

# A pair of formulas means the first less the second.
Figure = Formula | tuple[Formula, Formula]

KAPPA_GAP = (judged.judge_kappa, judged.kappa_where_judged)
CLINICIAN_FIGURES: dict[str, Formula] = {"exact": coefficients.exact, "kappa": coefficients.kappa}
ITEM_FIGURES: dict[str, Formula] = CLINICIAN_FIGURES | {
    "alpha": alpha,
    "fleiss_kappa": coefficients.fleiss_kappa,
    "ac1": coefficients.gwet_ac1,
    "ac2": coefficients.gwet_ac2,
}
ALL_RATED_FIGURES: dict[str, Figure] = {
    "kappa_all_rated": judged.kappa_all_rated,
    "exact_all_rated": judged.exact_all_rated,
    "constant_all_rated": judged.constant_all_rated,
}
JUDGE_FIGURES: dict[str, Figure] = {
    "exact_with_consensus": judged.exact_with_consensus,
    "constant_baseline": judged.constant_baseline,
    "exact": judged.exact_with_clinicians,
    "kappa": judged.judge_kappa,
    "kappa_gap": KAPPA_GAP,
    "answered": judged.answered,
    **ALL_RATED_FIGURES,
}

NO_SCORED_ITEMS = "The rubric has no scored items to pool."


def replicates(tally: Tally, figure: Figure, items: Sequence[int] | None = None) -> Replicates:
    """Pooled over `items`, or else a column for every item."""
    if isinstance(figure, tuple):
        return replicates(tally, figure[0], items) - replicates(tally, figure[1], items)
    ratio = tally.measure(figure)
    return ratio.each() if items is None else ratio.pooled(items)


def pooled(tally: Tally, figures: Mapping[str, Figure], items: Sequence[int]) -> Json:
    if not items:
        return {name: Estimate.missing(NO_SCORED_ITEMS).as_json() for name in figures}
    return {name: replicates(tally, figure, items).estimate().as_json() for name, figure in figures.items()}


def by_item(tally: Tally, figures: Mapping[str, Figure]) -> list[Json]:
    columns = [replicates(tally, figure).estimates() for figure in figures.values()]
    return [dict(zip(figures, map(Estimate.as_json, row), strict=True)) for row in zip(*columns, strict=True)]
