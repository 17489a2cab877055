"""The step of making a jury, or of testing the one that has been made."""

from dataclasses import replace

from analytics.calibration import PASS, current_calibration
from analytics.juries.choosing import kappa_of
from analytics.juries.making import MOST_MEMBERS, JuryPreview, preview_jury, sample_warning
from analytics.next_steps.situation import Situation
from analytics.next_steps.steps import NextStep, Promise, calls_in_words
from analytics.panels import load_panel, rows_for, unsealed_before
from analytics.stats.estimate import Json
from analytics.stats.gate import evaluate_gate
from analytics.stats.panel import Panel
from judges.estimates import plan_for
from judges.launch import is_runnable, to_judge
from judges.models import Judge
from judges.verdicts import packed_verdicts
from runs.estimates import estimate
from studies.errors import InputError
from studies.holdout import thresholds_of
from studies.models import Split

# A smaller gain in kappa is within the noise of choosing among three methods.
WORTHWHILE_GAIN = 0.02
_ANOTHER_MODEL = "A judge on another model may help."


def jury(at: Situation) -> NextStep:
    members = _candidates(at)
    names, free_name = [each.name for each in members], _free_name(at)
    title = "Make a jury" if len(members) > 1 else "Fit the judge to the clinicians"
    try:
        preview = preview_jury(at.study, names)
    except InputError as error:
        return NextStep(name="jury", title=title, promise=Promise.UNAVAILABLE, reason=str(error))
    promise, reason = _promise_of(at, preview)
    cost, cost_usd = _cost_of_missing_verdicts(members)
    step = NextStep(
        name="jury",
        title=title,
        promise=promise,
        reason=reason,
        cost=f"Making it is free.{cost} {sample_warning(at.study)}".strip(),
        hours=0,
        cost_usd=cost_usd,
        url=at.url("make-jury", name=free_name, member=names),
        action="Make a jury" if len(members) > 1 else "Fit it",
        command=at.command("judge jury", free_name, *names),
    )
    if not (made := preview.existing):
        return step
    result = current_calibration(at.study, made)
    if made.version == at.judge.version or (result and result.decision != PASS):
        reason = f"That would only repeat {made.name}, which has not passed. {_ANOTHER_MODEL}"
        return NextStep(name="jury", title=title, promise=Promise.UNAVAILABLE, reason=reason)
    if result:
        step.title, step.promise = f"Publish with {made.name}", Promise.LIKELY
        step.reason, step.cost = "That jury has passed the gate.", cost.strip()
        step.url, step.action = at.url("publish"), "Publish"
        step.command = at.command("publish", "--judge", made.name)
    elif at.unmet:
        # A test would be logged, and could only be inconclusive.
        step.title, step.cost = f"Plan the holdout for {made.name}", f"That jury is made already.{cost}"
        step.url, step.action = at.url("holdout-plan", judge=made.name), "Plan the holdout"
        step.command = at.command("plan", "--judge", made.name)
    else:
        step.title, step.cost = f"Test {made.name}", f"That jury is made already. Each test is logged.{cost}"
        step.url, step.action = at.url("calibration"), "Go to the gate"
        step.command = at.command("calibrate", made.name)
    return step


def _cost_of_missing_verdicts(members: list[Judge]) -> tuple[str, float | None]:
    unjudged = [each for each in members if to_judge(each.version).exists()]
    calls = estimate(
        plan_for(each.version, to_judge(each.version)) for each in unjudged if is_runnable(each.version)
    )
    cost = f" Its members’ missing verdicts take about {calls_in_words(calls)}." if calls.calls else ""
    for each in unjudged:
        if not is_runnable(each.version):
            count = to_judge(each.version).count()
            cost += (
                f" {each.name} lacks {count:,} verdict{'s' * (count != 1)}, which only an import can give."
            )
    return cost, calls.cost


def _candidates(at: Situation) -> list[Judge]:
    """Those with verdicts on most of the rated tuning split, since a jury is fitted where all of them have one."""
    rated = load_panel(at.study, Split.TUNING).transcript_ids
    counts = {}
    for judge in at.study.judges.filter(version__rubric_version=at.study.rubric_version_id):
        if not (judge.version.is_jury or judge.version.is_auxiliary):
            judged = judge.version.verdicts.filter(counts=True, transcript__cluster__split=Split.TUNING)
            counts[judge.version_id] = (
                judge,
                len(set(rated).intersection(judged.values_list("transcript", flat=True))),
            )
    most = max((count for _, count in counts.values()), default=0)
    return [judge for judge, count in counts.values() if count >= 0.8 * most][:MOST_MEMBERS]


def _promise_of(at: Situation, preview: JuryPreview) -> tuple[Promise, str]:
    own, jury = _own_answers(at, preview), replace(preview.panel, judge=preview.answers)
    before, after = kappa_of(own, own.verdicts), kappa_of(jury, jury.verdicts)
    if before is None or after is None:
        return Promise.UNLIKELY, "The tuning split’s answers vary too little to measure a jury."
    found = (
        f"Cross-validated on the tuning split, a jury’s kappa is {after:.2f}, against {before:.2f} for "
        f"{at.judge.name}."
    )
    thresholds = thresholds_of(at.study)
    rules = evaluate_gate(jury, thresholds)["rules"]
    missed = _missed(rules)
    if after - before < WORTHWHILE_GAIN:
        # Kappa is not all: a jury can mend a blind spot, such as the top severity, and gain none.
        if missed or not (mended := _missed(evaluate_gate(own, thresholds)["rules"])):
            return Promise.UNLIKELY, f"{found} That is no clear gain. {_ANOTHER_MODEL}"
        found += f" It mends a rule that {at.judge.name} misses (“{mended[0]}”)."
    if missed:
        return Promise.UNLIKELY, f"{found} It would still miss a rule (“{missed[0]}”)."
    made = preview.existing
    if at.holdout_unsealed and (not made or unsealed_before(at.study, made.version).exists()):
        return Promise.POSSIBLE, found + at.holdout_unsealed
    if at.unmet:
        return Promise.POSSIBLE, found + at.holdout_too_small
    if all(rule["holds"] for rule in rules):
        return Promise.LIKELY, f"{found} There it meets every rule of the gate."
    return Promise.POSSIBLE, f"{found} That split does not show whether it would pass."


def _own_answers(at: Situation, preview: JuryPreview) -> Panel:
    version, panel = at.judge.version, preview.panel
    if version.is_jury:
        return load_panel(at.study, Split.TUNING, version).panel
    packed = packed_verdicts(version, at.study.transcripts.filter(cluster__split=Split.TUNING))
    return replace(panel, judge=rows_for(preview.transcript_ids, packed, len(panel.rubric.cells)))


def _missed(rules: list[Json]) -> list[str]:
    """The titles of those that the estimate itself misses."""
    measured = [rule for rule in rules if rule["value"] is not None and rule["direction"] == "at_least"]
    return [rule["title"] for rule in measured if rule["value"] < rule["threshold"]]


def _free_name(at: Situation) -> str:
    taken = set(at.study.judges.values_list("name", flat=True))
    names = ["jury", *(f"jury-{number}" for number in range(2, len(taken) + 3))]
    return next(name for name in names if name not in taken)
