"""The clinicians among themselves. No judge appears here, so the holdout can be included."""

from django.http import HttpResponse, JsonResponse

from analytics import breakdown_tables
from analytics.agreement import agreement_document, check_split
from analytics.compressed import compressed_response
from analytics.panels import ALL, load_panel
from analytics.pilots import find_pilot
from analytics.stats.applicability import applicability
from analytics.stats.breakdown import breakdown
from analytics.stats.estimate import Json
from analytics.stats.raters import rater_report
from analytics.views.pages import breakdown_context, link, page, pilot_shown
from annotate.models import Round
from judges.versions import find_judge
from studies.accounts.access import StudyRequest, study_view
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.holdout import thresholds_of
from studies.models import Role, Study


@page("panel")
def panel(request: StudyRequest, study: Study) -> Json:
    context = _clinicians(request, study)
    rubric, figures, needed = study.rubric, context["breakdown"], thresholds_of(study).min_clinician_kappa
    raters, applies = _raters(study, context["split"], context["pilot"])
    items = {row.title: row for row in breakdown_tables.slices(rubric, figures, "items")}
    return context | {
        "subject": breakdown_tables.slices(rubric, figures, breakdown_tables.OVERALL)[0],
        "needed": needed,
        "rows": list(items.values()),
        "disputed": [items[each["item"]] for each in raters["disputed_items"]],
        "heat_map": breakdown_tables.heat_map(raters),
        "applicability": applies,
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
        if (pairs := request.GET.get("pairs") or "yes") not in ("yes", "no"):
            raise InputError(f"`pairs` is yes or no, not {pairs[:60]!r}.")
        split = request.GET.get("split")
        document = agreement_document(study, judge, split, request.user, pilot, pairs=pairs == "yes")
        return compressed_response(request, document, "application/json")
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
        "breakdown": _breakdown(study, split, pilot),
        "slices_url": link("agreement-figures", study, **query),
        "disagreements_url": link("agreement-cases", study, **query),
    }


@computed_once
def _breakdown(study: Study, split: str, pilot: Round | None) -> Json:
    return breakdown(load_panel(study, split, pilot=pilot).panel, thresholds_of(study).failure_bar)


@computed_once
def _raters(study: Study, split: str, pilot: Round | None) -> tuple[Json, Json]:
    """Each against the others, and how far they agree on whether a question applies."""
    loaded = load_panel(study, split, pilot=pilot).panel
    return rater_report(loaded, thresholds_of(study).min_clinician_kappa), applicability(loaded)["clinicians"]
