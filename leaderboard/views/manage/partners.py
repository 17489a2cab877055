"""The admin's list of private configurations, and a partner's own page."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from leaderboard.models import Token
from leaderboard.partners import make_private, make_public, partners_of
from leaderboard.snapshots import every_snapshot, history
from leaderboard.standing import with_standings
from leaderboard.views.manage.forms import PrivacyForm
from leaderboard.views.manage.tokens import page_with_tokens
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.forms import posted
from studies.models import Role, Study


@study_view(Role.ADMIN)
def private_configurations(request: StudyRequest, study: Study) -> HttpResponse:
    if (number := request.POST.get("release", "")).isdecimal():
        configuration = get_object_or_404(study.configurations, pk=number[:18])
        make_public(configuration)
        describe_request(what=f"configuration {configuration.pk}, by making it public")
        messages.success(request, f"{configuration.name} will be in the next public snapshot.")
        return redirect(request.path)
    form = PrivacyForm(study, posted(request))
    if form.is_valid():
        make_private(**form.cleaned_data)
        configuration, partner = form.cleaned_data["configuration"], form.cleaned_data["partner"]
        describe_request(what=f"configuration {configuration.pk}, by making it private", person=partner)
        name = configuration.name
        messages.success(request, f"{name} is private from the next snapshot on. Earlier ones are unchanged.")
        return redirect(request.path)
    context = {
        "form": form,
        "private": study.configurations.exclude(privacy=None).select_related("privacy__partner"),
        "has_partners": partners_of(study).exists(),
    }
    return render(request, "leaderboard/manage/private.html", context)


@study_view(Role.PARTNER)
def partner_home(request: StudyRequest, study: Study) -> HttpResponse:
    context = {
        "snapshots": with_standings(
            every_snapshot().filter(study=study, partner=request.user).defer("content")
        ),
        "private": study.configurations.filter(privacy__partner=request.user),
        "is_published": history(study.slug).exists(),
    }
    tokens = study.tokens.filter(user=request.user, scope=Token.Scope.PARTNER)
    return page_with_tokens(request, "leaderboard/manage/partner.html", tokens, Token.Scope.PARTNER, context)
