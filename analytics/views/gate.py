"""The gate, its stored results and their reports. Reading a stored result again is not a holdout test."""

from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from analytics.breakdown_tables import bias_tables
from analytics.calibration import PASS, calibrate, changed_since, holdout_preconditions, latest_calibration
from analytics.compressed import compress, compressed_response
from analytics.drift import drifted_at
from analytics.judging_rated import offer_to_judge
from analytics.models import Calibration, CalibrationDetail
from analytics.next_steps.choosing import nearest_to_passing
from analytics.panels import load_panel, unsealed_before
from analytics.report import files
from analytics.report.bundle import bundle_content, is_sealed, require_unsealed
from analytics.report.document import about_of, report_with
from analytics.stats.estimate import Json
from analytics.stats.panel import responded
from analytics.views.pages import breakdown_context, judge_as_shown, link, page
from judges.models import Judge
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.computed.cache import computed_once
from studies.forms import errors_shown_on
from studies.models import HoldoutEvent, Role, Split, Study


@page("gate")
def gate(request: StudyRequest, study: Study) -> Json:
    preconditions = holdout_preconditions(study)
    nearest, judges = _standing(study)
    return {
        "preconditions": preconditions,
        "ready": all(check["holds"] for check in preconditions),
        "nearest": nearest,
        "judges": judges,
        "holdout_tests": study.holdout_events.filter(kind=HoldoutEvent.Kind.TEST).count(),
        "history": study.calibrations.select_related("judge_version")
        .prefetch_related("judge_version__judges")
        .order_by("-pk"),
    }


@require_POST
@study_view(Role.ADMIN)
def run_gate(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    with errors_shown_on(request):
        describe_request(what="a holdout test")
        made = calibrate(study, judge_as_shown(request, study, judge_id), request.user, once=True)
        describe_request(action=Action.LAUNCHED, what=f"a holdout test, with result {made.pk}")
    return redirect("calibration", study.slug)


@page("result")
def result(request: StudyRequest, study: Study, pk: int) -> Json:
    stored = _stored(study, pk)
    figures = _shown_figures(stored.pk)
    return breakdown_context(request, stored.judge_version.rubric_version.rubric, figures["breakdown"]) | {
        "calibration": stored,
        "figures": figures,
        "offset": figures["offset"],
        "cautions": stored.result.get("cautions"),
        "changed": changed_since(study, stored),
        "bias": bias_tables(figures["bias"]),
        "sealed": is_sealed(stored),
        "unpassed": stored.decision != PASS and study.judges.filter(version=stored.judge_version).first(),
        "slices_url": link("calibration-result", study, pk),
    }


@study_view(Role.ADMIN)
def result_json(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    stored = get_object_or_404(study.calibrations, pk=pk)
    return JsonResponse(stored.result | {"inputs": stored.inputs})


@study_view(Role.ADMIN)
def download(request: StudyRequest, study: Study, pk: int, name: str) -> HttpResponse:
    stored = _stored(study, pk)
    if name not in files.TYPES:
        raise Http404
    describe_request(what=f"{name} of result {pk}")
    with errors_shown_on(request):
        if name == files.BUNDLE:
            require_unsealed(stored, request.user)
        response = compressed_response(request, _file(stored.pk, name, about_of(stored)), files.TYPES[name])
        response["Content-Disposition"] = str(content_disposition_header(True, f"{study.slug}-{pk}-{name}"))
        return response
    return redirect("calibration-result", study.slug, pk)


def _stored(study: Study, pk: int) -> Calibration:
    stored = study.calibrations.filter(detail__isnull=False).select_related("detail", "judge_version")
    return get_object_or_404(stored.defer("detail__evidence", "detail__figures"), pk=pk)


@computed_once
def _shown_figures(pk: int) -> Json:
    """`agreement` has each pair of raters on each item, which can be thirty times the size of the rest."""
    figures = CalibrationDetail.objects.values_list("figures", flat=True).get(pk=pk)
    return {name: part for name, part in figures.items() if name != "agreement"}


@computed_once
def _file(pk: int, name: str, about: Json) -> bytes:
    detail = CalibrationDetail.objects.defer("evidence").get(pk=pk)
    report = report_with(about, detail)
    if name == files.BUNDLE:
        return compress(bundle_content(detail, report))
    return compress(files.render(name, report, detail.calibration.judge_version.rubric_version.rubric))


@computed_once
def _standing(study: Study) -> tuple[Judge | None, list[Json]]:
    """The judge that is nearest to passing, and where each stands."""
    judges = study.judges.select_related("version")
    return nearest_to_passing(study), [
        _status(study, each) for each in judges if not each.version.is_auxiliary
    ]


def _status(study: Study, judge: Judge) -> Json:
    latest = latest_calibration(judge)
    changed = changed_since(study, latest) if latest else []
    entry = {"judge": judge, "latest": latest, "changed": changed, "drifted_at": drifted_at(judge.version)}
    if latest and not changed:
        return entry | {"is_current": True}
    if judge.version.spec["rubric"] != study.rubric_version.hash:
        return entry | {"earlier_rubric": True}
    # Only whether there is a verdict, which says nothing of what it is.
    holdout = load_panel(study, Split.HOLDOUT, judge.version).panel
    return entry | {
        "unjudged": int((~responded(holdout.verdicts).any(axis=1)).sum()),
        "unsealed_before": unsealed_before(study, judge.version).count(),
        "offer": offer_to_judge(judge, Split.HOLDOUT),
        "fresh": len(holdout),
    }
