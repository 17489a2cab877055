"""The steps that complete or tune the judge, and take no clinician's time."""

from analytics.guidance.planning import plan_tuning
from analytics.judging_rated import offer_to_judge
from analytics.next_steps.situation import Situation
from analytics.next_steps.steps import NextStep, Promise, calls_in_words
from analytics.panels import load_panel
from analytics.stats.panel import responded
from judges.estimates import estimate_judging
from judges.launch import is_runnable, to_judge
from judges.models import JudgeVersion
from runs.estimates import CostEstimate
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.holdout import thresholds_of
from studies.models import Split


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


@computed_once
def _judging_afresh(version: JudgeVersion) -> CostEstimate:
    return estimate_judging(version, to_judge(version, repeat=True))


def tuning(at: Situation) -> NextStep:
    title, version = "Tune the judge’s guidance", at.judge.version
    try:
        plan = plan_tuning(at.judge)
    except InputError as error:
        return NextStep(name="tuning", title=title, promise=Promise.UNAVAILABLE, reason=str(error))
    trial, afresh = plan.estimate, _judging_afresh(version)
    return NextStep(
        name="tuning",
        title=title,
        promise=Promise.POSSIBLE,
        reason="A model reads the judge’s disagreements with the clinicians and proposes guidance, which is "
        "offered only if it does better in a trial. It helps where the judge misreads a few items."
        + (at.holdout_unsealed or at.holdout_too_small),
        cost=f"About {calls_in_words(trial)}. A new version then needs up to {calls_in_words(afresh)}, to judge "
        f"every transcript. {plan.sample_warning}".strip(),
        hours=0,
        cost_usd=None if trial.cost is None or afresh.cost is None else trial.cost + afresh.cost,
        url=at.url("tune", at.judge.pk),
        action="Tune it",
        command=at.command("judge tune", at.judge.name),
    )
