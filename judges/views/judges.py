"""Defining judges, and watching their runs."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from judges.examples import examples_of
from judges.forms import JudgeForm, SettingsForm
from judges.models import Judge, JudgeVersion
from judges.verdicts import (
    answered_by,
    coverage_by_judge,
    coverage_of,
    mixed_verdicts_warning,
    model_warnings,
    runs_of,
)
from judges.versions import define_judge, revise_judge, settings_of
from judges.views.juries import jury_page
from runs.endpoints import served_model
from runs.extras import extras_to_freeze
from runs.models import Endpoint, Run
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study


@study_view(Role.ADMIN)
def judges(request: StudyRequest, study: Study) -> HttpResponse:
    form = JudgeForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            if study.judges.filter(name=form.cleaned_data["name"]).exists():
                raise InputError("There is a judge of that name. Open it to make a new version.")
            return _frozen(request, define_judge(study, **form.cleaned_data))
    context = {
        "form": form,
        "has_endpoints": Endpoint.objects.exists(),
        "judges": coverage_by_judge(study),
        "runs": _newest(study.runs.filter(kind="judge")),
        "tests": _newest(study.runs.filter(kind="judge-test"))[:5],
    }
    return render(request, "judges/judges.html", context)


@study_view(Role.ADMIN)
def judge(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    shown = get_object_or_404(study.judges, pk=judge_id)
    version = shown.version
    if version.is_jury:
        return jury_page(request, shown)
    form = None if version.run_elsewhere else SettingsForm(posted(request), initial=settings_of(version))
    if form and form.is_valid():
        with errors_shown_on(form):
            return _frozen(request, revise_judge(shown, extras=None, **form.cleaned_data))
    keys = dict(version.examples.values_list("pk", "key"))
    context = {
        "judge": shown,
        "version": version,
        "form": form,
        "extras_changed": _extras_changed(version),
        "warnings": model_warnings(version),
        **_of_verdicts(version),
        "answered_by": sorted({(model, mark) for _, model, mark in answered_by(version)}),
        "examples": [keys[example.transcript_id] for example in examples_of(version)],
        "earlier": shown.history.exclude(pk=version.pk).order_by("-pk"),
        "runs": _newest(runs_of(version)),
    }
    return render(request, "judges/judge.html", context)


@study_view(Role.ADMIN)
def run(request: StudyRequest, study: Study, run_id: int) -> HttpResponse:
    shown = get_object_or_404(study.runs, pk=run_id, kind="judge")
    version = shown.judging.version
    context = {
        "run": shown,
        "version": version,
        "comparable": runs_of(version),
        "flagged": shown.verdicts.filter(version=version).exclude(unverified_citations=[]).count(),
        "failed": shown.verdicts.filter(version=version, failed=True).count(),
    }
    return render(request, "judges/run.html", context)


@computed_once
def _of_verdicts(version: JudgeVersion) -> dict[str, Any]:
    return {"coverage": coverage_of(version), "mixed_verdicts": mixed_verdicts_warning(version)}


def _extras_changed(version: JudgeVersion) -> bool:
    if version.endpoint is None:
        return False
    return bool(
        version.spec.get("extras", {}) != extras_to_freeze(served_model(version.endpoint, version.model))
    )


def _frozen(request: StudyRequest, judge: Judge) -> HttpResponse:
    describe_request(what=f"judge {judge.pk}, by freezing version {judge.version.hash[:12]}")
    messages.success(request, f"{judge.name} is frozen as version {judge.version.hash[:12]}.")
    return redirect("judge", request.study.slug, judge.pk)


def _newest(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.order_by("-pk")[:20]
