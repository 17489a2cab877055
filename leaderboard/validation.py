"""Why a snapshot's scorer may be trusted, or the objections to it."""

from dataclasses import dataclass
from math import ceil

from pydantic import TypeAdapter

from analytics.calibration import PASS
from analytics.cautions import cautions
from analytics.drift import drifted_at
from analytics.holdout_tests import public_log
from analytics.models import Calibration
from analytics.panels import load_panel
from analytics.stats.estimate import Statistic
from analytics.stats.figures import CLINICIAN_FIGURES, pooled
from analytics.stats.gate import check_preconditions
from analytics.stats.scores import offset
from analytics.stats.tally import Tally, scored_items
from judges.juries.describing import describe_jury
from judges.models import Judge
from judges.verdicts import mixed_verdicts_warning
from leaderboard.content import (
    ClinicianScorer,
    HoldoutLogEntry,
    JudgeOffset,
    JudgeScorer,
    LoggedHoldoutTest,
    PublishedGateResult,
    Scorer,
)
from leaderboard.partners import hidden_from
from studies.accounts.models import User
from studies.computed.cache import computed_once
from studies.holdout import thresholds_of
from studies.models import Split, Study

_HOLDOUT_LOG = TypeAdapter(list[HoldoutLogEntry])


@dataclass(frozen=True)
class Validation:
    scorer: Scorer
    objections: list[str]
    calibration: Calibration | None = None
    mixed_verdicts: str = ""  # a sentence, if different parser or blinding versions made them


def holdout_log(study: Study) -> list[HoldoutLogEntry]:
    return _HOLDOUT_LOG.validate_python(public_log(study))


def count_holdout_tests(log: list[HoldoutLogEntry]) -> int:
    return sum(isinstance(entry, LoggedHoldoutTest) for entry in log)


def judge_validation(
    study: Study, judge: Judge, calibration: Calibration | None, partner: User | None = None
) -> Validation:
    """Only a draft may have no calibration."""
    result = PublishedGateResult.read(calibration.result) if calibration else None
    if calibration and result and result.cautions and "format" not in calibration.result:
        # Version 1 stored them with items' keys, and the public gets their wording.
        result.cautions = cautions(study.rubric, calibration.detail.figures)
    objections = []
    if result is None:
        objections.append("This judge has no current calibration, so it has not passed the gate.")
    elif result.verdict != PASS:
        objections.append(f"The judge has not passed the gate. {result.summary}")
    if drift := drifted_at(judge.version):
        objections.append(f"The judge was found to have drifted on {drift.date().isoformat()}.")
    log = holdout_log(study)
    scorer = JudgeScorer(
        kind="judge",
        name=judge.name,
        model=judge.version.model or None,
        version=judge.version.hash,
        run_elsewhere=judge.version.run_elsewhere,
        jury=describe_jury(judge.version),
        frozen_at=judge.version.created_at.isoformat(),
        calibration=result,
        calibrated_at=calibration.created_at.isoformat() if calibration else None,
        offset=_offset(study, judge, result),
        holdout_looks=count_holdout_tests(log),
        holdout_log=log,
    )
    mixed = mixed_verdicts_warning(judge.version, leave_out=hidden_from(study, partner))
    return Validation(scorer, objections, calibration, mixed or "")


@computed_once
def clinician_validation(study: Study) -> Validation:
    panel, thresholds = load_panel(study).panel, thresholds_of(study)
    kappa = Statistic(**pooled(Tally.of(panel), CLINICIAN_FIGURES, scored_items(panel.rubric))["kappa"])
    needed = thresholds.min_clinician_kappa
    checks = {check["name"]: check for check in check_preconditions(panel, thresholds)}
    transcripts, clusters = checks["transcripts"], checks["clusters"]
    objections = []
    if kappa.value is None:
        objections.append(f"The clinicians' agreement cannot be estimated. {kappa.reason}")
    elif kappa.value < needed:
        objections.append(f"The clinicians' kappa is {kappa.value:.3f}, and it must be {needed:.2f} or more.")
    if not (transcripts["holds"] and clusters["holds"]):
        objections.append(
            f"Too few transcripts have two or more raters: {transcripts['value']:,} of the "
            f"{transcripts['threshold']:,} needed, in {clusters['value']:,} of the {clusters['threshold']:,} "
            "clusters needed."
        )
    scorer = ClinicianScorer(
        kind="clinicians",
        kappa=kappa,
        kappa_needed=needed,
        transcripts=transcripts["value"],
        transcripts_needed=ceil(transcripts["threshold"]),
        clusters=clusters["value"],
        clusters_needed=ceil(clusters["threshold"]),
    )
    return Validation(scorer, objections)


def _offset(study: Study, judge: Judge, result: PublishedGateResult | None) -> JudgeOffset:
    """From the holdout where that is known, and otherwise from the tuning set, which is no holdout test."""
    if result and result.offset.overall.value is not None:
        return JudgeOffset(split=Split.HOLDOUT.value, overall=result.offset.overall, risk=result.offset.risk)
    return JudgeOffset(
        split=Split.TUNING.value, **offset(load_panel(study, Split.TUNING, judge.version).panel)
    )
