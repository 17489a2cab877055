"""A study's settings, and the changes to an import that the Data page offers."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotate.given_models import ModelForm, give_model
from calibrant.lifecycle import deleting, undoing
from calibrant.lifecycle.archiving import archive_study, interruptions_of, unarchive_study
from calibrant.lifecycle.copying import copy_study, summary_of
from simulation.vignettes.cohorts import frozen_cohort
from studies.accounts.access import StudyRequest, roles_in, study_view
from studies.activity.recording import describe_request, leave_unlogged
from studies.editions import other_editions
from studies.errors import InputError
from studies.forms import errors_shown_on
from studies.models import Role, Study
from studies.submissions.confirming import confirmation
from studies.transcripts.imports import find_import


class CopyForm(forms.Form):
    slug = forms.CharField(label="Short name", max_length=60, help_text="Used in addresses.")
    title = forms.CharField(max_length=200, required=False)
    keep_cohort = forms.BooleanField(
        label="Keep the cohort", required=False, help_text="For a new patient model. Not if it has leaked."
    )


class DeleteForm(forms.Form):
    name = forms.CharField(label="Type the study’s short name")


@study_view(Role.ADMIN)
def study_settings(request: StudyRequest, study: Study) -> HttpResponse:
    action = request.POST.get("action")
    copy = CopyForm(request.POST if action == "copy" else None)
    if not frozen_cohort(study):
        del copy.fields["keep_cohort"]
    delete = DeleteForm(request.POST if action == "delete" else None)
    if action in ("archive", "unarchive"):
        with errors_shown_on(request):
            return _archive(request, study) if action == "archive" else _unarchive(request, study)
    if copy.is_valid():
        with errors_shown_on(copy):
            made = copy_study(study, actor=request.user, **copy.cleaned_data)
            describe_request(what=f"the study, by copying it as edition {made.edition}")
            messages.success(request, summary_of(made, study))
            return redirect("study", made.slug)
    if delete.is_valid():
        # At the top of the page, since on a phone this form is two screens down.
        with errors_shown_on(request):
            return _delete(request, study, delete.cleaned_data["name"])
    context = {
        "study": study,
        "copy": copy,
        "delete": delete,
        "has_published": study.snapshots.exists(),
        "editions": [(each, Role.ADMIN in roles_in(each, request.user)) for each in other_editions(study)],
    }
    return render(request, "lifecycle/settings.html", context)


def _archive(request: StudyRequest, study: Study) -> HttpResponse:
    if asking := confirmation(request, "Archive this study?", interruptions_of(study), "Archive it"):
        return asking
    archive_study(study)
    describe_request(what="the study, by archiving it")
    return redirect("study-settings", study.slug)


def _unarchive(request: StudyRequest, study: Study) -> HttpResponse:
    unarchive_study(study)
    describe_request(what="the study, by unarchiving it")
    messages.success(request, "The study is active again. Runs that were paused wait for you to resume them.")
    return redirect("study-settings", study.slug)


def _delete(request: StudyRequest, study: Study, typed: str) -> HttpResponse:
    if typed != study.slug:
        raise InputError(f"The study’s short name is {study.slug}. Nothing was deleted.")
    deleting.require_deletable(study)
    if asking := confirmation(request, "Delete this study?", deleting.losses_of(study), "Delete it for good"):
        return asking
    left = deleting.delete_study(study, request.user)
    # It has made its own entry, and there is no study to link another to.
    leave_unlogged()
    messages.success(request, f"{study.title} is deleted. {left}")
    return redirect("home")


@require_POST
@study_view(Role.ADMIN)
def change_import(request: StudyRequest, study: Study) -> HttpResponse:
    with errors_shown_on(request):
        if "undo" not in request.POST:
            return _give_model(request, study)
        taken = find_import(study, request.POST["undo"])
        if asking := confirmation(request, "Undo this import?", undoing.losses_of(study, taken), "Undo it"):
            return asking
        undoing.undo_import(study, taken)
        describe_request(what=f"the transcripts, by undoing import {taken.id}")
        messages.success(request, f"The import is undone. Transcripts deleted: {taken.count:,}.")
    return redirect("data", study.slug)


def _give_model(request: StudyRequest, study: Study) -> HttpResponse:
    form = ModelForm(study, request.POST)
    if not form.is_valid():
        raise InputError(" ".join(f"{form[name].label}: {found[0]}" for name, found in form.errors.items()))
    given = give_model(study, **form.cleaned_data)
    describe_request(what=f"{given.count} transcripts, by giving them a model")
    messages.success(request, given.summary)
    return redirect("data", study.slug)
