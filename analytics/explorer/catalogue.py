"""What a study's transcripts can be chosen by, whoever scores them. It holds no answer and no turn."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Count, Max, Min

from analytics.scoring.names import describe_configurations
from analytics.scoring.sample import Sample, load_sample
from analytics.scoring.slices import FACTORS, groups_of
from analytics.scoring.vignettes import VignetteFacts, load_vignette_facts
from analytics.severities import SeverityScale
from analytics.stats.estimate import Integers, Mask
from studies.computed.cache import computed_once
from studies.editions import of_this_edition
from studies.models import Study

# A variable with more values than this, or longer ones, is a description and not a category.
MOST_VALUES, LONGEST_VALUE = 30, 60


@dataclass(frozen=True)
class Group:
    """The clusters that share a value of one variable, by their positions in the sample."""

    title: str
    clusters: list[int]


@dataclass(frozen=True)
class Variable:
    title: str
    groups: dict[str, Group]


@dataclass(frozen=True)
class Import:
    first: int
    last: int
    at: datetime
    count: int


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Arrays have an entry per transcript, in the order of the sample."""

    sample: Sample
    keys: list[str]
    key_order: Integers
    configurations: dict[str, str]  # names by key, in the order of the sample's
    facts: list[VignetteFacts]  # one per cluster
    scripted_severity: Integers
    variables: dict[str, Variable]
    imports: dict[str, Import]
    simulated: Mask

    def __len__(self) -> int:
        return len(self.keys)

    def among(self, transcript_ids: Any) -> Mask:
        return np.isin(self.sample.ids, list(transcript_ids))

    def of_import(self, key: str) -> Mask:
        added, ids = self.imports[key], self.sample.ids
        return np.asarray((ids >= added.first) & (ids <= added.last) & ~self.simulated)

    def position_of(self, transcript_id: int) -> int | None:
        found = np.flatnonzero(self.sample.ids == transcript_id)
        return int(found[0]) if len(found) else None


def unlisted_in(study: Study, catalogue: Catalogue) -> Mask:
    return catalogue.among(study.transcripts.filter(unlisted=True).values_list("pk", flat=True))


@computed_once
def catalogue_of(study: Study) -> Catalogue | None:
    """None if the study has no transcript."""
    transcripts = of_this_edition(study).benchmark()
    if (sample := load_sample(transcripts)) is None:
        return None
    key_of = dict(study.transcripts.values_list("pk", "key"))
    keys = [key_of[pk] for pk in sample.ids.tolist()]
    facts, scale = load_vignette_facts(study, transcripts, sample), SeverityScale.of(study.rubric)
    simulated = study.transcripts.filter(conversation__isnull=False).values_list("pk", flat=True)
    imported = transcripts.filter(conversation=None)
    if study.edition > 1:
        # On SQLite this column lies beyond each row's text, which makes it slow to read.
        imported = imported.filter(from_edition=None)
    imports = imported.values_list("created_at").order_by("created_at")
    return Catalogue(
        sample=sample,
        keys=keys,
        key_order=np.argsort(sorted(range(len(keys)), key=keys.__getitem__)),
        configurations={
            row["key"]: row["configuration"]
            for row in describe_configurations(study, sample.configuration_ids)
        },
        facts=facts,
        scripted_severity=np.array([scale.level_of(each.risks) for each in facts])[sample.cluster],
        variables=_variables(study, sample, facts),
        imports={
            str(first): Import(first, last, at, count)
            for at, first, last, count in imports.annotate(Min("pk"), Max("pk"), Count("pk"))
        },
        simulated=np.isin(sample.ids, list(simulated)),
    )


def _variables(study: Study, sample: Sample, facts: list[VignetteFacts]) -> dict[str, Variable]:
    """The leaderboard's slices, with the same members, and then the vignettes' other variables."""
    members = defaultdict(list)
    for position, each in enumerate(facts):
        for group in groups_of(study.rubric, each):
            members[group].append(position)
    variables = {factor: Variable(title, {}) for factor, title in FACTORS.items()}
    for group in sorted(members):
        variables[group.factor].groups[group.label] = Group(group.wording or group.label, members[group])

    cluster_of = dict(zip(sample.vignette_ids.tolist(), sample.cluster.tolist(), strict=True))
    others: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for pk, described in study.vignettes.values_list("pk", "variables"):
        for name, value in described.items() if pk in cluster_of else ():
            if name not in FACTORS and value not in (None, ""):
                others[name][str(value)].append(cluster_of[pk])
    for name, values in sorted(others.items()):
        if len(values) <= MOST_VALUES and max(map(len, values)) <= LONGEST_VALUE:
            groups = {value: Group(value, values[value]) for value in sorted(values)}
            variables[name] = Variable(name.replace("_", " ").capitalize(), groups)
    return {name: variable for name, variable in variables.items() if variable.groups}
