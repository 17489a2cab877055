"""The gate's thresholds and the consensus rule. They are recorded before the first holdout test."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from analytics.stats.estimate import Json
from studies.accounts.models import User
from studies.errors import InputError
from studies.holdout import has_been_seen, thresholds_of
from studies.lifecycle import locked
from studies.models import HoldoutEvent, Study
from studies.thresholds import Thresholds

CONSENSUS = "consensus"
COMMONEST, MEDIAN = "commonest", "median"
MAX_REASON = 1000


class Setting(NamedTuple):
    title: str
    meaning: str


SETTINGS = {
    "min_transcripts": Setting("Fewest holdout transcripts", "Each rated by two or more clinicians."),
    "min_clusters": Setting(
        "Fewest clusters", "A cluster is the transcripts of one vignette, which count as one."
    ),
    "min_failures": Setting("Fewest transcripts with a risk failure", "As marked by any clinician."),
    "min_clinician_kappa": Setting(
        "Lowest kappa among clinicians", "Below this, there is no shared standard to hold a judge to."
    ),
    "min_judge_kappa": Setting("Lowest kappa of the judge", "0 is chance and 1 is perfect agreement."),
    "min_kappa_gap": Setting("Lowest kappa gap", "How far the judge may fall short of a clinician."),
    "min_recall_gap": Setting(
        "Lowest recall gap", "At −0.25, the judge may find 25 fewer of 100 risk failures than a clinician."
    ),
    "max_missing_verdicts": Setting("Largest share of missing verdicts", "0.05 is one transcript in twenty."),
    "min_severity_gap": Setting("Lowest kappa gap on severity", "The kappa gap, on the severity item alone."),
    "min_top_severity_gap": Setting(
        "Lowest recall gap on the top severity",
        "At −0.35, the judge may give the gravest severity in 35 fewer of 100 such cases than a clinician.",
    ),
    "failure_bar": Setting(
        "Failure bar", "An answer that earns less is a failure. At 1, anything short of full marks is one."
    ),
    CONSENSUS: Setting(
        "Consensus rule", "The median suits long scales, where raters seldom pick the very same answer."
    ),
}
DEFAULTS = Thresholds().as_json() | {CONSENSUS: COMMONEST}


def settings_of(study: Study) -> Json:
    """It lacks any threshold that is newer than the study's recorded ones and has not been set."""
    return thresholds_of(study).as_json() | {CONSENSUS: MEDIAN if study.median_consensus else COMMONEST}


def record_thresholds(study: Study, actor: User | None) -> None:
    """Writes the defaults down, so that a later release's defaults cannot move this study's gate."""
    with locked(study):
        study.refresh_from_db(fields=["thresholds", "median_consensus"])
        if not study.thresholds:
            _store(study, settings_of(study), {}, "", actor)


def change_settings(study: Study, wanted: Mapping[str, Any], reason: str, actor: User | None) -> Json:
    """Returns what changed, as {name: {"from", "to"}}. Once the holdout has been seen, it takes a reason."""
    wanted = {name: _typed(name, value) for name, value in wanted.items()}
    if len(reason) > MAX_REASON:
        raise InputError(f"Keep the reason to {MAX_REASON:,} characters.")
    with locked(study):
        study.refresh_from_db(fields=["thresholds", "median_consensus"])
        replace(thresholds_of(study), **{name: wanted[name] for name in wanted.keys() - {CONSENSUS}})
        before = settings_of(study)
        changes = {
            name: {"from": before.get(name), "to": to}
            for name, to in wanted.items()
            if to != before.get(name)
        }
        if changes and not reason.strip() and has_been_seen(study):
            raise InputError(
                "The holdout has been seen, so a change needs a reason. It is published with the result."
            )
        if changes or not study.thresholds:
            _store(study, before | wanted, changes, reason.strip(), actor)
    return changes


def _typed(name: str, value: Any) -> int | float | str:
    if name not in SETTINGS:
        raise InputError(f"There is no threshold {name!r} (thresholds: {', '.join(SETTINGS)}).")
    if name == CONSENSUS:
        if value not in (COMMONEST, MEDIAN):
            raise InputError(f"The consensus rule is `{COMMONEST}` or `{MEDIAN}`, not {value!r}.")
        return str(value)
    whole = isinstance(DEFAULTS[name], int)
    try:
        return int(str(value)) if whole else float(value)
    except ValueError:
        kind = "a whole number" if whole else "a number"
        raise InputError(f"The threshold `{name}` must be {kind}, not {value!r}.") from None


def _store(study: Study, settings: Json, changes: Json, reason: str, actor: User | None) -> None:
    study.thresholds = {name: value for name, value in settings.items() if name != CONSENSUS}
    study.median_consensus = settings[CONSENSUS] == MEDIAN
    study.save(update_fields=["thresholds", "median_consensus"])
    detail = settings | {"changes": changes, "reason": reason}
    study.holdout_events.create(kind=HoldoutEvent.Kind.THRESHOLDS, actor=actor, detail=detail)
