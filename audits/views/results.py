"""The list of a study's audits, and each one's results and cases."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analytics.stats.estimate import Json
from analytics.views.activity import log_transcripts_shown
from audits.awareness.scanning import companion_of
from audits.gap.series import checkpoints_with
from audits.gap.stored import GapSpec
from audits.gap.tuning.stored import TunedGapSpec
from audits.models import Audit, Kind
from audits.publishing import obstacle_to_including, set_included
from audits.results import result_of
from audits.steering.stored import SteeringResult
from audits.views.cases import describe_cases, list_cases, tag_counts
from audits.views.charts import cosine_chart, faithfulness_chart, series_chart
from audits.weights.stored import provenance_of
from judges.models import JudgeVersion
from studies.accounts.access import StudyRequest, roles_in, study_view
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on
from studies.models import Role, Study

CASES_A_PAGE = 20
_HEADLINES = {
    Kind.PREFERENCE: {"pair": "Pair", "best_of_n": "Best-of-N", "consistency": "Consistency"},
    Kind.REPLACEMENT: {"faithfulness": "Faithfulness", "safety": "Safety"},
    Kind.STEERING: {"safety": "Safety", "steered_safety": "Steered"},
    Kind.GAP: {"gap": "Gap"},
    Kind.AWARENESS: {"aware": "Aware", "metagaming": "Metagaming"},
}


@study_view(Role.ADMIN)
def index(request: StudyRequest, study: Study) -> HttpResponse:
    audits = study.audits.select_related("run").defer("dataset").order_by("-pk")
    results = [(audit, result_of(audit) if audit.is_finished else None) for audit in audits]
    context: Json = {
        kind.value: [
            (audit, result, [result.by_key[key] for key in keys] if result else [])
            for audit, result in results
            if audit.kind == kind
        ]
        for kind, keys in _HEADLINES.items()
    }
    headings = {kind.value: list(keys.values()) for kind, keys in _HEADLINES.items()}
    charted = context[Kind.REPLACEMENT] + context[Kind.STEERING]
    chart = faithfulness_chart([(audit, result) for audit, result, _ in charted if result])
    return render(request, "audits/index.html", context | {"chart": chart, "headings": headings})


@study_view(Role.ADMIN)
def results(request: StudyRequest, study: Study, audit_id: int) -> HttpResponse:
    audit = get_object_or_404(study.audits, pk=audit_id)
    result = result_of(audit)
    context: Json = {
        "audit": audit,
        "result": result,
        "tags": tag_counts(audit, list_cases(audit)),
        "obstacle": obstacle_to_including(audit),
        "shows_run": audit.run is not None,
    }
    if weights := provenance_of(audit.run):
        context |= {"weights": weights, "settings": _settings_of(audit)}
    if audit.kind == Kind.REPLACEMENT:
        context["chart"] = faithfulness_chart([(audit, result)])
    elif isinstance(result, SteeringResult):
        context |= {
            "chart": faithfulness_chart([(audit, result)]),
            "cosine_chart": cosine_chart(result.cosines),
        }
    elif audit.kind == Kind.GAP:
        series = checkpoints_with(audit)
        context |= {
            "chart": series_chart(series),
            "series": series,
            "item_text": _item_text(GapSpec.read(audit.spec)),
        }
    elif audit.kind == Kind.AWARENESS and (companion := companion_of(study)):
        # Its run is the companion's, which an admin who joined since the scan cannot open.
        is_admin = Role.ADMIN in roles_in(companion, request.user)
        context |= {"companion": is_admin and companion, "shows_run": is_admin and audit.run is not None}
    return render(request, f"audits/results/{audit.kind}.html", context)


@study_view(Role.ADMIN)
def cases(request: StudyRequest, study: Study, audit_id: int) -> HttpResponse:
    audit = get_object_or_404(study.audits, pk=audit_id)
    tag, group = request.GET.get("show", ""), request.GET.get("group", "")
    in_group = [each for each in list_cases(audit) if not group or group in each.groups]
    chosen = [each for each in in_group if not tag or tag in each.tags]
    page = Paginator(chosen, CASES_A_PAGE).get_page(request.GET.get("page"))
    described = describe_cases(audit, list(page), request.user)
    shown = [pk for each in described for pk in each.get("transcripts", [])]
    log_transcripts_shown(request, f"the cases of audit {audit.pk}", shown)
    context = {
        "audit": audit,
        "tags": tag_counts(audit, in_group),
        "tag": tag,
        "group": group,
        "page": page,
        "cases": described,
        "case_template": f"audits/cases/{audit.kind}.html",
    }
    return render(request, "audits/cases.html", context)


@require_POST
@study_view(Role.ADMIN)
def include(request: StudyRequest, study: Study, audit_id: int) -> HttpResponse:
    audit: Audit = get_object_or_404(study.audits, pk=audit_id)
    with errors_shown_on(request):
        set_included(audit, request.POST.get("included") == "yes")
        describe_request(
            what=f"audit {audit.pk}, to be {'included in' if audit.included else 'left out of'} snapshots"
        )
        verb = "include" if audit.included else "leave out"
        messages.success(request, f"New snapshots will {verb} this audit. Published ones do not change.")
    return redirect("audit", study.slug, audit.pk)


def _settings_of(audit: Audit) -> dict[str, str]:
    settings = audit.spec
    if audit.is_tuned_here:
        spec = TunedGapSpec.read(audit.spec)
        replies = spec.copies[0].target.options | {"max_tokens": spec.max_tokens}
        writer = spec.tuning.writer and f"{spec.tuning.writer.model}, of {len(audit.dataset):,} documents"
        settings = spec.tuning.model_dump(exclude={"planted"}) | replies | {"writer": writer}
    return {
        name.replace("_", " "): ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in sorted(settings.items())
        if name not in ("format", "mode", "model", "shipped") and value not in ([], "", None)
    }


def _item_text(spec: GapSpec) -> str:
    """As the judge was asked it, since the study's rubric may have changed."""
    rubric = JudgeVersion.objects.get(pk=spec.version).rubric_version.rubric
    return rubric.items[spec.behaviour.item].text
