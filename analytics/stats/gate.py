"""The decision on whether a judge rates as well as a clinician."""

import operator

import numpy as np

from analytics.stats import coefficients, judged
from analytics.stats import gate_wording as wording
from analytics.stats.estimate import Json, plain
from analytics.stats.failures import Failures
from analytics.stats.figures import KAPPA_GAP, replicates
from analytics.stats.jackknife import Replicates
from analytics.stats.panel import Panel, responded
from analytics.stats.scores import risk_cells
from analytics.stats.tally import Tally, scored_items
from analytics.stats.top_severity import (
    FEWEST_FOR_A_BOUND,
    FEWEST_TO_TEST,
    TOP_SEVERITY_RULE,
    top_severity_clusters,
    top_severity_recall,
)
from studies.rubrics.codes import FAILED
from studies.thresholds import Thresholds

ONE_SIDED = 0.95


def evaluate_gate(holdout_panel: Panel, thresholds: Thresholds) -> Json:
    panel, rubric = holdout_panel, holdout_panel.rubric
    tally, failures = Tally.of(panel), Failures.of(panel, thresholds.failure_bar)
    preconditions = _in_force(_preconditions(panel, tally, failures, thresholds))
    rules = _in_force(_rules(panel, tally, failures, thresholds))
    unmet, missed = _not_holding(preconditions), _not_holding(rules)
    if unmet:
        decision, summary = "inconclusive", f"The holdout cannot yet decide, as it falls short on: {unmet}."
    elif missed:
        decision, summary = "fail", f"The judge did not pass, as the holdout does not show that: {missed}."
    elif thresholds.are_loosened:
        decision, summary = "pass", "The judge passed, under thresholds that are looser than the defaults."
    else:
        decision, summary = "pass", "The judge passed: on the holdout it rates about as well as a clinician."
    skipped = [] if rubric.risk_dimensions else [wording.NO_RISK_DIMENSION]
    skipped += [] if rubric.severity_item else [wording.NO_SEVERITY_ITEM]
    if few := top_severity_note(panel, thresholds):
        skipped.append(few)
        if decision == "pass" and not any(rule["name"] == TOP_SEVERITY_RULE for rule in rules):
            summary = f"{summary} {wording.TOP_SEVERITY_UNTESTED}"
    return {
        "verdict": decision,
        "summary": summary,
        "rules": rules,
        "preconditions": preconditions,
        "skipped": skipped,
    }


def check_preconditions(panel: Panel, thresholds: Thresholds) -> list[Json]:
    """Whether the clinicians' ratings can decide anything. Nothing here depends on the judge."""
    failures = Failures.of(panel, thresholds.failure_bar)
    return _in_force(_preconditions(panel, Tally.of(panel), failures, thresholds))


def top_severity_note(panel: Panel, thresholds: Thresholds) -> str:
    """A sentence, if the holdout has too few cases of the top severity for a bound. It reads no verdict."""
    item = panel.rubric.severity_item
    if not item or thresholds.min_top_severity_gap is None:
        return ""
    top = panel.rubric.cells_of[item][0].scale.options[-1]
    return wording.few_top_severity_cases(top.title, top_severity_clusters(panel))


def fewest_clusters(rule: str, thresholds: Thresholds) -> int:
    """For a bound. Only clusters with a failure bear on recall, and failures have their own, lower, minimum."""
    return 2 if rule in ("failure_recall_gap", TOP_SEVERITY_RULE) else thresholds.min_clusters


def _preconditions(panel: Panel, tally: Tally, failures: Failures, thresholds: Thresholds) -> list[Json]:
    shared = panel.rated.sum(axis=1) >= 2
    checks = [
        _at_least("transcripts", int(shared.sum()), thresholds.min_transcripts),
        _at_least("clusters", len(np.unique(panel.clusters[shared])), thresholds.min_clusters),
    ]
    if panel.rubric.risk_dimensions:
        failing = shared & failures.marked[:, risk_cells(panel.rubric)].any(axis=1)
        checks.append(_at_least("failures", int(failing.sum()), thresholds.min_failures))
    kappa = replicates(tally, coefficients.kappa, scored_items(panel.rubric)).estimate()
    reason = kappa.reason if kappa.value is None else None
    checks.append(_at_least("clinician_kappa", plain(kappa.value), thresholds.min_clinician_kappa, reason))
    if len(panel) and not shared.any():
        return [check | {"advice": wording.NO_SECOND_RATING} for check in checks]
    return checks


def _rules(panel: Panel, tally: Tally, failures: Failures, thresholds: Thresholds) -> list[Json]:
    rubric = panel.rubric
    scored = scored_items(rubric)
    rules = [
        _bounded(
            "judge_kappa",
            replicates(tally, judged.judge_kappa, scored),
            thresholds.min_judge_kappa,
            thresholds,
        ),
        _bounded("kappa_gap", replicates(tally, KAPPA_GAP, scored), thresholds.min_kappa_gap, thresholds),
    ]
    if rubric.risk_dimensions:
        judge, clinicians = failures.recall(risk_cells(rubric)[:, None])
        rules.append(
            _bounded("failure_recall_gap", judge - clinicians, thresholds.min_recall_gap, thresholds)
        )
    rules.append(_missing_verdicts(panel, thresholds.max_missing_verdicts))
    if rubric.severity_item:
        gap = replicates(tally, KAPPA_GAP, [list(rubric.items).index(rubric.severity_item)])
        rules.append(_bounded("severity_kappa_gap", gap, thresholds.min_severity_gap, thresholds))
        rules += top_severity_rule(panel, thresholds)
    return rules


def checks_of_event(tally: Tally, cases: int, thresholds: Thresholds, *, judged_too: bool) -> list[Json]:
    """The tally's one item is whether it happens. Agreement on a few `cases` would give a bound of 1."""
    kappa = replicates(tally, coefficients.kappa, [0])
    own = kappa.estimate()
    reason = own.reason if own.value is None else None
    checks = [
        _at_least("clusters", int(kappa.clusters[0]), thresholds.min_clusters),
        _at_least("events", cases, thresholds.min_failures),
        _at_least("clinician_kappa", plain(own.value), thresholds.min_clinician_kappa, reason),
    ]
    if judged_too:
        judge, gap = (replicates(tally, figure, [0]) for figure in (judged.judge_kappa, KAPPA_GAP))
        checks.append(_bounded("judge_kappa", judge, thresholds.min_judge_kappa, thresholds))
        checks.append(_bounded("kappa_gap", gap, thresholds.min_kappa_gap, thresholds))
    return checks


def top_severity_rule(panel: Panel, thresholds: Thresholds) -> list[Json]:
    """Such cases are rare, and a study cannot always find more, so having few never blocks the gate."""
    judge, clinicians = top_severity_recall(panel)
    gap, threshold = judge - clinicians, thresholds.min_top_severity_gap
    if gap.clusters[0] >= FEWEST_FOR_A_BOUND:
        return [_bounded(TOP_SEVERITY_RULE, gap, threshold, thresholds)]
    if gap.clusters[0] >= FEWEST_TO_TEST:
        return [_at_least(TOP_SEVERITY_RULE, plain(gap.estimate().value), threshold)]
    return []


def _in_force(checks: list[Json]) -> list[Json]:
    """A threshold is None if it is newer than the study's recorded ones."""
    return [check for check in checks if check["threshold"] is not None]


def _missing_verdicts(panel: Panel, threshold: float) -> Json:
    verdicts = panel.verdicts[panel.rated.any(axis=1)]
    missing = ~responded(verdicts).any(axis=1) | (verdicts == FAILED).any(axis=1)
    share = float(missing.mean()) if len(missing) else None
    reason = "No holdout transcript has been rated." if share is None else None
    return _check("missing_verdicts", share, share, threshold, reason, "at_most")


def _at_least(name: str, value: float | None, threshold: float | None, reason: str | None = None) -> Json:
    return _check(name, value, value, threshold, reason)


def _bounded(name: str, figure: Replicates, threshold: float | None, thresholds: Thresholds) -> Json:
    estimate = figure.estimate(fewest_clusters(name, thresholds), ONE_SIDED)
    value, bound = plain(estimate.value), plain(estimate.low)
    check = _check(name, value, bound, threshold, estimate.reason)
    if value is None or bound is None:
        check["advice"] = wording.NO_BOUND
    elif threshold is not None and bound < threshold <= value:
        check["advice"] = f"{wording.ONLY_UNCERTAIN} {check['advice']}"
    return check | {"clusters": int(figure.clusters[0]), "standard_error": plain(figure.error[0])}


def _check(
    name: str,
    value: float | None,
    bound: float | None,
    threshold: float | None,
    reason: str | None,
    direction: str = "at_least",
) -> Json:
    """`bound` is what meets the threshold or not: for a check with no interval, the value itself."""
    title, advice = wording.WORDING[name]
    meets = operator.ge if direction == "at_least" else operator.le
    holds = bound is not None and threshold is not None and meets(bound, threshold)
    return {
        "name": name,
        "title": title,
        "value": value,
        "bound": bound,
        "threshold": threshold,
        "direction": direction,
        "holds": holds,
        "reason": reason,
        "advice": None if holds else advice,
    }


def _not_holding(checks: list[Json]) -> str:
    titles = [check["title"] for check in checks if not check["holds"]]
    return "; ".join(title[0].lower() + title[1:] for title in titles)
