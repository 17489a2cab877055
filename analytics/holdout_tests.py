"""A judge's figures on holdout transcripts are shown or stored only once this has logged the holdout test."""

from analytics.panels import StudyPanel, load_panel
from analytics.stats.estimate import Json
from analytics.thresholds import SETTINGS, record_thresholds
from judges.models import Judge
from judges.versions import require_current_rubric
from studies.accounts.models import User
from studies.hashing import content_hash
from studies.holdout import SHOWS_THE_HOLDOUT, log_holdout_test, thresholds_of
from studies.lifecycle import locked
from studies.models import HoldoutEvent, Split, Study
from studies.transcripts.sealing import unseal

_ROUTES = {"calibrate": "through the gate", "agreement": "as agreement figures"}


def judged_panel(
    study: Study, judge: Judge, split: str, actor: User | None, route: str, *, once: bool = False
) -> StudyPanel:
    require_current_rubric(study, judge)
    loaded = load_panel(study, split, judge.version)
    log_if_on_holdout(study, judge, loaded, actor, route, once=once)
    return loaded


def log_if_on_holdout(
    study: Study, judge: Judge, loaded: StudyPanel, actor: User | None, route: str, *, once: bool = False
) -> None:
    """Before any figure from this panel is shown or stored.

    With `once`, figures that were logged before are not logged again, since they tell nothing more.
    """
    log_test(study, judge, holdout_inputs(study, judge, loaded, route), actor, route, once=once)


def holdout_inputs(study: Study, judge: Judge, loaded: StudyPanel, route: str) -> str | None:
    """A hash of all that this panel's figures come from. None if it has no holdout transcript."""
    holdout = set(study.clusters.filter(split=Split.HOLDOUT).values_list("pk", flat=True))
    return (
        _inputs(study, judge, loaded, route) if holdout.intersection(loaded.panel.clusters.tolist()) else None
    )


def log_test(
    study: Study, judge: Judge, inputs: str | None, actor: User | None, route: str, *, once: bool = False
) -> None:
    """As `log_if_on_holdout`, for figures that were kept along with their `holdout_inputs`."""
    if inputs is None:
        return
    version = judge.version.hash
    with locked(study):
        record_thresholds(study, actor)
        if not (once and study.holdout_events.filter(detail__inputs=inputs).exists()):
            log_holdout_test(study, actor, judge=judge.name, version=version, route=route, inputs=inputs)


def _inputs(study: Study, judge: Judge, loaded: StudyPanel, route: str) -> str:
    panel = loaded.panel
    answers = [
        codes.tobytes().hex()
        for codes in (panel.clinicians, panel.judge, panel.adjudicated)
        if codes is not None
    ]
    settings = [panel.median_consensus, thresholds_of(study).failure_bar]
    return content_hash([route, judge.version.hash, loaded.transcript_ids, answers, settings])


def open_holdout(study: Study, actor: User | None) -> int:
    """Unsealing shows more than any holdout test, so the thresholds are recorded before it too."""
    with locked(study):
        record_thresholds(study, actor)
        return unseal(study, actor)


def public_log(study: Study) -> list[Json]:
    """The holdout's log, oldest first. It names no person and no transcript, so it can be published.

    Every entry has `at` (ISO 8601), `kind` (`look` for a holdout test, `thresholds`, `unseal` or `listing`),
    `text` (a sentence) and `late_change`: a change of thresholds or listing made after the holdout was first seen.
    """
    return [entry for entry, _ in log_with_actors(study)]


def log_with_actors(study: Study) -> list[tuple[Json, User | None]]:
    entries, seen = [], False
    for event in study.holdout_events.select_related("actor"):
        entry = {"at": event.at.isoformat(timespec="seconds"), "kind": event.kind, "late_change": False}
        entries.append((entry | _describe(event, seen), event.actor))
        seen = seen or event.kind in SHOWS_THE_HOLDOUT
    return entries


def _describe(event: HoldoutEvent, seen: bool) -> Json:
    detail = event.detail
    where = ", in another edition" * ("in_another_edition" in detail)
    if event.kind == HoldoutEvent.Kind.TEST:
        route = _ROUTES.get(detail["route"], f"by {detail['route']}")
        text = (
            f"Holdout test of the judge {detail['judge']}, version {detail['version'][:8]}, {route}{where}."
        )
        return {"text": text, "judge": detail["judge"], "version": detail["version"]}
    if event.kind == HoldoutEvent.Kind.UNSEAL:
        count = detail["clusters"]
        clusters = f"{count:,} cluster{'s' * (count != 1)}"
        if detail.get("moved_to_tuning"):
            return {
                "text": f"An import moved {clusters} from the holdout to the tuning split.",
                "clusters": count,
            }
        return {"text": f"Unsealed the verdicts on {clusters}{where}.", "clusters": count}
    when = "after the holdout had been seen" if seen else "before any holdout test"
    if event.kind == HoldoutEvent.Kind.LISTING:
        count, verb = detail["transcripts"], "Unlisted" if detail["unlisted"] else "Listed"
        text = (
            f"{verb}, {when}: {count:,} holdout transcript{'s' * (count != 1)}, "
            f"{detail['rated']:,} of them rated. Reason: {detail['reason']}"
        )
        return detail | {"text": text, "late_change": seen}
    changes, reason = detail.get("changes", {}), detail.get("reason", "")
    listed = "; ".join(
        f"{setting.title.lower()} {_change_in_words(changes[name])}"
        for name, setting in SETTINGS.items()
        if name in changes
    )
    text = f"Changed, {when}: {listed}." if changes else "Recorded the default thresholds."
    return {
        "text": f"{text} Reason: {reason}" if reason else text,
        "late_change": seen and bool(changes),
        "changes": changes,
        "reason": reason,
    }


def _change_in_words(change: Json) -> str:
    return f"set to {change['to']}" if change["from"] is None else f"from {change['from']} to {change['to']}"
