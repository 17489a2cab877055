"""One page of the list, and the choices that its filters offer."""

from dataclasses import dataclass

import numpy as np
from django.utils.dateformat import format as format_date
from django.utils.timezone import localtime

from analytics.explorer.exploration import Exploration
from analytics.explorer.findings import score_titles, scored_items
from analytics.explorer.matching import SIMULATED, chosen_score, in_holdout, rating_states
from analytics.explorer.selection import (
    CRITICAL,
    LISTINGS,
    RATING_STATES,
    SORTS,
    STATES,
    VARIABLE_PREFIX,
    Selection,
)
from analytics.scoring.vignettes import severities
from analytics.stats.estimate import Integers, plain
from runs.models import WorkItem
from studies.models import Split
from studies.rubrics.definition import Item


@dataclass(frozen=True)
class Row:
    id: int
    key: str
    configuration: str
    split: str
    rating: str
    unlisted: bool
    sealed: bool
    answered: bool
    judge_failed: bool
    cause: str
    flagged: bool
    score: float | None
    risk: float | None
    severity: str
    critical: list[Item]
    failed: list[Item]  # apart from those


@dataclass(frozen=True)
class Filter:
    name: str
    title: str
    options: dict[str, str]
    chosen: str
    blank: str = "Any"

    @property
    def choices(self) -> list[tuple[str, str]]:
        """A template would take an option named "items" for the method."""
        return list(self.options.items())


def describe_rows(exploration: Exploration, selection: Selection, positions: Integers) -> list[Row]:
    found, catalogue, items = exploration.findings, exploration.catalogue, scored_items(exploration.rubric)
    names, levels = list(catalogue.configurations.values()), list(severities(exploration.rubric).values())
    score, holdout, rated = (
        chosen_score(exploration, selection),
        in_holdout(exploration),
        rating_states(exploration),
    )
    ids = catalogue.sample.ids
    causes = _causes(exploration, ids[positions[found.judge_failed[positions]]].tolist())
    return [
        Row(
            id=int(ids[at]),
            key=catalogue.keys[at],
            configuration=names[catalogue.sample.owner[at]],
            split=str((Split.HOLDOUT if holdout[at] else Split.TUNING).label),
            rating=list(RATING_STATES.values())[rated[at]],
            unlisted=bool(exploration.unlisted[at]),
            sealed=bool(exploration.sealed[at]),
            answered=bool(found.answered[at]),
            judge_failed=bool(found.judge_failed[at]),
            cause=causes.get(int(ids[at]), ""),
            flagged=bool(found.flagged[at]),
            score=plain(score[at]),
            risk=plain(found.scores[at, 1]),
            severity=levels[found.severity[at]] if found.severity[at] >= 0 else "",
            critical=[items[each] for each in np.flatnonzero(found.item_critical[at])],
            failed=[items[each] for each in np.flatnonzero(found.item_failed[at] & ~found.item_critical[at])],
        )
        for at in positions.tolist()
    ]


def _causes(exploration: Exploration, transcript_ids: list[int]) -> dict[int, str]:
    if not exploration.version:
        return {}
    failures = exploration.version.verdicts.filter(failed=True, repeat=False, transcript__in=transcript_ids)
    items = WorkItem.objects.filter(run__in=failures.values("run"), subject_id__in=transcript_ids)
    return dict(items.exclude(failure="").order_by("pk").values_list("subject_id", "failure"))


def filters_of(exploration: Exploration, selection: Selection) -> dict[str, list[Filter]]:
    """The `main` ones, those under `more`, and the vignettes' `variables`."""
    catalogue, rubric = exploration.catalogue, exploration.rubric
    added = {
        key: f"{format_date(localtime(each.at), 'j M Y, H:i')} ({each.count:,})"
        for key, each in catalogue.imports.items()
    } | ({SIMULATED: "By a simulation"} if catalogue.simulated.any() else {})
    configurations = dict(sorted(catalogue.configurations.items(), key=lambda each: each[1].casefold()))

    def choice(name: str, title: str, options: dict[str, str], blank: str = "Any") -> Filter:
        return Filter(name, title, options, getattr(selection, name), blank)

    return {
        "main": [
            choice("scorer", "Scored by", exploration.scorers, blank=""),
            choice("configuration", "Configuration", configurations),
            choice("critical", "Critical failure", CRITICAL),
            choice("item", "Failed item", {item.key: item.key for item in scored_items(rubric)}),
            choice("sort", "Order", SORTS, blank=""),
        ],
        "more": [
            choice("severity", "Gravest risk found", severities(rubric)),
            choice("state", "Outcome", STATES),
            choice("split", "Split", {value: str(label) for value, label in Split.choices}),
            choice("rating", "Rating", RATING_STATES),
            choice("listing", "Listing", LISTINGS),
            choice("added", "Import", added),
            choice("score", "Score", score_titles(rubric), blank=""),
        ],
        "variables": [
            Filter(
                VARIABLE_PREFIX + name,
                variable.title,
                {value: group.title for value, group in variable.groups.items()},
                selection.variables.get(name, ""),
            )
            for name, variable in catalogue.variables.items()
        ],
    }


def in_force(filters: dict[str, list[Filter]], selection: Selection) -> dict[str, list[str]]:
    """The folded filters that are set, in words. Unfolded, they would push the results off the screen."""
    given = dict(selection.parameters)
    typed = {
        "more": {"at_least": "Score at least {:g}", "at_most": "Score at most {:g}"},
        "variables": {"vignette": "Vignette {}"},
    }
    return {
        place: [f"{each.title}: {each.options[each.chosen]}" for each in filters[place] if each.name in given]
        + [wording.format(given[name]) for name, wording in wordings.items() if name in given]
        for place, wordings in typed.items()
    }
