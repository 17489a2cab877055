"""How many holdout transcripts are likely to settle the gate."""

from math import ceil

import numpy as np

from analytics.stats.estimate import Json
from analytics.stats.gate import (
    ONE_SIDED,
    check_preconditions,
    evaluate_gate,
    fewest_clusters,
    top_severity_note,
)
from analytics.stats.panel import Panel
from analytics.stats.special import stdtrit
from analytics.stats.top_severity import FEWEST_FOR_A_BOUND, top_severity_clusters
from studies.thresholds import Thresholds

POWER = 0.8
# Beyond this the estimate is so close to its threshold that a count would be noise.
MAX_TRANSCRIPTS = 5000
_MIN_EVIDENCE = 10
_COUNTED = ("transcripts", "clusters", "failures")


def plan(evidence: Panel, thresholds: Thresholds, holdout: Panel | None = None) -> Json:
    """Projects from `evidence`, supposing that new transcripts resemble it.

    Pass the tuning split as `evidence` to plan without a holdout test. Of `holdout`, only the clinicians'
    ratings are read; without it, the evidence is taken to be the holdout. Counts are of doubly rated transcripts.
    """
    seen = _by_name(check_preconditions(evidence, thresholds))
    held = seen if holdout is None else _by_name(check_preconditions(holdout, thresholds))
    size, have = seen["transcripts"]["value"], held["transcripts"]["value"]
    needs = [_count_need(held[name], seen[name]["value"], size, have) for name in _COUNTED if name in held]
    # The gate reads the holdout's own kappa, so that is the better guide once there is enough of it.
    kappa = (held if have >= _MIN_EVIDENCE else seen)["clinician_kappa"]
    needs.append(_need(kappa, have) if kappa["holds"] else _no_count(kappa))
    if evidence.judge is not None:
        rules = evaluate_gate(evidence, thresholds)["rules"]
        needs += [_rule_need(rule, size, have, thresholds) for rule in rules]
    blocked = [need for need in needs if need["transcripts"] is None]
    if blocked and not size and not have:
        more = None
        summary = (
            "There is nothing to project from until transcripts have two ratings. The gate needs two clinicians "
            f"to rate at least {thresholds.min_transcripts} of the holdout, in {thresholds.min_clusters} clusters."
        )
    elif blocked:
        # A title alone would read as a finding.
        more, summary = (
            None,
            f"There is no count for the check “{blocked[0]['title']}”. {blocked[0]['reason']}",
        )
    else:
        more = max(0, max(need["transcripts"] for need in needs) - have)
        goal = "meet the gate's minimums" if evidence.judge is None else "settle the gate"
        summary = (
            f"Having two clinicians rate about {more} more of the holdout is likely to {goal}."
            if more
            else f"The holdout is likely to be large enough to {goal}."
        )
    notes = _top_severity_notes(evidence, evidence if holdout is None else holdout, size, thresholds)
    return {"have": have, "more": more, "summary": summary, "needs": needs, "notes": notes}


def _top_severity_notes(evidence: Panel, holdout: Panel, size: int, thresholds: Thresholds) -> list[str]:
    """No part of the count, since the gate decides without more of these cases."""
    if not (few := top_severity_note(holdout, thresholds)):
        return []
    if not (seen := top_severity_clusters(evidence)):
        return [f"{few} Add vignettes of that severity."]
    more = ceil((FEWEST_FOR_A_BOUND - top_severity_clusters(holdout)) * size / seen)
    return [
        f"{few} About {more:,} more transcripts like those so far would give a bound, "
        "or fewer if they are chosen for risk."
    ]


def _by_name(checks: list[Json]) -> dict[str, Json]:
    return {check["name"]: check for check in checks}


def _need(check: Json, transcripts: int | None, reason: str | None = None) -> Json:
    return {"name": check["name"], "title": check["title"], "transcripts": transcripts, "reason": reason}


def _no_count(check: Json) -> Json:
    if check["value"] is None:
        return _need(check, None, "There are too few ratings so far to project from.")
    return _need(
        check, None, "The estimate itself misses the threshold, so more ratings are unlikely to help."
    )


def _count_need(check: Json, seen: int, size: int, have: int) -> Json:
    short = check["threshold"] - check["value"]
    if short <= 0:
        return _need(check, have)
    if not seen:
        return _need(check, None, "There is none in the ratings so far, so there is no rate to project from.")
    return _need(check, have + ceil(short * size / seen))


def _rule_need(rule: Json, size: int, have: int, thresholds: Thresholds) -> Json:
    if "standard_error" not in rule:
        return _need(rule, have) if rule["holds"] else _no_count(rule)
    if rule["standard_error"] is None or rule["clusters"] < _MIN_EVIDENCE:
        return _no_count(rule | {"value": None})
    margin = rule["value"] - rule["threshold"]
    if margin <= 0:
        return _no_count(rule)
    # The standard error shrinks with the square root of the size.
    sizes = np.arange(1, MAX_TRANSCRIPTS + 1)
    degrees = np.maximum(rule["clusters"] * sizes / size - 1, 1)
    needed = (stdtrit(degrees, ONE_SIDED) + stdtrit(degrees, POWER)) * rule["standard_error"]
    enough = sizes[needed * np.sqrt(size / sizes) <= margin]
    if not len(enough):
        return _need(
            rule, None, "The estimate is too close to the threshold for any practical number to tell."
        )
    # However wide the margin, the gate gives the rule no bound until enough clusters bear on it.
    fewest = ceil(fewest_clusters(rule["name"], thresholds) * size / rule["clusters"])
    return _need(rule, max(int(enough[0]), fewest))
