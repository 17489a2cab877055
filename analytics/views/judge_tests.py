"""Starting a judge test from a judge, a judge's form or an endpoint, and reading its result."""

from typing import Any

from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from analytics.judge_tests.launching import plan_for_judge, plan_for_settings, runs_of_test, start_test
from analytics.judge_tests.params import KIND, JudgeTestParams
from analytics.judge_tests.results import result_of
from judges.forms import JudgeForm
from runs.models import Endpoint
from runs.status import status_of
from runs.views.runs import run_for
from studies.accounts.access import SignedInRequest, StudyRequest, operator_view, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study


@require_POST
@study_view(Role.ADMIN)
def of_judge(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    judge = get_object_or_404(study.judges, pk=judge_id)
    with errors_shown_on(request):
        return _start(request, study, plan_for_judge(judge))
    return redirect("judge", study.slug, judge.pk)


@study_view(Role.ADMIN)
def of_settings(request: StudyRequest, study: Study) -> HttpResponse:
    form = JudgeForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            return _start(request, study, [plan_for_settings(study, **form.cleaned_data)])
    return render(request, "analytics/judge_test_settings.html", {"form": form})


@require_POST
@operator_view
def of_endpoint(request: SignedInRequest, endpoint_id: int) -> HttpResponse:
    endpoint = get_object_or_404(Endpoint, pk=endpoint_id)
    with errors_shown_on(request):
        return _start(request, None, [plan_for_settings(None, "", endpoint, request.POST.get("model", ""))])
    return redirect(f"{reverse('endpoints')}?endpoint={endpoint.pk}")


@never_cache
def result(request: StudyRequest, run_id: int) -> HttpResponse:
    first = run_for(request, run_id)
    if first.kind != KIND:
        raise Http404
    params = JudgeTestParams.read(first.params)
    tests = [(status_of(run), result_of(run)) for run in runs_of_test(first)]
    context: dict[str, Any] = {
        "frame": "study.html" if first.study else "base.html",
        "params": params,
        "tests": tests,
        "has_endpoint": Endpoint.objects.filter(pk=params.endpoint).exists(),
    }
    if first.study and params.version is None and not tests[0][0].is_live:
        named = {"name": params.name, "endpoint": params.endpoint, "model": params.model}
        context["form"] = JudgeForm(initial=named | params.settings | tests[0][1].settings)
    return render(request, "analytics/judge_test.html", context)


@transaction.atomic
def _start(request: SignedInRequest, study: Study | None, plans: list[JudgeTestParams]) -> HttpResponse:
    first = start_test(study, plans[0], request.user)
    for plan in plans[1:]:
        start_test(study, plan, request.user, after=first)
    describe_request(action=Action.LAUNCHED, what=f"a judge test, as run {first.pk}")
    return redirect("judge-test", first.pk)
