"""The clinicians among themselves. No judge appears here, so the holdout can be included."""

from django.http import HttpResponse, JsonResponse

from analytics import breakdown_tables
from analytics.agreement import check_split, study_agreement
from analytics.panels import ALL, load_panel
from analytics.pilots import find_pilot
from analytics.stats.applicability import applicability
from analytics.stats.breakdown import breakdown
from analytics.stats.estimate import Json
from analytics.stats.raters import rater_report
from analytics.views.pages import breakdown_context, link, page, pilot_shown
from judges.versions import find_judge
from studies.accounts.access import StudyRequest, study_view
from studies.errors import InputError
from studies.holdout import thresholds_of
from studies.models import Role, Study


@page("panel")
def panel(request: StudyRequest, study: Study) -> Json:
    context = _clinicians(request, study)
    rubric, figures, needed = study.rubric, context["breakdown"], thresholds_of(study).min_clinician_kappa
    raters = rater_report(context["panel"], needed)
    items = {row.title: row for row in breakdown_tables.slices(rubric, figures, "items")}
    return context | {
        "subject": breakdown_tables.slices(rubric, figures, breakdown_tables.OVERALL)[0],
        "needed": needed,
        "rows": list(items.values()),
        "disputed": [items[each["item"]] for each in raters["disputed_items"]],
        "heat_map": breakdown_tables.heat_map(raters),
        "applicability": applicability(context["panel"])["clinicians"],
    }


@page("panel_figures")
def figures(request: StudyRequest, study: Study) -> Json:
    context, bar = _clinicians(request, study), thresholds_of(study).failure_bar
    return context | breakdown_context(request, study.rubric, context["breakdown"], context["panel"], bar)


@study_view(Role.ADMIN)
def agreement_json(request: StudyRequest, study: Study) -> HttpResponse:
    try:
        judge = find_judge(study, name) if (name := request.GET.get("judge")) else None
        pilot = find_pilot(study, request.GET["pilot"]) if "pilot" in request.GET else None
        split = request.GET.get("split")
        return JsonResponse(study_agreement(study, judge, split, request.user, pilot, once=True))
    except InputError as error:
        return JsonResponse({"error": str(error)}, status=400)


def _clinicians(request: StudyRequest, study: Study) -> Json:
    split = check_split(request.GET.get("split") or ALL)
    pilot = pilot_shown(request, study)
    loaded = load_panel(study, split, pilot=pilot).panel
    query = {"split": split} | ({"pilot": str(pilot.pk)} if pilot else {})
    return {
        "split": split,
        "pilot": pilot,
        "json_url": link("agreement-json", study, **query),
        "panel": loaded,
        "transcripts": len(loaded),
        "breakdown": breakdown(loaded, thresholds_of(study).failure_bar),
        "slices_url": link("agreement-figures", study, **query),
        "disagreements_url": link("agreement-cases", study, **query),
    }
