"""Planning and drawing the random sample for corrected scores, and a corrected snapshot's report."""

import io
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header

from analytics.correction.drawing import draw_random_sample, still_to_rate
from analytics.correction.plan import CorrectionPlan, PlanOptions
from analytics.correction.planning import plan_correction
from analytics.stats.corrected import MIN_RATED
from judges.models import Judge
from leaderboard import corrected_report
from leaderboard.drafts import busiest_judge, form_address
from leaderboard.models import Snapshot
from leaderboard.snapshots import every_snapshot
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.files.writers import write_table
from studies.forms import errors_shown_on
from studies.models import Role, Study
from studies.submissions.confirming import confirmation


class PlanForm(forms.Form):
    judge = forms.ModelChoiceField(Judge.objects.none(), to_field_name="name", empty_label=None)
    precision = forms.FloatField(
        label="Precision, in points either way", required=False, min_value=0.1, max_value=50
    )
    size = forms.IntegerField(
        label="Or vignettes for each", required=False, min_value=MIN_RATED, max_value=10**6
    )
    top = forms.IntegerField(label="Only the judge’s best", required=False, min_value=1, max_value=10**6)
    minutes = forms.FloatField(label="Minutes a rating", required=False, min_value=0.1, max_value=600)

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, label_suffix="")
        field: Any = self.fields["judge"]
        field.queryset = study.judges.filter(version__rubric_version=study.rubric_version_id)
        field.label_from_instance = lambda judge: judge.name

    def options(self) -> PlanOptions:
        """Asking for the judge's best sets the ticks aside."""
        given = self.cleaned_data
        ticked = [] if given["top"] else self.data.getlist("c")  # type: ignore[attr-defined]
        return PlanOptions(given["precision"], given["size"], ticked, given["top"], given["minutes"])


@study_view(Role.ADMIN)
def corrected_scores(request: StudyRequest, study: Study) -> HttpResponse:
    data = (request.POST if request.method == "POST" else request.GET).copy()
    usual = (
        busiest_judge(study) or study.judges.filter(version__rubric_version=study.rubric_version_id).first()
    )
    # A snapshot's report outlives the rubric that its judge answered.
    reports = {"snapshots": _corrected_snapshots(study).defer("content"), "files": corrected_report.TYPES}
    if not usual:
        describe_request(action=Action.VIEWED, what="the plan for corrected scores")
        return render(request, "leaderboard/manage/corrected.html", reports)
    data.setdefault("judge", usual.name)
    form, context = PlanForm(study, data), dict[str, Any]()
    if form.is_valid():
        with errors_shown_on(form):
            judge, options = form.cleaned_data["judge"], form.options()
            plan = plan_correction(study, judge, options)
            context = {"plan": plan, "publish_address": form_address(study, judge, None, corrected=True)}
            if request.method == "POST":
                if asking := confirmation(
                    request, "Draw this sample?", _commitments(plan), "Draw and assign it"
                ):
                    return asking
                drawn = draw_random_sample(study, judge, options)
                describe_request(what="the rounds, drawing a random sample for corrected scores")
                (messages.warning if drawn.unfilled else messages.success)(request, drawn.summary)
                kept = {name: data[name] for name in form.fields if name != "top" and data.get(name)}
                return redirect(reverse("corrected-scores", args=[study.slug], query=kept))
    context |= {
        "form": form,
        "has_risk": bool(study.rubric.risk_dimensions),
        "rounds": study.rounds.filter(random_draw__isnull=False),
    }
    return render(request, "leaderboard/manage/corrected.html", context | reports)


def _corrected_snapshots(study: Study) -> QuerySet[Snapshot]:
    return every_snapshot().filter(study=study, correction__isnull=False, withdrawal=None)


def _commitments(plan: CorrectionPlan) -> list[str]:
    if not plan.to_draw:
        return []
    return [
        plan.summary,
        "A random sample can be topped up, but never discarded or drawn afresh.",
        "Its holdout transcripts are sealed, and ratings of them put any pass of the gate out of date.",
    ]


@study_view(Role.ADMIN)
def to_rate(request: StudyRequest, study: Study) -> HttpResponse:
    describe_request(action=Action.EXPORTED, what="the list of sampled transcripts that lack ratings")
    file = io.BytesIO()
    write_table(["transcript", "ratings"], still_to_rate(study), "csv", file)
    disposition = content_disposition_header(True, f"{study.slug}-to-rate.csv")
    return HttpResponse(
        file.getvalue(), "text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )


@study_view(Role.ADMIN)
def download(request: StudyRequest, study: Study, snapshot_id: int, name: str) -> HttpResponse:
    snapshot = get_object_or_404(_corrected_snapshots(study), pk=snapshot_id)
    if name not in corrected_report.TYPES:
        raise Http404
    describe_request(action=Action.EXPORTED, what=f"{name} of snapshot {snapshot.pk}")
    with errors_shown_on(request):
        content = corrected_report.file_of(snapshot, name, request.user)
        disposition = content_disposition_header(True, f"{study.slug}-{snapshot.pk}-{name}")
        return HttpResponse(
            content, corrected_report.TYPES[name], headers={"Content-Disposition": disposition}
        )
    return redirect("corrected-scores", study.slug)
