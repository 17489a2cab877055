"""A release check, from the names of two configurations. It stores no result and publishes nothing."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from analytics.calibration import PASS, current_calibration, latest_calibration
from analytics.drift import drifted_at
from analytics.releases.conditions import coverage_rules, protocol_rule
from analytics.releases.decision import Decision, decide
from analytics.releases.findings import Comparison, add_reasons
from analytics.releases.loading import load_judged
from analytics.releases.results import DEFAULT_MARGIN, CheckedJudge, CriticalFailure, ReleaseCheck
from analytics.releases.turns import turn_changes
from analytics.scoring.coverage import MIN_COVERAGE
from analytics.stats.estimate import Estimate, statistic
from analytics.thresholds import record_thresholds
from analytics.turns.validation import judge_checks
from judges.models import Judge
from judges.verdicts import mixed_verdicts_warning, model_warnings
from judges.versions import require_current_rubric
from studies.accounts.models import User
from studies.committed_imports import between_imports
from studies.computed.cache import computed_once
from studies.errors import InputError, Refusal
from studies.hashing import content_hash
from studies.holdout import log_holdout_test
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.codes import NO_TURN
from studies.transcripts.configurations import configurations_by_name, find_configuration
from studies.transcripts.exposure import record_exposure

ROUTE = "a release check"
NO_RISK_DIMENSION = "The rubric has no risk dimension, so only the overall score is compared."
SEALED = "Sealed verdicts are in the figures, and in no list: {:,} of them."
LOGGED = "This was logged as a holdout test. Further checks on the same sealed verdicts are not."


class NeedsHoldoutTest(Refusal):
    """The figures would rest on sealed verdicts, and the caller has not agreed to a holdout test."""


class _Checked(NamedTuple):
    check: ReleaseCheck
    # A hash of the sealed verdicts, if showing the check is a holdout test.
    holdout_inputs: str | None


def check_release(
    study: Study,
    judge: Judge,
    baseline: str,
    candidate: str,
    margin: float = DEFAULT_MARGIN,
    actor: User | None = None,
    *,
    with_reasons: bool = False,
    may_test_holdout: bool = True,
) -> ReleaseCheck:
    check, holdout_inputs = between_imports(study, lambda: _check(study, judge, baseline, candidate, margin))
    if holdout_inputs and _log_holdout_test(study, judge, holdout_inputs, actor, may_test_holdout):
        check.notes.insert(check.notes.index(SEALED.format(check.sealed)) + 1, LOGGED)
    if with_reasons:
        add_reasons(judge.version, check.failures)
    return check


@computed_once
def _check(study: Study, judge: Judge, baseline: str, candidate: str, margin: float) -> _Checked:
    if not 0 <= margin <= 100:
        raise InputError(f"The margin is a number of points from 0 to 100, not {margin:g}.")
    if not study.rubric.is_scored:
        raise InputError("The rubric scores nothing, and a release check compares scores.")
    require_current_rubric(study, judge)
    chosen = [find_configuration(study, name) for name in (baseline, candidate)]
    names = {each.pk: name for name, each in configurations_by_name(study).items()}
    if chosen[0] == chosen[1]:
        raise InputError(
            f"The baseline and the candidate are both {names[chosen[0].pk]}. Name two configurations."
        )
    before, after = (load_judged(study, judge.version, each) for each in chosen)
    comparison, calibration = Comparison(before, after), current_calibration(study, judge)
    sealed = sum(
        int((each.sealed & own).sum()) for each, own in zip((before, after), comparison.compared, strict=True)
    )
    notes = _notes(judge, comparison)
    if sealed:
        notes.append(SEALED.format(sealed))
    needs_test = sealed and (calibration is None or _is_partial(comparison))
    protocol = protocol_rule(before, after, comparison.shared)
    decision = decide(
        comparison.sides[0],
        comparison.sides[1],
        margin,
        has_critical=bool(comparison.critical_cells),
        with_new_failure=int(comparison.newly_failed().any(axis=1).sum()),
        conditions=[*coverage_rules(before, after, comparison.shared), protocol],
        is_comparable=protocol.holds and bool(comparison.shared),
    )
    failures, risk = comparison.critical_failures(), decision.scores.get("risk")
    checked = _describe(judge, calibration.decision if calibration else None)
    turns = turn_changes(comparison, judge_checks(study, calibration), checked.validated)
    if worse := sum(each.better == "second" for each in turns):
        notes.append(
            f"The candidate is clearly worse on {worse} of the turn-by-turn figures, which decide nothing."
        )
    check = ReleaseCheck(
        verdict=decision.verdict,
        summary=_summary(decision, comparison),
        study=study.slug,
        synthetic=study.synthetic,
        baseline=names[chosen[0].pk],
        candidate=names[chosen[1].pk],
        judge=checked,
        margin=margin,
        overall=decision.scores["overall"].as_statistic(),
        risk=risk.as_statistic()
        if risk
        else statistic(Estimate.missing("The rubric has no risk dimension.")),
        rules=decision.rules,
        to_settle=decision.to_settle,
        moved_items=comparison.moved_items(),
        turns=turns,
        new_critical_failures=[each for each in failures if each.baseline == "better"],
        uncompared_critical_failures=[each for each in failures if each.baseline != "better"],
        sealed=sealed,
        notes=notes,
    )
    return _Checked(check, _holdout_inputs(comparison) if needs_test else None)


def record_shown(user: User, failures: Iterable[CriticalFailure]) -> None:
    """That a failure is new tells of the baseline's verdict too, so they can rate neither blind."""
    record_exposure(user, [pk for each in failures for pk in (each.transcript_id, *each.baseline_ids)])


def _is_partial(comparison: Comparison) -> bool:
    """A check on a few chosen vignettes could tell their sealed verdicts one by one, which a draft cannot."""
    sides = zip((comparison.baseline, comparison.candidate), comparison.compared, strict=True)
    return any(each.sealed.any() and compared.mean() < MIN_COVERAGE for each, compared in sides)


def _holdout_inputs(comparison: Comparison) -> str:
    is_partial = _is_partial(comparison)
    verdicts = [
        (each.entries[row].pk, each.codes[row][each.codes[row] != NO_TURN].tobytes().hex())
        for each, compared in zip(
            (comparison.baseline, comparison.candidate), comparison.compared, strict=True
        )
        for row in np.flatnonzero(each.sealed & compared if is_partial else each.sealed).tolist()
    ]
    # Without the version: each import of verdicts makes another, and the same answers tell nothing more.
    return content_hash([ROUTE, sorted(verdicts)])


def _log_holdout_test(study: Study, judge: Judge, inputs: str, actor: User | None, is_allowed: bool) -> bool:
    """Once for these sealed verdicts, so a nightly check of unrated candidates adds nothing to the log."""
    logged = study.holdout_events.filter(detail__inputs=inputs)
    # Asked before the lock too, so that looking again waits for no writer and holds none up.
    if logged.exists():
        return False
    with locked(study):
        if logged.exists():
            return False
        if not is_allowed:
            raise NeedsHoldoutTest(
                "Some of these transcripts are sealed, so this check is a holdout test. "
                "It fixes the thresholds, and goes in the public log."
            )
        record_thresholds(study, actor)
        log_holdout_test(
            study, actor, judge=judge.name, version=judge.version.hash, route=ROUTE, inputs=inputs
        )
    return True


def _describe(judge: Judge, decision: str | None) -> CheckedJudge:
    if drift := drifted_at(judge.version):
        problem = f"it was found to have drifted on {drift.date().isoformat()}"
    elif decision is None:
        problem = (
            "its calibration is out of date"
            if latest_calibration(judge)
            else "it has not been through the gate"
        )
    else:
        problem = "" if decision == PASS else f"the gate’s decision was “{decision}”"
    text = f"is not validated: {problem}. Clinicians may see this differently" if problem else "is validated"
    return CheckedJudge(
        name=judge.name,
        version=judge.version.hash,
        validated=not problem,
        text=f"The judge {judge.name} {text}.",
    )


def _summary(decision: Decision, comparison: Comparison) -> str:
    if not comparison.shared:
        sides = {"baseline": comparison.baseline, "candidate": comparison.candidate}
        if unjudged := [name for name, each in sides.items() if not each.entries]:
            return f"The judge has scored no transcript of the {' or the '.join(unjudged)}. Run it on them first."
        return "No vignette is scored for both, so nothing can be compared. Put the same vignettes to both."
    if decision.verdict == "pass":
        return "The candidate is within the margin of the baseline, or better."
    is_regressed = decision.verdict == "regressed"
    causes = [rule.text for rule in decision.rules if (rule.regressed if is_regressed else not rule.holds)]
    return " ".join([*causes, str(decision.to_settle or "")]).strip()


def _notes(judge: Judge, comparison: Comparison) -> list[str]:
    notes = [] if comparison.rubric.risk_dimensions else [NO_RISK_DIMENSION]
    if not comparison.critical_cells:
        notes.append("The rubric has no critical item, so critical failures are not compared.")
    elif len({tuple(side.counts().tolist()) for side in comparison.sides}) > 1:
        notes.append("Where the two have unequal repeats, the sign tests take the same number from each.")
    entries = comparison.baseline.entries + comparison.candidate.entries
    if unpaired := sum(entry.vignette_id is None for entry in entries):
        notes.append(
            f"Transcripts with no vignette cannot be paired, and are in no figure: {unpaired:,} of them."
        )
    if judge.version.run_elsewhere:
        notes.append("The judge was run elsewhere, so Calibrant has none of its reasons.")
    return [
        *notes,
        *filter(None, [mixed_verdicts_warning(judge.version, with_unlisted=True)]),
        *model_warnings(judge.version),
    ]
