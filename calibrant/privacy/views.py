from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from calibrant.privacy.anonymising import anonymise, studies_that_know
from calibrant.privacy.erasure import erase_transcripts, reach_of_erasure
from calibrant.uploads.lifecycle import uploads_that_may_name
from calibrant.uploads.models import Upload
from studies.accounts.access import StudyRequest, study_view
from studies.accounts.members import require_authority_over
from studies.accounts.models import User
from studies.activity.recording import describe_request, leave_unlogged
from studies.forms import errors_shown_on
from studies.models import Role, Study
from studies.submissions.confirming import confirmation


class EraseForm(forms.Form):
    keys = forms.CharField(
        label="Transcript ids", help_text="One on each line.", widget=forms.Textarea(attrs={"rows": 3})
    )
    sure = forms.BooleanField(label="I understand that this cannot be undone")


class AnonymiseForm(forms.Form):
    person = forms.ModelChoiceField(User.objects.none())
    sure = forms.BooleanField(label="I understand that this cannot be undone")

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, prefix="rater")
        known = Q(pk__in=study.memberships.values("user")) | Q(pk__in=study.assignments.values("rater"))
        people = User.objects.filter(known, is_active=True).order_by("username")
        self.fields["person"].queryset = people  # type: ignore[attr-defined]


@study_view(Role.ADMIN)
def erase(request: StudyRequest, study: Study) -> HttpResponse:
    action = request.POST.get("action")
    text = EraseForm(request.POST if action == "erase" else None)
    rater = AnonymiseForm(study, request.POST if action == "anonymise" else None)
    if text.is_valid():
        with errors_shown_on(text):
            keys = [line.strip() for line in text.cleaned_data["keys"].splitlines() if line.strip()]
            describe_request(what="transcripts, by erasing their text")
            reach = reach_of_erasure(study, keys, request.user)
            count = erase_transcripts(study, keys, request.user)
            messages.success(request, f"Transcripts erased: {count}. {reach}".strip())
            return redirect("erase", study.slug)
    if rater.is_valid():
        with errors_shown_on(rater):
            person = rater.cleaned_data["person"]
            describe_request(what="an account, by anonymising it", person=person)
            require_authority_over(person, request.user)
            losses = _waiting(uploads_that_may_name(person, studies_that_know(person)))
            if asking := confirmation(request, "Anonymise this account?", losses, "Anonymise"):
                return asking
            anonymise(person, request.user)
            # It has made an entry in each of the person's studies.
            leave_unlogged()
            messages.success(request, "The account is anonymised and closed.")
            return redirect("erase", study.slug)
    return render(request, "privacy/erase.html", {"text": text, "rater": rater})


def _waiting(uploads: QuerySet[Upload]) -> list[str]:
    count = uploads.exclude(state=Upload.State.IMPORTED).count()
    return (
        [f"Uploads that are not yet imported, and would have to be sent again: {count:,}."] if count else []
    )
