"""The review queue's pages: every review, one review, and sending a selection from the explorer."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from analytics.explorer.exploration import explore
from analytics.explorer.selection import Selection
from analytics.reviews import sending
from analytics.reviews.choosing import FINDINGS, default_name, selection_for, sendable
from analytics.reviews.models import Review
from analytics.reviews.outcomes import OUTCOMES
from analytics.reviews.results import result_of, results_of
from analytics.reviews.wording import after_sending
from analytics.views.activity import log_transcripts_shown
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.errors import InputError
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study
from studies.submissions.confirming import confirmation
from studies.transcripts.exposure import record_exposure

ROWS_PER_PAGE, USUAL_LIMIT = 50, 50


def _raters_field() -> forms.IntegerField:
    return forms.IntegerField(
        label="Raters for each", min_value=1, max_value=sending.MOST_RATERS, initial=sending.DEFAULT_RATERS
    )


class RuleForm(forms.Form):
    judge = forms.ChoiceField(label="When this judge")
    finding = forms.ChoiceField(label="Finds", choices=FINDINGS.items())
    raters_each = _raters_field()
    existing = forms.BooleanField(label="Also send what it has found already", required=False)

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        self.fields["judge"].choices = study.judges.values_list("pk", "name")  # type: ignore[attr-defined]


class SendForm(forms.Form):
    name = forms.CharField(max_length=100, required=False, help_text="Raters never see it.")
    raters_each = _raters_field()
    limit = forms.IntegerField(
        label="At most",
        min_value=1,
        required=False,
        help_text="The first so many, in the explorer’s order. A standing rule has no limit.",
    )


@study_view(Role.ADMIN)
def reviews(request: StudyRequest, study: Study) -> HttpResponse:
    form = RuleForm(study, posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            given = form.cleaned_data
            judge = study.judges.get(pk=given["judge"])
            selection = selection_for(given["finding"], judge.version.rubric_version.rubric)
            options = sending.ReviewOptions("", given["raters_each"], request.user)
            return _sent(
                request, sending.start_rule(judge, selection, options, only_new=not given["existing"])
            )
    sending.catch_up(study)
    context = {
        "form": form,
        "has_judges": study.judges.exists(),
        "results": results_of(study, list(sending.reviews_of(study)), request.user),
    }
    return render(request, "reviews/reviews.html", context)


@study_view(Role.ADMIN)
def send(request: StudyRequest, study: Study) -> HttpResponse:
    try:
        selection = Selection.from_query(request.GET)
        if (exploration := explore(study, selection.scorer, request.user)) is None:
            return render(request, "explorer/nothing.html")
        selection = selection.but(scorer=exploration.scorer)
        count = len(sendable(exploration, selection))
    except InputError as problem:
        return render(request, "explorer/nothing.html", {"problem": problem}, status=400)
    judge = study.judges.filter(version=exploration.version).first()
    initial = {"name": default_name(selection, exploration.rubric), "limit": min(count, USUAL_LIMIT) or None}
    form = SendForm(posted(request), initial=initial)
    if form.is_valid():
        with errors_shown_on(form):
            given = form.cleaned_data
            options = sending.ReviewOptions(given["name"], given["raters_each"], request.user)
            if "rule" not in request.POST:
                return _sent(request, sending.send(study, selection, options, given["limit"]))
            if judge is None:
                raise InputError("A standing rule follows a judge. Choose one in the explorer.")
            only_new = request.POST["rule"] == "new"
            return _sent(request, sending.start_rule(judge, selection, options, only_new=only_new))
    context = {
        "form": form,
        "count": count,
        "selection": selection,
        "exploration": exploration,
        "judge": judge,
    }
    return render(request, "reviews/send.html", context)


@study_view(Role.ADMIN)
def review(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if (action := request.POST.get("action")) in ("stop", "withdraw"):
        return _stop(request, get_object_or_404(sending.reviews_of(study), pk=pk), action == "withdraw")
    sending.catch_up(study)
    result = result_of(study, get_object_or_404(sending.reviews_of(study), pk=pk), request.user)
    page = Paginator(result.rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    # Being here at all tells what the judge found.
    record_exposure(request.user, [row.id for row in page])
    log_transcripts_shown(request, "a review’s results", [row.id for row in page])
    context = {
        "result": result,
        "review": result.review,
        "page": page,
        "counts": [(OUTCOMES[key], count) for key, count in result.counts.items() if count],
    }
    return render(request, "reviews/review.html", context)


def _stop(request: StudyRequest, review: Review, withdraw: bool) -> HttpResponse:
    losses = ["What is not yet rated leaves the raters’ queues. The ratings so far are kept."] * withdraw
    if asking := confirmation(request, "Withdraw this review?", losses, "Withdraw it"):
        return asking
    describe_request(what=f"the review queue, {'withdrawing' if withdraw else 'stopping'} review {review.pk}")
    with errors_shown_on(request):
        sending.stop(review, withdraw=withdraw)
        messages.success(request, "The review is withdrawn." if withdraw else "The rule sends no more.")
    return redirect("review", request.study.slug, review.pk)


def _sent(request: StudyRequest, review: Review) -> HttpResponse:
    describe_request(what=f"the raters’ queues, starting review {review.pk}")
    result = result_of(request.study, review, request.user)
    (messages.warning if result.unfilled else messages.success)(request, after_sending(result))
    return redirect("reviews", request.study.slug)
