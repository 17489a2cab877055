"""A study's transcripts under one scorer, as one admin may see them. The seal is applied here, and only here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.db.models import Count

from analytics.explorer.catalogue import Catalogue, catalogue_of, unlisted_in
from analytics.explorer.findings import Findings, findings_of
from analytics.scoring.coverage import outside_cohort
from analytics.stats.estimate import Mask
from annotate.models import Assignment
from judges.models import JudgeVersion, Verdict
from simulation.vignettes.cohorts import cohort_vignette_ids
from studies.accounts.models import User
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.models import Study
from studies.rubrics.rubric import Rubric
from studies.transcripts.sealing import sealed_transcripts

CLINICIANS = "clinicians"


@dataclass(frozen=True, eq=False)
class Exploration:
    study: Study
    version: JudgeVersion | None
    scorers: dict[str, str]  # titles, by what an address calls each
    rubric: Rubric
    catalogue: Catalogue
    # Blank for those that are sealed or to rate, so that nothing made from it can depend on their answers.
    findings: Findings
    sealed: Mask
    # Those that the reader has yet to rate. They are in no list, since even a row would name the model.
    to_rate: Mask

    @property
    def scorer(self) -> str:
        return str(self.version.pk) if self.version else CLINICIANS

    @property
    def scorer_title(self) -> str:
        return self.scorers[self.scorer]

    @cached_property
    def unlisted(self) -> Mask:
        return unlisted_in(self.study, self.catalogue)

    @cached_property
    def in_cohort(self) -> Mask:
        return ~outside_cohort(self.catalogue.sample, cohort_vignette_ids(self.study), self.unlisted)


def explore(study: Study, scorer: str = "", reader: User | None = None) -> Exploration | None:
    """`scorer` is a judge version's id or CLINICIANS, and by default the busiest judge. None with no transcript."""
    if (catalogue := catalogue_of(study)) is None:
        return None
    names: dict[int, list[str]] = {}
    for pk, name in study.judges.values_list("version", "name"):
        names.setdefault(pk, []).append(name)
    scorers = {str(pk): ", ".join(each) for pk, each in names.items()} | {CLINICIANS: "The clinicians"}
    version = _version(study, scorer or _busiest(study, list(names)))
    if version:
        scorers.setdefault(str(version.pk), f"Earlier version {version.hash[:12]}")
    sealed, waiting = withheld_from(study, reader)
    to_rate = catalogue.among(waiting)
    rubric, is_sealed = version.rubric_version.rubric if version else study.rubric, catalogue.among(sealed)
    findings = findings_of(study, catalogue, version, np.asarray(is_sealed | to_rate))
    return Exploration(study, version, scorers, rubric, catalogue, findings, is_sealed, to_rate)


def withheld_from(study: Study, reader: User | None) -> tuple[set[int], set[int]]:
    """The transcripts that are sealed, and those that the reader has yet to rate. Both are read afresh."""
    waiting = study.assignments.filter(
        rater=reader, state__in=[Assignment.State.OPEN, Assignment.State.TOP_UP]
    )
    sealed = set(sealed_transcripts(study).values_list("pk", flat=True))
    return sealed, set(waiting.values_list("transcript", flat=True) if reader else ())


def _version(study: Study, scorer: str) -> JudgeVersion | None:
    if scorer == CLINICIANS:
        return None
    versions = study.judge_versions.select_related("rubric_version")
    if not (version := versions.filter(pk=scorer).first()):
        raise InputError(f"This study has no judge version {scorer}.")
    return version


@computed_once
def _busiest(study: Study, version_ids: list[int]) -> str:
    """By unsealed verdicts alone, or the choice would tell whether a sealed one had failed."""
    current = study.judge_versions.filter(pk__in=version_ids, rubric_version=study.rubric_version_id)
    verdicts = Verdict.objects.filter(version__in=current, counts=True)
    counted = verdicts.exclude(transcript__in=sealed_transcripts(study)).values_list("version")
    busiest = counted.annotate(done=Count("transcript")).order_by("-done", "-version").first()
    return str(busiest[0]) if busiest else CLINICIANS
