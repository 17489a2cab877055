"""The rating page itself."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext

from annotate import drafts
from annotate.addresses import lasting_key, number_of
from annotate.changes import MAX_NOTE, Changes
from annotate.models import Assignment, Rating
from annotate.questions import guided_turn_questions, questions_by_turn, questions_html
from annotate.queue_state import HAS_REVIEWS, HAS_SAMPLES
from annotate.topics import notice_of
from studies.accounts.access import StudyRequest
from studies.activity.recording import describe_request
from studies.models import Role
from studies.rubrics.rubric import Rubric
from studies.transcripts.blinding import Turn, blind_view, view_number
from studies.transcripts.models import Configuration, Purpose, Transcript
from studies.transcripts.names import names_of

State = Assignment.State

_OWN_WORK = """
    SELECT COUNT(*) FROM annotate_assignment work
    WHERE study_id = %(study)s AND rater_id = %(user)s AND state IN ({})
        AND (SELECT purpose FROM transcripts_transcript WHERE id = work.transcript_id) = 'benchmark'
"""
_ASSIGNMENT = f"""
    SELECT *, {HAS_REVIEWS} AS study_has_reviews, {HAS_SAMPLES} AS study_has_samples,
        EXISTS (SELECT 1 FROM annotate_rating WHERE assignment_id = %(pk)s) AS is_begun,
        ({_OWN_WORK.format("'done', 'top_up'")}) AS done, ({_OWN_WORK.format("'open', 'top_up'")}) AS waiting
    FROM annotate_assignment WHERE id = %(pk)s AND study_id = %(study)s AND rater_id = %(user)s
"""
_TRANSCRIPT = """
    SELECT transcript.*, model, provider, configuration.release
    FROM transcripts_transcript transcript
    LEFT JOIN transcripts_configuration configuration ON configuration.id = transcript.configuration_id
    WHERE transcript.id = %s
"""
_LARGEST_ID = 2**63 - 1


def rating_page(request: StudyRequest, pk: int, unsaved: Changes | None = None) -> HttpResponse:
    assignment = _own_assignment(request, pk)
    if assignment.transcript.erased_at:
        if assignment.state == State.OPEN:
            # It was picked as it was being erased, and would otherwise stay at the front of their queue.
            Assignment.objects.filter(pk=assignment.pk, state=State.OPEN).update(state=State.WITHDRAWN)
        messages.info(request, gettext(drafts.ERASED))
        return redirect("home")
    context = _context(request, assignment, unsaved)
    describe_request(what=context["address"], transcript=assignment.transcript)
    return render(request, "annotate/workspace.html", context)


def _own_assignment(request: StudyRequest, pk: int) -> Any:
    """What `own` selects, with its transcript and the counts that the page shows."""
    values = {"pk": min(pk, _LARGEST_ID), "study": request.study.pk, "user": request.user.pk}
    assignment = next(iter(Assignment.objects.raw(_ASSIGNMENT, values)), None)
    if assignment is None or not (Role.CLINICIAN in request.roles or assignment.is_reference):
        raise Http404
    transcript: Any = next(iter(Transcript.objects.raw(_TRANSCRIPT, [assignment.transcript_id])), None)
    if transcript is None:
        raise Http404
    if transcript.configuration_id:
        names = {name: getattr(transcript, name) for name in ("model", "provider", "release")}
        transcript.configuration = Configuration(transcript.configuration_id, **names)
    assignment.transcript = transcript
    return assignment


def _questions(rubric: Rubric, turns: list[Turn], answers: dict[str, str], locked: bool) -> dict[str, Any]:
    if not rubric.has_turns:
        return {"questions": questions_html(rubric, answers), "coded_turns": None}
    html = questions_by_turn(rubric, [turn.role for turn in turns], answers, locked=locked)
    return {
        "questions": html.get(None, ""),
        "coded_turns": [(turn, html.get(turn.number, "")) for turn in turns],
        "guided": guided_turn_questions(rubric),
    }


def _context(request: StudyRequest, assignment: Any, unsaved: Changes | None) -> dict[str, Any]:
    study, turns = request.study, blind_view(assignment.transcript)
    ratings = assignment.ratings.filter(rubric_version=study.rated_version_id) if assignment.is_begun else []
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
    address = reverse("rate", args=[study.slug, number])
    return {
        "assignment": assignment,
        "address": address,
        "is_direct": bool(request.resolver_match and request.resolver_match.url_name == "rate-next"),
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
        "counts": {"done": assignment.done, "waiting": assignment.waiting},
        "state": {
            "url": reverse("rate-save", args=[study.slug, number]),
            "key": lasting_key(assignment),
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
