"""The start page, a new study, and a study's overview."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import translation

from analytics.next_steps.choosing import nearest_to_passing
from calibrant.dashboard.navigation import OWN_PAGES
from calibrant.dashboard.steps import has_validated_correction, steps_of
from calibrant.dashboard.views.language import language_field
from leaderboard.snapshots import history, latest_of_each_study
from studies.accounts.access import SignedInRequest, StudyRequest, operator_view, roles_in, study_view
from studies.accounts.first_run import needs_first_operator
from studies.activity.recording import describe_request
from studies.files.text import read_text
from studies.forms import errors_shown_on, posted, uploaded_source
from studies.languages.codes import ENGLISH
from studies.lifecycle import DEFAULT_HOLDOUT, create_study
from studies.models import Role, Study
from studies.rubrics.library import NAMES, read_rubric_source


class StudyForm(forms.Form):
    title = forms.CharField(max_length=200)
    slug = forms.CharField(
        label="Short name", max_length=60, help_text="Used in addresses, such as pilot-2027."
    )
    builtin = forms.ChoiceField(label="Rubric", choices=[(name, f"Built in: {name}") for name in NAMES])
    file = forms.FileField(label="Or your own rubric, as YAML", required=False)
    language = language_field(required=False)
    holdout = forms.FloatField(
        label="Holdout share",
        min_value=0,
        max_value=1,
        initial=DEFAULT_HOLDOUT,
        help_text="The share of vignettes kept sealed to test the judge. It cannot be changed later.",
    )


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        context = {"snapshots": latest_of_each_study(), "needs_setup": needs_first_operator()}
        with translation.override(settings.LANGUAGE_CODE):
            return render(request, "leaderboard/index.html", context | {"is_public": True})
    user = request.user
    studies = Study.objects.all() if user.is_superuser else Study.objects.filter(memberships__user=user)
    entries: list[dict[str, Any]] = [
        {"study": study, "roles": sorted(roles_in(study, user)), "snapshot": history(study.slug).first()}
        for study in studies.distinct().order_by("title")
    ]
    archived = [entry for entry in entries if entry["study"].archived_at]
    active = [entry for entry in entries if not entry["study"].archived_at]
    return render(request, "dashboard/home.html", {"entries": active, "archived": archived})


@operator_view
def new_study(request: SignedInRequest) -> HttpResponse:
    form = StudyForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_shown_on(form):
            values, file = form.cleaned_data, form.cleaned_data["file"]
            name = file.name if file else values["builtin"]
            source = read_text(uploaded_source(file)) if file else read_rubric_source(name)
            study = create_study(
                values["slug"],
                source,
                name,
                title=values["title"],
                holdout=values["holdout"],
                language=values["language"] or ENGLISH,
            )
            describe_request(study=study, what="the study, by creating it")
            return redirect("study", study.slug)
    return render(request, "dashboard/new_study.html", {"form": form})


@study_view(*Role)
def overview(request: StudyRequest, study: Study) -> HttpResponse:
    if Role.ADMIN not in request.roles:
        return redirect(next(page for _, page, role in OWN_PAGES if role in request.roles), study.slug)
    steps = steps_of(study)
    next_step = next((step for step in steps if not step.done), None)
    nearest = None if has_validated_correction(study) else nearest_to_passing(study)
    context = {"study": study, "steps": steps, "next_step": next_step, "nearest": nearest}
    return render(request, "dashboard/overview.html", context)
