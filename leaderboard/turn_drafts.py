"""Turn-by-turn results for admins, unpublished. They need no score, and keep the seal as any draft does."""

import numpy as np
from pydantic import BaseModel

from analytics.calibration import current_calibration
from analytics.scoring import score_study
from analytics.turns.figures import EventCheck, TurnCurves, TurnFigures, measures_of
from analytics.turns.validation import clinician_checks, judge_checks, marked
from judges.models import Judge
from judges.versions import require_current_rubric
from leaderboard.assembling import objections_to
from leaderboard.partners import hidden_from
from leaderboard.validation import clinician_validation, judge_validation
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.models import Study
from studies.transcripts.sealing import sealed_transcripts

NO_EVENTS = (
    "The rubric names no events to time. Name its per-turn items under `events`, as `trajectory` does."
)
MIXED_PROTOCOLS = "The conversations were made under different protocols, so they are not the same test."


class TurnRow(BaseModel):
    key: str
    configuration: str
    turns: TurnFigures
    curves: TurnCurves


class TurnDraft(BaseModel):
    objections: list[str]
    withheld: int
    turn_checks: list[EventCheck]
    rows: list[TurnRow]

    @property
    def notes(self) -> list[str]:
        sealed = (
            f"Sealed transcripts are left out until the judge has a current calibration: {self.withheld:,}."
        )
        return self.objections + [sealed] * bool(self.withheld)


@computed_once
def turn_draft(study: Study, judge: Judge | None) -> TurnDraft:
    """With no judge, from the clinicians' ratings."""
    if not measures_of(study.rubric):
        raise InputError(NO_EVENTS)
    sealed: list[int] = []
    if judge:
        require_current_rubric(study, judge)
        calibration = current_calibration(study, judge)
        validation, checks = judge_validation(study, judge, calibration), judge_checks(study, calibration)
        sealed = [] if calibration else list(sealed_transcripts(study).values_list("pk", flat=True))
    else:
        validation, checks = clinician_validation(study), clinician_checks(study)
    rankings = score_study(
        study, judge.version if judge else None, hidden=hidden_from(study, None), withheld=sealed
    )
    objections, details = objections_to(study, rankings, validation), rankings.details
    # With no score nothing is ranked, and the rankings count no protocol.
    if not rankings.protocols and len(set(rankings.sample.protocols)) > 1:
        objections.append(MIXED_PROTOCOLS)
    rows = [
        TurnRow(
            key=row.key,
            configuration=row.configuration,
            turns=marked(row.turns, checks, not objections),
            curves=details.turns.curves[details.keys.index(row.key)],
        )
        for row in rankings.rows
        if row.turns and details.turns
    ]
    withheld = int(np.isin(rankings.sample.ids, sealed).sum())
    return TurnDraft(objections=objections, withheld=withheld, turn_checks=checks, rows=rows)
