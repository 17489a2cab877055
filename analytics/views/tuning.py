"""A judge on the tuning split. Nothing here is a holdout test."""

from analytics.breakdown_tables import bias_tables
from analytics.covariates import bias_checks, covariates_of
from analytics.judge_figures import JudgeFigures, RatedTranscripts
from analytics.judging_rated import offer_to_judge
from analytics.stats.breakdown import breakdown
from analytics.stats.estimate import Json
from analytics.stats.gate import evaluate_gate
from analytics.stats.panel import responded
from analytics.stats.scores import offset
from analytics.tuning import (
    NamedVersion,
    compare,
    compared_figures,
    default_pair,
    default_version,
    find_version,
    named_versions,
    plan_holdout,
    readable_among,
    reading_panel,
    tuning_panel,
)
from analytics.views.pages import breakdown_context, judge_page, link, page
from studies.accounts.access import StudyRequest
from studies.computed.cache import computed_once
from studies.holdout import thresholds_of
from studies.models import Split, Study


@judge_page("tuning")
def figures(request: StudyRequest, study: Study, chosen: NamedVersion) -> Json:
    panel, bar = reading_panel(study, chosen).panel, thresholds_of(study).failure_bar
    judged = int(responded(panel.verdicts).any(axis=1).sum())
    tables, overall = _tuning_figures(study, chosen)
    return breakdown_context(request, study.rubric, tables, panel, bar) | {
        **overall,
        "transcripts": len(panel),
        "not_run": not judged,
        "unjudged": len(panel) - judged,
        "offer": offer_to_judge(chosen.judge, Split.TUNING) if chosen.current else None,
        "scores_url": link("judge-scores", study, judge=chosen.token),
        "slices_url": link("tuning", study, judge=chosen.token),
        "disagreements_url": link("tuning-cases", study, judge=chosen.token),
    }


@computed_once
def _tuning_figures(study: Study, chosen: NamedVersion) -> tuple[Json, Json]:
    loaded, thresholds = reading_panel(study, chosen), thresholds_of(study)
    return breakdown(loaded.panel, thresholds.failure_bar), {
        "rules": evaluate_gate(loaded.panel, thresholds)["rules"],
        "offset": offset(loaded.panel),
        "length_baseline": JudgeFigures.of(RatedTranscripts(study), loaded).length_baseline(),
    }


@judge_page("compare")
def comparison(request: StudyRequest, study: Study, chosen: NamedVersion) -> Json:
    choices = named_versions(study)
    readable = readable_among(study, choices)
    if not request.GET.get("judge") and chosen not in readable and readable:
        chosen = readable[0]
    token = request.GET.get("against")
    against = find_version(choices, token) if token else default_pair(study, choices, chosen)
    named = [each for each in (chosen, against) if each]
    context = {
        "chosen": chosen,
        "against": against,
        "offered": [each for each in choices if each in readable or each in named],
        "not_yet_run": [each for each in choices if each not in readable and (each.current or each in named)],
        "earlier": [each for each in named if not each.current],
    }
    if against is None:
        return context
    result = compare(study, against, chosen)
    return context | {"result": result, "shown": compared_figures(result)}


@judge_page("bias")
def bias(request: StudyRequest, study: Study, chosen: NamedVersion) -> Json:
    return {"bias": bias_tables(_bias_checks(study, chosen))}


@computed_once
def _bias_checks(study: Study, chosen: NamedVersion) -> Json:
    loaded = tuning_panel(study, chosen)
    covariates = covariates_of(chosen.version, chosen.judge.name, loaded.transcript_ids)
    return bias_checks(loaded.panel, covariates)


@page("plan")
def planner(request: StudyRequest, study: Study) -> Json:
    choices = [
        each for each in named_versions(study) if each.version.spec["rubric"] == study.rubric_version.hash
    ]
    token = request.GET.get("judge") or (default_version(study, choices).token if choices else None)
    chosen = find_version(choices, token) if token else None
    return {"named_versions": choices, "chosen": chosen, "plan": plan_holdout(study, chosen)}
