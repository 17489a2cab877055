"""Opening a rating, and its form as a browser without JavaScript sends it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext

from annotate import drafts, queue
from annotate.addresses import assignment_id, number_of
from annotate.changes import Changes, parse_changes
from annotate.ticks import posted_answers
from annotate.views.own_work import keeping_answers, rater_view
from annotate.views.rating_page import rating_page
from annotate.views.saving import after_submitting, store
from studies.accounts.access import StudyRequest, study_view
from studies.forms import errors_shown_on
from studies.models import Role, Study
from studies.rubrics.rubric import Rubric


@keeping_answers
@rater_view
def workspace(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    unsaved = None
    if request.method == "POST":
        with errors_shown_on(request):
            posted = _posted_form(request, study)
            try:
                return _after_plain_save(request, pk, store(request, pk, posted))
            except drafts.Erased:
                pass  # Said below.
            except drafts.Conflict as conflict:
                unsaved = posted
                remedy = gettext("The answers below are not saved. Save or submit again to use them.")
                messages.error(request, f"{conflict} {remedy}")
    return rating_page(request, assignment_id(study, pk), unsaved)


@study_view(Role.CLINICIAN)
def next_transcript(request: StudyRequest, study: Study) -> HttpResponse:
    """A redirect to the rating. With `?direct` it is the page itself, whose script puts the address right."""
    try:
        assignment = queue.next_assignment(study, request.user)
    except queue.NothingToRate as reason:
        messages.info(request, str(reason))
        return redirect("desk", study.slug)
    if "direct" in request.GET:
        return rating_page(request, assignment.pk)
    return redirect("rate", study.slug, number_of(study, assignment))


def _posted_form(request: StudyRequest, study: Study) -> Changes:
    """The whole form, as a browser without JavaScript sends it."""
    form = request.POST
    answers = {key: {"value": value} for key, value in posted_answers(form).items()}
    fields = {name: form.get(name) for name in ("base", "rubric", "note")}
    switches = {name: name in form for name in ("flagged", "overrule")}
    return parse_changes(fields | switches | {"answers": answers, "submit": form.get("action") == "submit"})


def _after_plain_save(request: StudyRequest, pk: int, saved: drafts.Saved) -> HttpResponse:
    if saved.submitted:
        return redirect(after_submitting(request, pk))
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
