"""Which result to go on from, and the steps from it in order of promise."""

from analytics.calibration import PASS, current_calibration, latest_calibration
from analytics.gate_result import GateResult
from analytics.next_steps import better_judge, jury, more_ratings
from analytics.next_steps.situation import Situation
from analytics.next_steps.steps import NextStep, Promise
from judges.models import Judge
from studies.computed.cache import computed_once
from studies.models import Study

_STEPS = [
    more_ratings.clinicians_first,
    better_judge.missing_verdicts,
    jury.jury,
    more_ratings.larger_holdout,
    more_ratings.corrected_scores,
]


def next_steps(study: Study, judge: Judge) -> list[NextStep]:
    """Empty unless the judge's latest result is a fail or inconclusive. Of two as promising, the quicker is first."""
    if not (result := _unpassed_result(study, judge)):
        return []
    # Tuning's cost depends on the date, so that step is not kept with the rest.
    steps = [*_steps(study, judge, result), better_judge.tuning(Situation(study, judge, result))]
    return sorted(steps, key=lambda step: (list(Promise).index(step.promise), step.hours or 0))


@computed_once
def _steps(study: Study, judge: Judge, result: GateResult) -> list[NextStep]:
    situation = Situation(study, judge, result)
    return list(filter(None, (step(situation) for step in _STEPS)))


def nearest_to_passing(study: Study) -> Judge | None:
    """Of the judges that were tested and did not pass. None while any judge has a current pass."""
    judges = list(study.judges.select_related("version"))
    results = {judge: _unpassed_result(study, judge) for judge in judges}
    kappas = {judge: _kappa(result) for judge, result in results.items() if result}
    if not kappas or any(current_calibration(study, judge) for judge in judges if judge not in kappas):
        return None
    return max(kappas, key=kappas.__getitem__)


def _unpassed_result(study: Study, judge: Judge) -> GateResult | None:
    """Even one that is out of date, since taking a step, such as rating more, is what puts it so."""
    latest = latest_calibration(judge)
    if not latest or latest.decision == PASS or judge.version.spec["rubric"] != study.rubric_version.hash:
        return None
    return GateResult.read(latest.result)


def _kappa(result: GateResult) -> float:
    figures = result.agreement.judge
    return (figures.kappa_all_rated or figures.kappa).value or 0
