"""The steps that change the judge, and take no clinician's time."""

from dataclasses import replace

from analytics.guidance.planning import estimate_tuning
from analytics.judging_rated import offer_to_judge
from analytics.juries.choosing import kappa_of
from analytics.juries.making import MOST_MEMBERS, JuryPreview, preview_jury
from analytics.next_steps.situation import Situation
from analytics.next_steps.steps import NextStep, Promise, calls_in_words
from analytics.panels import load_panel, rows_for
from analytics.stats.gate import evaluate_gate
from analytics.stats.panel import responded
from judges.estimates import estimate_judging, plan_for
from judges.launch import is_runnable, to_judge
from judges.models import Judge
from judges.verdicts import packed_verdicts
from runs.estimates import estimate
from studies.errors import InputError
from studies.holdout import thresholds_of
from studies.models import Split

# A smaller gain in kappa is within the noise of choosing among three methods.
WORTHWHILE_GAIN = 0.02
_HOLDOUT_TOO = " The holdout must also grow before it can pass any judge."


def missing_verdicts(at: Situation) -> NextStep | None:
    # Only whether there is a verdict, which says nothing of what it is.
    holdout = load_panel(at.study, Split.HOLDOUT, at.judge.version).panel
    count = int((~responded(holdout.verdicts).any(axis=1)).sum())
    if not count or count <= thresholds_of(at.study).max_missing_verdicts * len(holdout):
        return None
    step = NextStep(
        name="verdicts",
        title="Fill in the missing verdicts",
        promise=Promise.NEEDED,
        reason=f"{at.judge.name} has no verdict on {count:,} of the {len(holdout):,} rated holdout transcripts, "
        "which alone keeps it from passing.",
        cost="They must be made elsewhere, and imported.",
        hours=0,
        url=at.url("data"),
        action="Import verdicts",
    )
    if is_runnable(at.judge.version) and (offer := offer_to_judge(at.judge, Split.HOLDOUT)):
        step.cost, step.cost_usd = f"About {calls_in_words(offer['estimate'])}.", offer["estimate"].cost
        step.url, step.action = at.url("launch", at.judge.pk, rated=Split.HOLDOUT), "Judge them"
        step.command = at.command("judge run", at.judge.name, "--rated", Split.HOLDOUT)
    return step


def jury(at: Situation) -> NextStep:
    members = _candidates(at)
    title = "Make a jury" if len(members) > 1 else "Fit the judge to the clinicians"
    try:
        preview = preview_jury(at.study, [each.name for each in members])
    except InputError as error:
        return NextStep(name="jury", title=title, promise=Promise.UNAVAILABLE, reason=str(error))
    promise, reason = _promise_of(at, preview)
    unjudged = [each.version for each in members if to_judge(each.version).exists()]
    calls = estimate(plan_for(each, to_judge(each)) for each in unjudged if is_runnable(each))
    cost = "Making it is free."
    cost += f" Its members’ missing verdicts take about {calls_in_words(calls)}." if calls.calls else ""
    cost += " Some verdicts must be imported." * any(not is_runnable(each) for each in unjudged)
    return NextStep(
        name="jury",
        title=title,
        promise=promise,
        reason=reason,
        cost=cost,
        hours=0,
        cost_usd=calls.cost,
        url=at.url("make-jury"),
        action="Make a jury" if len(members) > 1 else "Fit it",
        command=at.command("judge jury", _free_name(at), *(each.name for each in members)),
    )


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
    version, panel = at.judge.version, preview.panel
    if version.is_jury:
        loaded = load_panel(at.study, Split.TUNING, version).panel
        before = kappa_of(loaded, loaded.verdicts)
    else:
        tuning = at.study.transcripts.filter(cluster__split=Split.TUNING)
        own = rows_for(preview.transcript_ids, packed_verdicts(version, tuning), len(panel.rubric.cells))
        before = kappa_of(panel, own)
    after = kappa_of(panel, preview.answers)
    if before is None or after is None:
        return Promise.UNLIKELY, "The tuning split’s answers vary too little to measure a jury."
    found = (
        f"Cross-validated on the tuning split, a jury’s kappa is {after:.2f}, against {before:.2f} for "
        f"{at.judge.name}."
    )
    if after - before < WORTHWHILE_GAIN:
        return Promise.UNLIKELY, f"{found} That is no clear gain. A judge on another model may add one."
    rules = evaluate_gate(replace(panel, judge=preview.answers), thresholds_of(at.study))["rules"]
    measured = [rule for rule in rules if rule["value"] is not None and rule["direction"] == "at_least"]
    if missed := [rule for rule in measured if rule["value"] < rule["threshold"]]:
        return Promise.UNLIKELY, f"{found} It would still miss a rule (“{missed[0]['title']}”)."
    if at.unmet:
        return Promise.POSSIBLE, found + _HOLDOUT_TOO * (not at.clinicians_disagree)
    if all(rule["holds"] for rule in rules):
        return Promise.LIKELY, f"{found} There it meets every rule of the gate."
    return Promise.POSSIBLE, f"{found} That split does not show whether it would pass."


def _free_name(at: Situation) -> str:
    taken = set(at.study.judges.values_list("name", flat=True))
    names = ["jury", *(f"jury-{number}" for number in range(2, len(taken) + 3))]
    return next(name for name in names if name not in taken)


def tuning(at: Situation) -> NextStep:
    title, version = "Tune the judge’s guidance", at.judge.version
    try:
        trial = estimate_tuning(at.judge)
    except InputError as error:
        return NextStep(name="tuning", title=title, promise=Promise.UNAVAILABLE, reason=str(error))
    afresh = estimate_judging(version, to_judge(version, repeat=True))
    return NextStep(
        name="tuning",
        title=title,
        promise=Promise.POSSIBLE,
        reason="A model reads the judge’s disagreements with the clinicians and proposes guidance, which is "
        "offered only if it does better in a trial. It helps where the judge misreads a few items."
        + _HOLDOUT_TOO
        * bool(at.unmet and not at.clinicians_disagree),
        cost=f"About {calls_in_words(trial)}. A new version then needs up to {calls_in_words(afresh)}, to judge "
        "every transcript.",
        hours=0,
        cost_usd=None if trial.cost is None or afresh.cost is None else trial.cost + afresh.cost,
        url=at.url("tune", at.judge.pk),
        action="Tune it",
        command=at.command("judge tune", at.judge.name),
    )
