"""The rating page, and what it sends."""

from dataclasses import asdict
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext, gettext_noop
from django.views.decorators.http import require_POST

from annotate import drafts, queue
from annotate.addresses import assignment_id, number_of
from annotate.changes import MAX_NOTE, Changes, parse_changes
from annotate.models import Assignment, Rating
from annotate.questions import guided_turn_questions, questions_by_turn, questions_html
from annotate.ticks import posted_answers
from annotate.topics import notice_of
from studies.accounts.access import StudyRequest, View, roles_in, study_view
from studies.activity.models import Entry
from studies.activity.recording import describe_request, leave_unlogged
from studies.errors import InputError
from studies.forms import errors_shown_on
from studies.models import Role, Study
from studies.rubrics.rubric import Rubric
from studies.submissions.confirming import confirmation
from studies.submissions.resending import unsent_form
from studies.transcripts.blinding import Turn, blind_view, view_number
from studies.transcripts.models import Purpose
from studies.transcripts.names import names_of

State = Assignment.State
# An admin comes here only to write reference answers.
rater_view = study_view(Role.CLINICIAN, Role.ADMIN)
NO_ACCESS = gettext_noop(
    "This account can no longer rate this transcript: it has been taken off the study’s panel, "
    "or someone else has signed in on this browser. The study’s admin can tell you more."
)


def keeping_answers(view: View) -> View:
    """Tells someone who has lost their access so. Outsiders get the same, whether or not the study exists."""

    @wraps(view)
    def guarded(request: StudyRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, **kwargs)
        except (Http404, PermissionDenied) as refusal:
            status = 404 if isinstance(refusal, Http404) else 403
            is_gone = request.method == "POST" and _is_deleted(request, kwargs["slug"], kwargs["pk"])
            why = gettext(drafts.ERASED if is_gone else NO_ACCESS)
            if request.content_type == "application/json":
                if is_gone:
                    return JsonResponse({"error": why, "erased": True}, status=status)
                return JsonResponse({"error": why}, status=status)
            if "base" not in request.POST:
                raise
            context = {"title": gettext("Your answers are not saved"), "explanation": why}
            response = render(
                request, "annotate/not_sent.html", {**context, "form": unsent_form(request)}, status=status
            )
            add_never_cache_headers(response)
            return response

    return guarded


def _is_deleted(request: StudyRequest, slug: str, number: int) -> bool:
    """With its import or its study, so that answers kept for it can never be stored. Outsiders are not told."""
    if study := Study.objects.filter(slug=slug).first():
        is_there = study.assignments.filter(pk=assignment_id(study, number)).exists()
        return not is_there and bool(roles_in(study, request.user))
    return Entry.objects.filter(actor=request.user.pk, former_study=slug).exists()


def own(request: StudyRequest, pk: int) -> QuerySet[Assignment]:
    assignments = request.study.assignments.filter(rater=request.user, pk=assignment_id(request.study, pk))
    return assignments if Role.CLINICIAN in request.roles else assignments.filter(is_reference=True)


@keeping_answers
@rater_view
def workspace(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    unsaved = None
    if request.method == "POST":
        with errors_shown_on(request):
            posted = _posted_form(request, study)
            try:
                return _after_plain_save(request, pk, _save(request, pk, posted))
            except drafts.Erased:
                pass  # Said below.
            except drafts.Conflict as conflict:
                unsaved = posted
                remedy = gettext("The answers below are not saved. Save or submit again to use them.")
                messages.error(request, f"{conflict} {remedy}")
    found = own(request, pk).annotate(**Assignment.kinds_of_round())
    assignment = get_object_or_404(found.select_related("transcript__configuration"))
    if assignment.transcript.erased_at:
        messages.info(request, gettext(drafts.ERASED))
        return redirect("home")
    describe_request(transcript=assignment.transcript)
    return render(request, "annotate/workspace.html", _page(request, assignment, unsaved))


@require_POST
@keeping_answers
@rater_view
def save(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if request.content_type == "multipart/form-data":
        return JsonResponse({"error": "The request must be JSON."}, status=400)
    try:
        saved = _save(request, pk, parse_changes(request.body))
    except drafts.Conflict as conflict:
        return JsonResponse(
            {"error": str(conflict), "erased": isinstance(conflict, drafts.Erased)}, status=409
        )
    except InputError as error:
        return JsonResponse({"error": str(error)}, status=400)
    return JsonResponse(asdict(saved) | {"next": _after_submitting(request, pk) if saved.submitted else None})


@require_POST
@rater_view
def skip(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    # A skip that admins could look up would not be free.
    leave_unlogged()
    assignment = get_object_or_404(own(request, pk), is_reference=False)
    losses = [] if assignment.state == State.DONE else drafts.unsubmitted_work(study, assignment)
    if asking := confirmation(request, gettext("Skip this transcript?"), losses, gettext("Skip it")):
        return asking
    with errors_shown_on(request):
        queue.skip(study, assignment)
    return redirect("rate-next", study.slug)


@require_POST
@rater_view
def correct(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    assignment, discarding = get_object_or_404(own(request, pk)), "discard" in request.POST
    losses = drafts.unsubmitted_work(study, assignment) if discarding else []
    if asking := confirmation(
        request, gettext("Discard this correction?"), losses, gettext("Discard the correction")
    ):
        return asking
    what = f"their own rating, {'discarding' if discarding else 'starting'} a correction of"
    describe_request(what=what, transcript=assignment.transcript)
    with errors_shown_on(request):
        (drafts.discard_correction if discarding else drafts.start_correction)(study, assignment)
    return redirect(reverse("rate", args=[study.slug, pk]) + "?again")


def _save(request: StudyRequest, pk: int, changes: Changes) -> drafts.Saved:
    # Submitting is logged where it happens, and each answer on the way would drown the log.
    leave_unlogged()
    try:
        return drafts.save(request.study, own(request, pk), changes)
    except Assignment.DoesNotExist:
        raise Http404 from None


def _after_submitting(request: StudyRequest, pk: int) -> str:
    is_reference, purpose = own(request, pk).values_list("is_reference", "transcript__purpose").get()
    if is_reference:
        return reverse("practice", args=[request.study.slug])
    if purpose == Purpose.PRACTICE:
        return reverse("feedback", args=[request.study.slug, pk])
    return reverse("rate-next", args=[request.study.slug])


def _posted_form(request: StudyRequest, study: Study) -> Changes:
    """The whole form, as a browser without JavaScript sends it."""
    form = request.POST
    answers = {key: {"value": value} for key, value in posted_answers(form).items()}
    fields = {name: form.get(name) for name in ("base", "rubric", "note")}
    switches = {name: name in form for name in ("flagged", "overrule")}
    return parse_changes(fields | switches | {"answers": answers, "submit": form.get("action") == "submit"})


def _after_plain_save(request: StudyRequest, pk: int, saved: drafts.Saved) -> HttpResponse:
    if saved.submitted:
        return redirect(_after_submitting(request, pk))
    if saved.gaps:
        messages.error(request, _still_open(request.study.rubric, saved.gaps))
    elif saved.refusal:
        messages.error(request, saved.refusal)
    else:
        messages.success(request, gettext("Saved."))
    return redirect(request.path + ("?again&reworded" if saved.rubric_changed else "?again"))


def _still_open(rubric: Rubric, gaps: list[str]) -> str:
    """Questions on turns may be hundreds, so only their turns are named."""
    whole = {cell.key: cell.title for cell in rubric.whole_cells}
    lines = [gettext("Saved, but these still need an answer:"), *(whole[key] for key in gaps if key in whole)]
    if turns := dict.fromkeys(key.rpartition("@")[2] for key in gaps if key not in whole):
        lines.insert(1, gettext("Turns: %(numbers)s") % {"numbers": ", ".join(turns)})
    return "\n".join(lines)


def _questions(rubric: Rubric, turns: list[Turn], answers: dict[str, str], locked: bool) -> dict[str, Any]:
    if not rubric.has_turns:
        return {"questions": questions_html(rubric, answers), "coded_turns": None}
    html = questions_by_turn(rubric, [turn.role for turn in turns], answers, locked=locked)
    return {
        "questions": html.get(None, ""),
        "coded_turns": [(turn, html.get(turn.number, "")) for turn in turns],
        "guided": guided_turn_questions(rubric),
    }


def _page(request: StudyRequest, assignment: Assignment, unsaved: Changes | None) -> dict[str, Any]:
    study, turns = request.study, blind_view(assignment.transcript)
    ratings = assignment.ratings.filter(rubric_version=study.rated_version_id)
    # The draft if there is one, and otherwise the last revision.
    shown = max(ratings, key=lambda rating: (rating.revision is None, rating.revision), default=None)
    stored = list(shown.answers.all()) if shown else []
    rating = shown or Rating()
    answers = {answer.cell: answer.value for answer in stored if answer.value}
    if unsaved:
        choices = {key: change.value for key, change in drafts.still_asked(study, unsaved).items()}
        cells = study.rubric.for_turns([turn.role for turn in turns]).cell
        answers |= {key: new for key, new in choices.items() if key in cells and new in cells[key].choices}
        rating.note, rating.flagged = unsaved.note or "", bool(unsaved.flagged)
    locked = assignment.state == State.DONE and rating.revision is not None and not unsaved
    number = number_of(study, assignment)
    return {
        "assignment": assignment,
        "number": number,
        "has_share": bool(assignment.round_id) and assignment.study_has_samples,
        "rating": rating,
        "locked": locked,
        "is_practice": assignment.transcript.purpose == Purpose.PRACTICE,
        "reworded": "reworded" in request.GET and not locked,
        "overrule": bool(unsaved),
        "show_notice": request.method == "GET" and "again" not in request.GET,
        "notice": lambda: notice_of(study, turns),
        "turns": turns,
        **_questions(study.rubric, turns, answers, locked),
        "max_note": MAX_NOTE,
        "counts": study.assignments.filter(
            rater=request.user, transcript__purpose=Purpose.BENCHMARK
        ).aggregate(
            done=Count("pk", filter=Q(state__in=[State.DONE, State.TOP_UP])),
            waiting=Count("pk", filter=Q(state__in=[State.OPEN, State.TOP_UP])),
        ),
        "state": {
            "url": reverse("rate-save", args=[study.slug, number]),
            "user": request.user.pk,
            "edits": assignment.edits,
            "lastTab": assignment.last_tab,
            "rubric": study.rubric_version_id,
            "view": view_number(names_of(study.pk)),
            "seconds": 0 if rating.revision else rating.seconds,
            "evidence": {answer.cell: answer.evidence for answer in stored if answer.evidence},
            "locked": locked,
        },
    }
