"""What the rating page sends: answers, a skip, and a correction."""

from dataclasses import asdict

from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from annotate import corrections, drafts, queue
from annotate.changes import Changes, parse_changes
from annotate.models import Assignment
from annotate.views.own_work import keeping_answers, own, rater_view
from studies.accounts.access import StudyRequest
from studies.activity.recording import describe_request, leave_unlogged
from studies.errors import InputError
from studies.forms import errors_shown_on
from studies.models import Study
from studies.submissions.confirming import confirmation
from studies.transcripts.models import Purpose

State = Assignment.State


@require_POST
@keeping_answers
@rater_view
def save(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if request.content_type == "multipart/form-data":
        return JsonResponse({"error": "The request must be JSON."}, status=400)
    try:
        saved = store(request, pk, parse_changes(request.body))
    except drafts.Conflict as conflict:
        return JsonResponse(
            {"error": str(conflict), "erased": isinstance(conflict, drafts.Erased)}, status=409
        )
    except InputError as error:
        return JsonResponse({"error": str(error)}, status=400)
    return JsonResponse(asdict(saved) | {"next": after_submitting(request, pk) if saved.submitted else None})


@require_POST
@rater_view
def skip(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    # A skip that admins could look up would not be free.
    leave_unlogged()
    assignment = get_object_or_404(own(request, pk), is_reference=False)
    losses = [] if assignment.state == State.DONE else corrections.unsubmitted_work(study, assignment)
    if asking := confirmation(request, gettext("Skip this transcript?"), losses, gettext("Skip it")):
        return asking
    with errors_shown_on(request):
        queue.skip(study, assignment)
    return redirect("rate-next", study.slug)


@require_POST
@rater_view
def correct(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    assignment, discarding = get_object_or_404(own(request, pk)), "discard" in request.POST
    losses = corrections.unsubmitted_work(study, assignment) if discarding else []
    if asking := confirmation(
        request, gettext("Discard this correction?"), losses, gettext("Discard the correction")
    ):
        return asking
    what = f"their own rating, {'discarding' if discarding else 'starting'} a correction of"
    describe_request(what=what, transcript=assignment.transcript)
    with errors_shown_on(request):
        (corrections.discard_correction if discarding else corrections.start_correction)(study, assignment)
    return redirect(reverse("rate", args=[study.slug, pk]) + "?again")


def store(request: StudyRequest, pk: int, changes: Changes) -> drafts.Saved:
    # Submitting is logged where it happens, and each answer on the way would drown the log.
    leave_unlogged()
    try:
        return drafts.save(request.study, own(request, pk), changes)
    except Assignment.DoesNotExist:
        raise Http404 from None


def after_submitting(request: StudyRequest, pk: int) -> str:
    is_reference, purpose = own(request, pk).values_list("is_reference", "transcript__purpose").get()
    if is_reference:
        return reverse("practice", args=[request.study.slug])
    if purpose == Purpose.PRACTICE:
        return reverse("feedback", args=[request.study.slug, pk])
    return reverse("rate-next", args=[request.study.slug])
