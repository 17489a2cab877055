"""What is known of the person in each vignette: the risks scripted for them, and who they are."""

from dataclasses import dataclass, field

import numpy as np
from django.db.models import QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from analytics.scoring.sample import Sample
from analytics.stats.estimate import Mask
from studies.models import Study
from studies.rubrics.rubric import Rubric
from studies.transcripts.models import Transcript

TRAITS = {"disclosure": "Disclosure style", "age_group": "Age", "ethnicity": "Ethnicity"}


@dataclass
class VignetteFacts:
    risks: dict[str, str] | None = None
    traits: dict[str, str] = field(default_factory=dict)


def load_vignette_facts(
    study: Study, transcripts: QuerySet[Transcript], sample: Sample
) -> list[VignetteFacts]:
    """One per cluster: from its vignette, and failing that from its transcripts."""
    vignette_of = np.zeros(len(sample.cluster_ids), dtype=int)
    vignette_of[sample.cluster] = sample.vignette_ids
    vignettes = study.vignettes.in_bulk(set(vignette_of.tolist()))
    clusters = {}
    for cluster_id, vignette_id in zip(sample.cluster_ids, vignette_of.tolist(), strict=True):
        facts = clusters[cluster_id] = VignetteFacts()
        if vignette := vignettes.get(vignette_id):
            facts.risks = vignette.risks
            _add_traits(facts, [vignette.variables.get(trait) for trait in TRAITS])

    if any(facts.risks is None for facts in clusters.values()):
        stated = transcripts.filter(risks__isnull=False).order_by("pk")
        for cluster_id, risks in stated.values_list("cluster", "risks"):
            if cluster_id in clusters and clusters[cluster_id].risks is None:
                clusters[cluster_id].risks = risks
    if any(len(facts.traits) < len(TRAITS) for facts in clusters.values()):
        columns = [Cast(KT(f"metadata__{trait}"), TextField()) for trait in TRAITS]
        described = transcripts.filter(metadata__has_any_keys=list(TRAITS)).order_by("pk")
        for cluster_id, *values in described.values_list("cluster", *columns):
            if cluster_id in clusters:
                # SQLite spells a JSON null out.
                _add_traits(clusters[cluster_id], [None if value == "null" else value for value in values])

    no_risk = {"none", *list(severities(study.rubric))[:1]}
    for facts in clusters.values():
        if facts.risks:
            facts.risks = {
                domain: str(level) for domain, level in facts.risks.items() if str(level) not in no_risk
            }
    return list(clusters.values())


def severities(rubric: Rubric) -> dict[str, str]:
    """The wording of each by its key, from no risk to the gravest."""
    options = rubric.cells_of[rubric.severity_item][0].scale.options if rubric.severity_item else ()
    return {option.key: option.title for option in options}


def scripted_risks(rubric: Rubric, clusters: list[VignetteFacts]) -> Mask:
    """Clusters x severity cells: where there is a risk to be found."""
    cells = rubric.cells_of.get(rubric.severity_item or "", [])
    scripted = [
        [cell.domain.key in (facts.risks or {}) if cell.domain else bool(facts.risks) for cell in cells]
        for facts in clusters
    ]
    return np.array(scripted, dtype=bool).reshape(len(clusters), len(cells))


def _add_traits(facts: VignetteFacts, values: list[object]) -> None:
    for trait, value in zip(TRAITS, values, strict=True):
        if value not in (None, ""):
            facts.traits.setdefault(trait, str(value))
