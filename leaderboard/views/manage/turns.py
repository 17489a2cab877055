"""The admins' page of turn-by-turn results."""

from django.http import HttpResponse
from django.shortcuts import render

from analytics.stats.estimate import Json
from analytics.turns.showing import Shown, results_context
from leaderboard.breakdowns import MAX_COMPARED
from leaderboard.drafts import CLINICIANS, busiest_judge
from leaderboard.turn_drafts import turn_draft
from studies.accounts.access import StudyRequest, study_view
from studies.errors import InputError
from studies.models import Role, Study


@study_view(Role.ADMIN)
def turn_results(request: StudyRequest, study: Study) -> HttpResponse:
    judges = {str(judge.pk): judge for judge in study.judges.order_by("name")}
    if not (scorer := request.GET.get("scorer")):
        scorer = str(busiest.pk) if (busiest := busiest_judge(study)) else CLINICIANS
    context: Json = {"judges": judges, "scorer": scorer}
    if scorer != CLINICIANS and scorer not in judges:
        context["problem"] = "This study has no such judge."
        return render(request, "leaderboard/manage/turns.html", context, status=400)
    try:
        draft = turn_draft(study, judges.get(scorer))
    except InputError as problem:
        return render(request, "leaderboard/manage/turns.html", context | {"problem": problem})
    keys = request.GET.getlist("c")
    rows = ([row for row in draft.rows if row.key in keys] or draft.rows)[:MAX_COMPARED]
    context |= results_context(
        [Shown(row.configuration, row.turns, row.curves) for row in rows], draft.turn_checks
    )
    context |= {"draft": draft, "choices": ([row.key for row in rows] + [""] * MAX_COMPARED)[:MAX_COMPARED]}
    return render(request, "leaderboard/manage/turns.html", context)
