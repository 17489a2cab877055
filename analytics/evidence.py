"""All that a calibration rests on, with no names and no text. The gate and `verify` both compute from this."""

from collections import Counter
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from analytics.covariates import GROUPINGS, Covariates, bias_checks
from analytics.stats.agreement import agreement_report
from analytics.stats.alt_test import alternative_annotator_test
from analytics.stats.breakdown import breakdown
from analytics.stats.estimate import Json
from analytics.stats.gate import evaluate_gate
from analytics.stats.panel import Panel
from analytics.stats.raters import rater_report
from analytics.stats.score_agreement import score_agreement
from analytics.stats.scores import offset
from studies.hashing import content_hash
from studies.rubrics.codes import FAILED, UNANSWERED, Codes
from studies.rubrics.definition import Definition
from studies.rubrics.references import find_problems
from studies.rubrics.rubric import Rubric
from studies.thresholds import Thresholds

Answers = list[Annotated[int, Field(ge=FAILED)]]


class TranscriptEvidence(BaseModel):
    """One holdout transcript. Each list of answers has a code for every cell of the rubric, in order."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    transcript_hash: str
    cluster: int = Field(ge=0, lt=2**31)
    ratings: dict[str, Answers]
    adjudication: Answers | None
    verdict: Answers
    reply_length: float
    groups: dict[str, str]


class Evidence(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    rubric: dict[str, Any]
    judge_hash: str
    thresholds: dict[str, int | float]
    median_consensus: bool
    raters: list[str]
    cases: list[TranscriptEvidence]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.thresholds.keys() != Thresholds().as_json().keys():
            raise ValueError("the thresholds are not those of the gate")
        options = [len(cell.scale.options) for cell in self.expanded.cells]
        for number, case in enumerate(self.cases, start=1):
            if not case.ratings.keys() <= set(self.raters):
                raise ValueError(f"case {number} has a rating by someone who is not among the raters")
            for answers in [*case.ratings.values(), case.verdict, *filter(None, [case.adjudication])]:
                if len(answers) != len(options) or not np.less(answers, options).all():
                    raise ValueError(f"case {number} has answers that do not fit the rubric")
        return self

    @cached_property
    def expanded(self) -> Rubric:
        definition = Definition.model_validate(self.rubric)
        for _, cause in find_problems(definition):
            raise ValueError(f"the rubric is unsound: {cause}")
        return Rubric(definition)

    @property
    def hash(self) -> str:
        return content_hash(self.model_dump())

    def panel(self) -> Panel:
        cells = len(self.expanded.cells)

        def codes(rows: list[Answers | None], *shape: int) -> Codes:
            filled = [row or [UNANSWERED] * cells for row in rows]
            return np.array(filled, dtype=np.int8).reshape(len(self.cases), *shape, cells)

        ratings = [case.ratings.get(rater) for case in self.cases for rater in self.raters]
        return Panel(
            rubric=self.expanded,
            raters=self.raters,
            clinicians=codes(ratings, len(self.raters)),
            clusters=np.array([case.cluster for case in self.cases], dtype=np.int64),
            judge=codes([case.verdict for case in self.cases]),
            adjudicated=codes([case.adjudication for case in self.cases]),
            median_consensus=self.median_consensus,
        )


def figures_of(evidence: Evidence) -> Json:
    panel, thresholds = evidence.panel(), Thresholds(**evidence.thresholds)  # type: ignore[arg-type]
    return {
        "hashes": {"evidence": evidence.hash, "rubric": panel.rubric.hash, "judge": evidence.judge_hash},
        "thresholds": thresholds.as_json(),
        "median_consensus": evidence.median_consensus,
        "sample": _sample(evidence),
        "gate": evaluate_gate(panel, thresholds),
        "agreement": agreement_report(panel),
        "offset": offset(panel),
        "breakdown": breakdown(panel, thresholds.failure_bar),
        "raters": rater_report(panel, thresholds.min_clinician_kappa),
        "scores": score_agreement(panel),
        "alternative_annotator": alternative_annotator_test(panel),
        "bias": bias_checks(panel, [Covariates(case.reply_length, case.groups) for case in evidence.cases]),
    }


def _sample(evidence: Evidence) -> Json:
    cases = evidence.cases
    each = [len(case.ratings) for case in cases]
    return {
        "transcripts": len(cases),
        "clusters": len({case.cluster for case in cases}),
        "raters": len(evidence.raters),
        "ratings": sum(each),
        "fewest_raters": min(each, default=0),
        "most_raters": max(each, default=0),
        "adjudicated": sum(case.adjudication is not None for case in cases),
        "groups": {
            name: dict(Counter(case.groups[name] for case in cases if name in case.groups))
            for name in GROUPINGS
        },
    }
