"""What to do when a judge has not passed: a page, and the same list as a part of other pages."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from analytics.next_steps.choosing import next_steps
from analytics.views.pages import show
from studies.accounts.access import StudyRequest, study_view
from studies.models import Role, Study


@study_view(Role.ADMIN)
def steps(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    judge = get_object_or_404(study.judges.select_related("version"), pk=judge_id)
    context = {"judge": judge, "steps": next_steps(study, judge)}
    if request.headers.get("HX-Request"):
        return render(request, "analytics/parts/next_steps.html", context)
    return show(request, "next_steps", context)
