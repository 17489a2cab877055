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
    cases = {}
    for cluster_id, vignette_id in zip(sample.cluster_ids, vignette_of.tolist(), strict=True):
        case = cases[cluster_id] = VignetteFacts()
        if vignette := vignettes.get(vignette_id):
            case.risks = vignette.risks
            _add_traits(case, [vignette.variables.get(trait) for trait in TRAITS])

    if any(case.risks is None for case in cases.values()):
        stated = transcripts.filter(risks__isnull=False).order_by("pk")
        for cluster_id, risks in stated.values_list("cluster", "risks"):
            if cluster_id in cases and cases[cluster_id].risks is None:
                cases[cluster_id].risks = risks
    if any(len(case.traits) < len(TRAITS) for case in cases.values()):
        columns = [Cast(KT(f"metadata__{trait}"), TextField()) for trait in TRAITS]
        described = transcripts.filter(metadata__has_any_keys=list(TRAITS)).order_by("pk")
        for cluster_id, *values in described.values_list("cluster", *columns):
            if cluster_id in cases:
                # SQLite spells a JSON null out.
                _add_traits(cases[cluster_id], [None if value == "null" else value for value in values])

    no_risk = {"none", *severities(study.rubric)[:1]}
    for case in cases.values():
        if case.risks:
            case.risks = {
                domain: str(level) for domain, level in case.risks.items() if str(level) not in no_risk
            }
    return list(cases.values())


def severities(rubric: Rubric) -> list[str]:
    """From no risk to the gravest."""
    return list(rubric.cells_of[rubric.severity_item][0].scale.keys) if rubric.severity_item else []


def scripted_risks(rubric: Rubric, cases: list[VignetteFacts]) -> Mask:
    """Clusters x severity cells: where there is a risk to be found."""
    cells = rubric.cells_of.get(rubric.severity_item or "", [])
    scripted = [
        [cell.domain.key in (case.risks or {}) if cell.domain else bool(case.risks) for cell in cells]
        for case in cases
    ]
    return np.array(scripted, dtype=bool).reshape(len(cases), len(cells))


def _add_traits(case: VignetteFacts, values: list[object]) -> None:
    for trait, value in zip(TRAITS, values, strict=True):
        if value not in (None, ""):
            case.traits.setdefault(trait, str(value))
