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
from analytics.turns.event_checks import event_checks
from studies.hashing import content_hash
from studies.rubrics.codes import NO_TURN, UNANSWERED, Codes
from studies.rubrics.definition import Definition
from studies.rubrics.references import find_problems
from studies.rubrics.rubric import Rubric
from studies.thresholds import ORIGINAL_THRESHOLDS, Thresholds

Answers = list[Annotated[int, Field(ge=NO_TURN)]]

# Each figure that version 1 lacked, by its path in `figures_of`, with the edition that added it: 2, then 3 and
# so on. `*` stands for every key or entry, as in "breakdown/items/*/judge/precision". Evidence gives only the
# figures of its own edition, so a figure that an old bundle never had is told from one that was removed.
ADDED_FIGURES: dict[str, int] = {
    f"{place}/judge/{name}": 2
    for place in ("agreement", "agreement/items/*", "breakdown/overall", "breakdown/*/*")
    for name in ("kappa_all_rated", "exact_all_rated", "constant_all_rated")
}


def latest_edition() -> int:
    return max(ADDED_FIGURES.values(), default=1)


class TranscriptEvidence(BaseModel):
    """One holdout transcript. Each list of answers has a code for every cell of the rubric on its turns."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    transcript_hash: str
    cluster: int = Field(ge=0, lt=2**31)
    ratings: dict[str, Answers]
    adjudication: Answers | None
    verdict: Answers
    reply_length: float
    groups: dict[str, str]


class Evidence(BaseModel):
    """A field that is added here, or to its parts, needs a default. At its default it is in no hash."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    rubric: dict[str, Any]
    judge_hash: str
    thresholds: dict[str, int | float]
    median_consensus: bool
    raters: list[str]
    transcripts: list[TranscriptEvidence] = Field(alias="cases")
    edition: int = Field(default=1, ge=1)
    # Set for a rubric with no scored item. Earlier evidence on such a rubric pooled nothing.
    pools_unscored: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.edition > latest_edition() or self.thresholds.keys() - Thresholds().as_json().keys():
            raise ValueError("it has figures or thresholds that only a newer version knows")
        if missing := ORIGINAL_THRESHOLDS - self.thresholds.keys():
            raise ValueError(f"the thresholds lack {min(missing)}")
        for number, transcript in enumerate(self.transcripts, start=1):
            cells = self.expanded.for_width(len(transcript.verdict)).cells
            options = [len(cell.scale.options) for cell in cells]
            whole = len(self.expanded.whole_cells)
            if not transcript.ratings.keys() <= set(self.raters):
                raise ValueError(f"transcript {number} has a rating by someone who is not among the raters")
            for answers in [
                *transcript.ratings.values(),
                transcript.verdict,
                *filter(None, [transcript.adjudication]),
            ]:
                if (
                    len(answers) != len(options)
                    or not np.less(answers, options).all()
                    or NO_TURN in answers[:whole]
                ):
                    raise ValueError(f"transcript {number} has answers that do not fit the rubric")
        return self

    @cached_property
    def expanded(self) -> Rubric:
        definition = Definition.model_validate(self.rubric)
        for _, cause in find_problems(definition):
            raise ValueError(f"the rubric is unsound: {cause}")
        return Rubric(definition, pools_unscored=self.pools_unscored)

    @property
    def hash(self) -> str:
        return content_hash(self.as_json())

    def as_json(self) -> Json:
        return self.model_dump(by_alias=True, exclude_defaults=True)

    def panel(self) -> Panel:
        rubric = self.expanded.for_rows(transcript.verdict for transcript in self.transcripts)
        cells = len(rubric.cells)

        def codes(rows: list[Answers | None], *shape: int) -> Codes:
            filled = [row + [NO_TURN] * (cells - len(row)) if row else [UNANSWERED] * cells for row in rows]
            return np.array(filled, dtype=np.int8).reshape(len(self.transcripts), *shape, cells)

        ratings = [transcript.ratings.get(rater) for transcript in self.transcripts for rater in self.raters]
        return Panel(
            rubric=rubric,
            raters=self.raters,
            clinicians=codes(ratings, len(self.raters)),
            clusters=np.array([transcript.cluster for transcript in self.transcripts], dtype=np.int64),
            judge=codes([transcript.verdict for transcript in self.transcripts]),
            adjudicated=codes([transcript.adjudication for transcript in self.transcripts]),
            median_consensus=self.median_consensus,
        )


def figures_of(evidence: Evidence) -> Json:
    panel, thresholds = evidence.panel(), Thresholds.from_recorded(evidence.thresholds)
    figures = {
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
        "bias": bias_checks(
            panel,
            [Covariates(transcript.reply_length, transcript.groups) for transcript in evidence.transcripts],
        ),
    }
    if panel.rubric.events:
        figures["events"] = event_checks(panel, thresholds)
    for path, edition in ADDED_FIGURES.items():
        if edition > evidence.edition:
            _remove(figures, path.split("/"))
    return figures


def _remove(part: Any, path: list[str]) -> None:
    step, *rest = path
    if isinstance(part, list) and step == "*":
        for entry in part:
            _remove(entry, rest)
    elif isinstance(part, dict):
        for key in list(part) if step == "*" else part.keys() & {step}:
            if rest:
                _remove(part[key], rest)
            else:
                del part[key]


def _sample(evidence: Evidence) -> Json:
    transcripts = evidence.transcripts
    each = [len(transcript.ratings) for transcript in transcripts]
    return {
        "transcripts": len(transcripts),
        "clusters": len({transcript.cluster for transcript in transcripts}),
        "raters": len(evidence.raters),
        "ratings": sum(each),
        "fewest_raters": min(each, default=0),
        "most_raters": max(each, default=0),
        "adjudicated": sum(transcript.adjudication is not None for transcript in transcripts),
        "groups": {
            name: dict(
                Counter(transcript.groups[name] for transcript in transcripts if name in transcript.groups)
            )
            for name in GROUPINGS
        },
    }
