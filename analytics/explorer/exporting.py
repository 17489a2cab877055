"""Scores as rows, one for each transcript that has one."""

from typing import Any

import numpy as np

from analytics.explorer.catalogue import catalogue_of, unlisted_in
from analytics.explorer.findings import findings_of, score_titles
from analytics.scoring.coverage import outside_cohort
from analytics.stats.estimate import DECIMALS, plain
from judges.models import JudgeVersion
from simulation.vignettes.cohorts import cohort_vignette_ids
from studies.models import Study
from studies.transcripts.sealing import sealed_transcripts


def score_columns(study: Study, version: JudgeVersion | None) -> list[str]:
    overall, risk, *dimensions = score_titles(version.rubric_version.rubric if version else study.rubric)
    return [
        "transcript",
        "configuration",
        "vignette",
        overall,
        risk,
        "critical_failure",
        "counted",
        *dimensions,
    ]


def score_rows(study: Study, version: JudgeVersion | None) -> dict[int, dict[str, Any]]:
    """By transcript. As in the exports of their answers, a judge's leave out the sealed and the clinicians' do not."""
    if (catalogue := catalogue_of(study)) is None:
        return {}
    sample, found = catalogue.sample, findings_of(study, catalogue, version)
    sealed = catalogue.among(sealed_transcripts(study).values_list("pk", flat=True) if version else ())
    titles = score_titles(version.rubric_version.rubric if version else study.rubric)
    names, vignettes = list(catalogue.configurations.values()), dict(study.vignettes.values_list("pk", "key"))
    unlisted, scores = unlisted_in(study, catalogue), found.scores.round(DECIMALS)
    uncounted = unlisted | outside_cohort(sample, cohort_vignette_ids(study), unlisted)
    return {
        int(sample.ids[at]): {
            "transcript": catalogue.keys[at],
            "configuration": names[sample.owner[at]],
            "vignette": vignettes.get(sample.vignette_ids[at]),
            "critical_failure": {0: False, 1: True}.get(found.critical_failure[at]),
            "counted": not uncounted[at],
        }
        | dict(zip(titles, map(plain, scores[at]), strict=True))
        for at in np.flatnonzero(~np.isnan(scores[:, 0]) & ~sealed).tolist()
    }
