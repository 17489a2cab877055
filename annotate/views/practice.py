"""Practice transcripts and their reference answers."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotate.practice import import_references, lost_with_reference, ready_for_practice, take_reference
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.forms import SourcesField, errors_shown_on, posted
from studies.models import Role, Study
from studies.submissions.confirming import confirmation
from studies.transcripts.importing import import_transcripts
from studies.transcripts.models import Purpose


class PracticeForm(forms.Form):
    kind = forms.ChoiceField(
        label="What the files hold",
        choices=[
            ("transcripts", "Practice transcripts"),
            ("references", "Their reference answers, laid out as ratings are"),
        ],
        initial="transcripts",
        widget=forms.RadioSelect,
    )
    sources = SourcesField(label="Files")


@study_view(Role.ADMIN)
def practice(request: StudyRequest, study: Study) -> HttpResponse:
    form = PracticeForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_shown_on(form):
            kind, sources = form.cleaned_data["kind"], form.cleaned_data["sources"]
            describe_request(action=Action.IMPORTED, what=f"practice {kind}")
            if kind == "transcripts":
                result = import_transcripts(study, sources, purpose=Purpose.PRACTICE)
            else:
                result = import_references(study, sources, revise=True)
            messages.success(request, "\n".join([result.summary(kind), *result.notes]))
            return redirect("practice", study.slug)
    ready = set(ready_for_practice(study).values_list("pk", flat=True))
    authors = dict(study.assignments.filter(is_reference=True).values_list("transcript", "rater"))
    # Sorted here, or SQLite reads all of the study's transcripts in that order to find these.
    transcripts = sorted(
        study.transcripts.filter(purpose=Purpose.PRACTICE, erased_at=None).values_list("pk", "key", "turns")
    )
    rows = [
        {
            "pk": pk,
            "key": key,
            "turns": turns,
            "ready": pk in ready,
            "mine": authors.get(pk) == request.user.pk,
        }
        for pk, key, turns in transcripts
    ]
    return render(request, "annotate/panel/practice.html", {"form": form, "rows": rows})


@require_POST
@study_view(Role.ADMIN)
def write_reference(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    transcript = get_object_or_404(study.transcripts, pk=pk, purpose=Purpose.PRACTICE, erased_at=None)
    losses = lost_with_reference(study, transcript, request.user)
    if asking := confirmation(request, "Replace the reference answers?", losses, "Replace with my answers"):
        return asking
    describe_request(what="who writes the reference answers to", transcript=transcript)
    return redirect("rate", study.slug, take_reference(study, transcript, request.user).pk)
