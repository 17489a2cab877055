"""Making a jury."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from analytics.juries.making import AUTO, make_jury, sample_warning
from judges.juries.stored import Method
from judges.models import Judge
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.errors import InputError
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study


class JuryForm(forms.Form):
    name = forms.CharField(max_length=100)
    members = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        help_text="One alone can be fitted. The jury keeps the version that each has today.",
        error_messages={"required": "Choose at least one member."},
    )
    method = forms.ChoiceField(
        choices=[
            (AUTO, "Whichever agrees best: the best member, a vote or a fit, by cross-validation"),
            (Method.FITTED.value, "Fitted to the clinicians on the tuning split"),
            (Method.VOTE.value, "A vote, which needs no ratings"),
        ],
        initial=AUTO,
        widget=forms.RadioSelect,
    )

    def __init__(self, request: StudyRequest, candidates: list[Judge], again: Judge | None) -> None:
        initial: dict[str, Any] = {"name": request.GET.get("name"), "members": request.GET.getlist("member")}
        if again:
            initial = {"name": again.name, "members": [seat.name for seat in again.version.seating]}
        super().__init__(posted(request), initial=initial)
        self.fields["members"].choices = [  # type: ignore[attr-defined]
            (each.name, f"{each.name} ({each.version.model or 'run elsewhere'})") for each in candidates
        ]


@study_view(Role.ADMIN)
def new_jury(request: StudyRequest, study: Study) -> HttpResponse:
    judges = list(study.judges.select_related("version"))
    candidates = [
        each
        for each in judges
        if each.version.spec["rubric"] == study.rubric_version.hash
        and not (each.version.is_jury or each.version.is_auxiliary)
    ]
    asked = request.GET.get("again")
    again = next((each for each in judges if str(each.pk) == asked and each.version.is_jury), None)
    form = JuryForm(request, candidates, again)
    if form.is_valid():
        with errors_shown_on(form):
            name, members, method = (form.cleaned_data[key] for key in ("name", "members", "method"))
            if any(each.name == name and each != again for each in judges):
                raise InputError("There is a judge of that name. If it is a jury, open it to make it again.")
            made = make_jury(study, name, members, method)
            version = made.judge.version.hash[:12]
            describe_request(what=f"judge {made.judge.pk}, by freezing version {version} of a jury")
            messages.success(request, f"{name} is frozen as version {version}.")
            for note in made.notes:
                messages.warning(request, note)
            return redirect("judge", study.slug, made.judge.pk)
    context = {
        "form": form,
        "candidates": candidates,
        "again": again,
        "sample_warning": sample_warning(study),
    }
    return render(request, "analytics/jury.html", context)
