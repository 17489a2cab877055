"""From a selection to its transcripts."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from django.db.models import QuerySet

from analytics.explorer.exploration import Exploration, explore
from analytics.explorer.findings import missed_risk, score_titles, scored_items
from analytics.explorer.rulings import rulings_of
from analytics.explorer.selection import RATING_STATES, SORTS, STATES, Selection
from analytics.explorer.text_search import transcripts_saying
from analytics.scoring.vignettes import severities
from analytics.stats.estimate import DECIMALS, Floats, Integers, Mask
from annotate.effective_ratings import effective_ratings, review_ratings
from annotate.models import Assignment
from studies.accounts.models import User
from studies.bulk import id_list
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.models import Split, Study
from studies.transcripts.models import Transcript

SIMULATED = "simulated"


def selected_transcripts(
    study: Study, selection: Selection, reader: User | None = None
) -> QuerySet[Transcript]:
    """Those that the explorer lists for this reader, in no particular order."""
    if (exploration := explore(study, selection.scorer, reader)) is None:
        return study.transcripts.none()
    return transcripts_with_ids(
        study, exploration.catalogue.sample.ids[matching(exploration, selection)].tolist()
    )


def transcripts_with_ids(study: Study, ids: list[int]) -> QuerySet[Transcript]:
    return study.transcripts.filter(pk__in=id_list(ids))


def matching(exploration: Exploration, selection: Selection) -> Mask:
    chosen = ~exploration.to_rate
    for condition in (*_by_findings(exploration, selection), *_by_origin(exploration, selection)):
        chosen &= condition
    return chosen


def in_order(exploration: Exploration, selection: Selection) -> Integers:
    """The positions of those that match. Ties, and those with nothing to sort by, go oldest first."""
    rows = np.flatnonzero(matching(exploration, selection))
    keys = [key[rows] for key in _sort_keys(exploration, selection)]
    return rows[np.lexsort(keys[::-1])]


def chosen_score(exploration: Exploration, selection: Selection) -> Floats:
    column = _place("score", selection.score, score_titles(exploration.rubric))
    return np.round(exploration.findings.scores[:, column], DECIMALS)


def rating_states(exploration: Exploration) -> Integers:
    """Positions among RATING_STATES. A sealed one is never shown as adjudicated, which would tell of a dispute."""
    assigned, rated, to_review, reviewed, adjudicated = map(
        exploration.catalogue.among, _progress(exploration.study)
    )
    # Nor does it show a review's work, which would tell what the judge found.
    assigned |= to_review & ~exploration.sealed
    rated |= reviewed & ~exploration.sealed
    return np.select([adjudicated & ~exploration.sealed, rated, assigned], [3, 2, 1], 0)


@computed_once
def _progress(study: Study) -> list[set[int]]:
    """The transcripts that are assigned, rated, assigned by a review, rated for one, and adjudicated."""
    waiting = study.assignments.filter(state=Assignment.State.OPEN).values_list("transcript", flat=True)
    return [
        set(waiting.exclude(round__is_review=True)),
        {rating.transcript_id for rating in effective_ratings(study, blind=False, with_unlisted=True)},
        set(waiting.filter(round__is_review=True)),
        {rating.transcript_id for rating in review_ratings(study)},
        set(rulings_of(study)),
    ]


def _place(name: str, value: str, choices: Iterable[str]) -> int:
    if value not in (listed := list(choices)):
        raise InputError(f"The filter “{name}” cannot be {value[:60]!r} in this study, with this scorer.")
    return listed.index(value)


def _by_findings(exploration: Exploration, selection: Selection) -> Iterator[Mask]:
    found, rubric, score = exploration.findings, exploration.rubric, chosen_score(exploration, selection)
    if selection.at_least is not None:
        yield score >= selection.at_least
    if selection.at_most is not None:
        yield score <= selection.at_most
    if selection.critical:
        yield found.critical_failure == (selection.critical == "yes")
    if selection.item:
        column = _place("item", selection.item, (item.key for item in scored_items(rubric)))
        yield (found.item_critical if selection.critical == "yes" else found.item_failed)[:, column]
    if selection.severity:
        yield found.severity == _place("severity", selection.severity, severities(rubric))
    if selection.state == "missed":
        yield missed_risk(rubric, exploration.catalogue, found)
    elif selection.state:
        _place("state", selection.state, STATES)
        yield {
            "scored": ~np.isnan(score),
            "unscored": np.isnan(score) & ~exploration.sealed,
            "failed": found.judge_failed,
            "flagged": found.flagged,
            "sealed": exploration.sealed,
        }[selection.state]


def _by_origin(exploration: Exploration, selection: Selection) -> Iterator[Mask]:
    study, catalogue, sample = exploration.study, exploration.catalogue, exploration.catalogue.sample
    if selection.configuration:
        yield sample.owner == _place("configuration", selection.configuration, catalogue.configurations)
    for name, value in selection.variables.items():
        _place("variable", name, catalogue.variables)
        _place(name, value, groups := catalogue.variables[name].groups)
        yield np.isin(sample.cluster, groups[value].clusters)
    if selection.vignette:
        named = study.vignettes.filter(key=selection.vignette).values_list("pk", flat=True)
        yield np.isin(sample.vignette_ids, list(named))
    if selection.split:
        yield in_holdout(exploration) == (selection.split == Split.HOLDOUT)
    if selection.rating:
        yield rating_states(exploration) == _place("rating", selection.rating, RATING_STATES)
    if selection.added == SIMULATED:
        yield catalogue.simulated
    elif selection.added:
        _place("added", selection.added, catalogue.imports)
        yield catalogue.of_import(selection.added)
    if selection.counted:
        yield exploration.in_cohort
    if selection.listing:
        yield exploration.unlisted == (selection.listing == "unlisted")
    if selection.text:
        yield catalogue.among(transcripts_saying(study, selection.text))


def in_holdout(exploration: Exploration) -> Mask:
    sample = exploration.catalogue.sample
    holdout = exploration.study.clusters.filter(split=Split.HOLDOUT).values_list("pk", flat=True)
    return np.isin(sample.cluster_ids, list(holdout))[sample.cluster]


def _sort_keys(exploration: Exploration, selection: Selection) -> list[Any]:
    """The first decides. NaN goes last."""
    found, catalogue, score = (
        exploration.findings,
        exploration.catalogue,
        chosen_score(exploration, selection),
    )
    _place("sort", selection.sort, SORTS)
    worst = [found.critical_failure != 1, score]
    match selection.sort:
        case "lowest":
            return [score]
        case "highest":
            return [-score]
        case "failures":
            return [-found.item_failed.sum(axis=1), score]
        case "severity":
            return [-found.severity, *worst]
        case "scripted":
            return [-catalogue.scripted_severity, *worst]
        case "configuration":
            names = [name.casefold() for name in catalogue.configurations.values()]
            return [np.argsort(np.argsort(names))[catalogue.sample.owner], *worst]
        case "vignette":
            return [catalogue.sample.cluster, *worst]
        case "split":
            return [in_holdout(exploration), *worst]
        case "rating":
            return [-rating_states(exploration), *worst]
        case "newest":
            return [-catalogue.sample.ids]
        case "id":
            return [catalogue.key_order]
    return worst
