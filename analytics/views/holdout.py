"""The gate's thresholds, and the log and seal of the holdout."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from analytics.holdout_tests import log_with_actors, open_holdout
from analytics.stats.estimate import Json
from analytics.thresholds import (
    COMMONEST,
    CONSENSUS,
    DEFAULTS,
    MAX_REASON,
    MEDIAN,
    SETTINGS,
    change_settings,
    settings_of,
)
from analytics.views.pages import page, show
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.holdout import has_been_seen
from studies.models import Role, Study
from studies.transcripts.sealing import sealed_transcripts


class ThresholdsForm(forms.Form):
    def __init__(self, request: StudyRequest, seen: bool) -> None:
        super().__init__(posted(request), initial=settings_of(request.study))
        for name, (title, meaning) in SETTINGS.items():
            field: forms.Field
            if name == CONSENSUS:
                rules = {COMMONEST: "The commonest answer", MEDIAN: "The median, on ordered scales"}
                field = forms.ChoiceField(choices=rules, widget=forms.RadioSelect)
            else:
                field = forms.IntegerField() if isinstance(DEFAULTS[name], int) else forms.FloatField()
            field.label, field.help_text = title, f"{meaning} Default: {DEFAULTS[name]}."
            if name not in self.initial:
                field.required = False
                field.help_text += (
                    " It is newer than this study’s thresholds, and applies only if you set it."
                )
            self.fields[name] = field
        self.fields["reason"] = forms.CharField(
            required=seen,
            max_length=MAX_REASON,
            widget=forms.Textarea({"rows": 2}),
            help_text="It is published with the result, so name no one.",
        )


@study_view(Role.ADMIN)
def thresholds(request: StudyRequest, study: Study) -> HttpResponse:
    seen = has_been_seen(study)
    form = ThresholdsForm(request, seen)
    if form.is_valid():
        with errors_shown_on(form):
            reason = form.cleaned_data.pop("reason")
            wanted = {name: value for name, value in form.cleaned_data.items() if value is not None}
            changes = change_settings(study, wanted, reason, request.user)
            describe_request(what="the thresholds" if changes else "nothing, on saving the thresholds")
            messages.success(
                request, "The change is saved and logged." if changes else "Nothing has changed."
            )
            return redirect("thresholds", study.slug)
    return show(request, "thresholds", {"form": form, "seen": seen})


@page("log")
def log(request: StudyRequest, study: Study) -> Json:
    return {"log": log_with_actors(study), "sealed": sealed_transcripts(study).count()}


@require_POST
@study_view(Role.ADMIN)
def unseal(request: StudyRequest, study: Study) -> HttpResponse:
    if request.POST.get("understood"):
        describe_request(what="the holdout, by unsealing it")
        messages.success(request, f"Holdout clusters unsealed: {open_holdout(study, request.user):,}.")
    else:
        describe_request(action=Action.REFUSED, what="unsealing the holdout")
        messages.error(request, "Tick the box to confirm. Unsealing cannot be undone.")
    return redirect("holdout-log", study.slug)
