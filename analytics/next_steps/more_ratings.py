"""The steps that take clinicians' time."""

from math import ceil

from analytics.correction.plan import PlanOptions
from analytics.correction.planning import minutes_each, plan_correction
from analytics.next_steps.situation import Situation
from analytics.next_steps.steps import NextStep, Promise, calls_in_words
from analytics.panels import load_panel
from analytics.stats.gate import check_preconditions
from analytics.stats.planner import plan
from analytics.tuning import find_version, named_versions, plan_holdout
from judges.estimates import estimate_judging
from judges.launch import is_runnable, to_judge
from studies.holdout import thresholds_of
from studies.models import Split


def clinicians_first(at: Situation) -> NextStep | None:
    if not at.clinicians_disagree:
        return None
    check = at.unmet["clinician_kappa"]
    return NextStep(
        name="clinicians",
        title="Bring the clinicians into agreement",
        promise=Promise.NEEDED,
        reason=f"Their kappa on the holdout is {check['value']:.2f}, and {check['threshold']:.2f} is needed. "
        "Until then no judge can pass. Reword the items on which they differ most, and practise them.",
        cost="The reworded questions are rated again.",
        url=at.url("agreement"),
        action="See where they differ",
        command=at.command("agreement"),
    )


def larger_holdout(at: Situation) -> NextStep:
    step = NextStep(
        name="holdout",
        title="Rate more of the holdout",
        promise=Promise.UNLIKELY,
        reason="",
        url=at.url("holdout-plan", judge=at.judge.name),
        action="Plan the holdout",
        command=at.command("plan", "--judge", at.judge.name),
    )
    missed = [rule for rule in at.result.rules if not rule.holds and rule.name != "missing_verdicts"]
    # On a holdout that cannot yet decide, an estimate is no evidence.
    hopeless = [rule for rule in missed if rule.value is not None and rule.value <= rule.threshold]
    if hopeless and at.result.verdict == "fail":
        step.reason = (
            f"The judge’s own estimate misses a rule (“{hopeless[0].title}”), and more ratings would only "
            "confirm that."
        )
        return step
    projected = plan_holdout(at.study, find_version(named_versions(at.study), at.judge.name))
    if projected["more"] is not None and (projected["more"] or not missed):
        step.promise, step.reason, more = Promise.LIKELY, projected["summary"], projected["more"]
    elif at.unmet and not at.clinicians_disagree:
        more = _to_meet_the_minimums(at)
        step.promise = Promise.POSSIBLE
        step.reason = (
            f"The gate cannot decide until two clinicians have rated at least {more:,} more of the holdout. "
            "The ratings so far do not show that this judge would then pass."
        )
    else:
        step.promise = Promise.POSSIBLE if projected["more"] == 0 else Promise.UNLIKELY
        step.reason = (
            "The judge’s estimates meet the rules, but their bounds do not. It did better on the tuning split, "
            "so that gives no count of the ratings needed."
            if projected["more"] == 0
            else projected["summary"]
        )
        return step
    if not more:
        step.title, step.reason = "Test the judge again", f"{step.reason} Each test is logged."
        step.url, step.action = at.url("calibration"), "Go to the gate"
        step.command = at.command("calibrate", at.judge.name)
    step.hours, step.cost = _cost_of_rating(at, more) if more else (0, "No more ratings.")
    return step


def _cost_of_rating(at: Situation, more: int) -> tuple[float, str]:
    """Of giving that many more holdout transcripts two ratings."""
    holdout, share = load_panel(at.study, Split.HOLDOUT).panel, at.study.holdout_share or 1
    seconds = min(more, int((holdout.rated.sum(axis=1) == 1).sum()))
    # A round is drawn from both splits, so the tuning split's part of it must be rated too.
    drawn = ceil((more - seconds) / share)
    ratings = seconds + 2 * drawn
    hours = round(ratings * minutes_each(at.study, PlanOptions())[0] / 60, 1)
    cost = f"About {ratings:,} ratings, or {hours:,.1f} hours."
    if seconds:
        cost += (
            f" That counts a second rating for {seconds:,} of the holdout. A new round draws only unrated "
            "transcripts, so import any that are not assigned already."
        )
    if drawn:
        cost += (
            f" Draw a round of {drawn:,} with two raters each, as {share:.0%} of it will be in the holdout."
        )
    # Not drafts, which a kept figure must not rest on.
    rated = at.study.assignments.filter(ratings__revision__isnull=False).values("transcript")
    unrated = at.study.transcripts.listed().filter(erased_at=None).exclude(pk__in=rated)
    if (lacking := drawn - unrated.count()) > 0:
        cost += f" The study needs {lacking:,} more transcripts for that, so import or simulate some."
    return hours, cost


def _to_meet_the_minimums(at: Situation) -> int:
    holdout = load_panel(at.study, Split.HOLDOUT).panel
    projected = plan(load_panel(at.study).panel, thresholds_of(at.study), holdout)
    counts = [need["transcripts"] - projected["have"] for need in projected["needs"] if need["transcripts"]]
    short = [
        each["threshold"] - each["value"] for name, each in at.unmet.items() if name != "clinician_kappa"
    ]
    return int(max([*counts, *short, 1]))


def corrected_scores(at: Situation) -> NextStep:
    planned = plan_correction(at.study, at.judge)
    step = NextStep(
        name="corrected",
        title="Correct the judge’s scores",
        promise=Promise.LIKELY,
        reason="Clinicians rate a random sample of each configuration, and the leaderboard gives what they "
        "would have scored. The judge need not pass.",
        cost=planned.summary,
        hours=planned.hours,
        cost_usd=0,
        url=at.url("corrected-scores", judge=at.judge.name),
        action="Plan the sample",
        command=at.command("sample plan", at.judge.name),
    )
    if not any(row.chosen for row in planned.configurations):
        return NextStep(name=step.name, title=step.title, promise=Promise.UNAVAILABLE, reason=planned.summary)
    # Publishing holds the clinicians to their bar on every rating, where the gate reads the holdout's alone.
    checks = check_preconditions(load_panel(at.study).panel, thresholds_of(at.study))
    kappa = next(check for check in checks if check["name"] == "clinician_kappa")
    if kappa["value"] is not None and not kappa["holds"]:
        step.promise = Promise.UNLIKELY
        step.reason += (
            f" But the clinicians’ kappa on all their ratings is {kappa['value']:.3f}, and under "
            f"{kappa['threshold']:.2f} the scores are only provisional."
        )
    elif kappa["value"] is None:
        step.reason += " The clinicians must agree with each other, which second ratings have yet to show."
    version = at.judge.version
    if is_runnable(version) and (left := to_judge(version)).exists():
        estimate = estimate_judging(version, left)
        step.cost += f" Judging the other transcripts takes {calls_in_words(estimate)}."
        step.cost_usd = estimate.cost
    return step
