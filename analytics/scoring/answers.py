"""Each transcript's scores, from a judge or from the clinicians."""

import hashlib
from dataclasses import dataclass

import numpy as np

from analytics.panels import load_panel, rows_for
from analytics.scoring.sample import Sample
from analytics.stats.estimate import Floats, Mask
from analytics.stats.scores import cell_values, clinician_cell_values, transcript_scores
from judges.models import JudgeVersion
from judges.verdicts import packed_verdicts
from studies.models import Study
from studies.rubrics.codes import UNANSWERED, Codes
from studies.rubrics.rubric import Rubric

SCORES = ("overall", "risk")
# A number per answer takes eight times the memory of its code, so only this many transcripts have them at once.
_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class ScoredAnswers:
    """An entry per transcript of the sample, NaN where it has no such score."""

    scores: dict[str, Floats]
    dimensions: dict[str, Floats]
    critical_failure: Floats


def load_answers(study: Study, version: JudgeVersion | None, sample: Sample) -> Codes:
    """Transcripts x raters x cells. A judge is the only rater."""
    cells = len(study.rubric.cells)
    if version:
        return rows_for(sample.ids.tolist(), packed_verdicts(version), cells)[:, None].copy()
    rated = load_panel(study, blind=False)
    clinicians, ids = rated.panel.clinicians, np.array(rated.transcript_ids, dtype=int)
    codes = np.full((len(sample.ids), max(clinicians.shape[1], 1), cells), UNANSWERED, dtype=np.int8)
    wanted = np.isin(ids, sample.ids)
    codes[np.searchsorted(sample.ids, ids[wanted]), : clinicians.shape[1]] = clinicians[wanted]
    return codes


def score_answers(rubric: Rubric, codes: Codes) -> ScoredAnswers:
    parts = [
        transcript_scores(
            rubric,
            cell_values(rubric, part[:, 0]) if part.shape[1] == 1 else clinician_cell_values(rubric, part),
        )
        for part in np.split(codes, range(_AT_ONCE, len(codes), _AT_ONCE))
    ]
    return ScoredAnswers(
        {name: np.concatenate([getattr(part, name) for part in parts]) for name in SCORES},
        {key: np.concatenate([part.dimensions[key] for part in parts]) for key in parts[0].dimensions},
        np.concatenate([part.critical_failure for part in parts]),
    )


def partly_answered(codes: Codes) -> Mask:
    unanswered = (codes == UNANSWERED).all(axis=1)
    return np.asarray(unanswered.any(axis=1) & ~unanswered.all(axis=1))


def answers_hash(codes: Codes) -> str:
    return hashlib.sha256(codes.tobytes()).hexdigest()
