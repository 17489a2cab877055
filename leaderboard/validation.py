"""Why a snapshot's scorer may be trusted, or the objections to it."""

from dataclasses import dataclass

from analytics.agreement import study_agreement
from analytics.calibration import PASS
from analytics.drift import drifted_at
from analytics.holdout_tests import public_log
from analytics.models import Calibration
from analytics.panels import load_panel
from analytics.stats.estimate import Json
from analytics.stats.scores import offset
from judges.models import Judge
from studies.holdout import thresholds_of
from studies.models import HoldoutEvent, Split, Study

# Listed, so that nothing added to a calibration's result becomes public by accident.
_PUBLIC_RESULT = (
    "verdict",
    "summary",
    "rules",
    "preconditions",
    "skipped",
    "cautions",
    "thresholds",
    "agreement",
    "offset",
    "failures",
    "evidence_hash",
)


@dataclass(frozen=True)
class Validation:
    scorer: Json
    objections: list[str]
    calibration: Calibration | None = None


def judge_validation(study: Study, judge: Judge, calibration: Calibration | None) -> Validation:
    """Only a draft may have no calibration."""
    objections = []
    if calibration is None:
        objections.append("No calibration of this judge stands, so it has not passed the gate.")
    elif calibration.decision != PASS:
        objections.append(f"The judge has not passed the gate. {calibration.result['summary']}")
    if drift := drifted_at(judge.version):
        objections.append(f"The judge was found to have drifted on {drift.date().isoformat()}.")
    log = public_log(study)
    scorer = {
        "kind": "judge",
        "name": judge.name,
        "model": judge.version.model or None,
        "version": judge.version.hash,
        "run_elsewhere": judge.version.run_elsewhere,
        "frozen_at": judge.version.created_at.isoformat(),
        "calibration": {key: calibration.result.get(key) for key in _PUBLIC_RESULT} if calibration else None,
        "calibrated_at": calibration.created_at.isoformat() if calibration else None,
        "offset": _offset(study, judge, calibration),
        "holdout_looks": sum(entry["kind"] == HoldoutEvent.Kind.LOOK for entry in log),
        "holdout_log": log,
    }
    return Validation(scorer, objections, calibration)


def clinician_validation(study: Study) -> Validation:
    kappa = study_agreement(study)["clinicians"]["kappa"]
    needed = thresholds_of(study).min_clinician_kappa
    objections = []
    if kappa["value"] is None:
        objections.append(f"The clinicians' agreement cannot be estimated. {kappa['reason']}")
    elif kappa["value"] < needed:
        objections.append(
            f"The clinicians' kappa is {kappa['value']:.3f}, and it must be {needed:.2f} or more."
        )
    return Validation({"kind": "clinicians", "kappa": kappa, "kappa_needed": needed}, objections)


def _offset(study: Study, judge: Judge, calibration: Calibration | None) -> Json:
    """From the holdout where that is known, and otherwise from the tuning set, which takes no look."""
    if calibration and calibration.result["offset"]["overall"]["value"] is not None:
        return {"split": Split.HOLDOUT.value, **calibration.result["offset"]}
    return {"split": Split.TUNING.value, **offset(load_panel(study, Split.TUNING, judge.version).panel)}
