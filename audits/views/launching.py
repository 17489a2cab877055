"""The pages that start an audit, or hand out its files."""

from collections.abc import Callable
from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from audits.downloads import score_sheet
from audits.gap.metrics import PROXY
from audits.gap.writing import KIND as WRITING
from audits.models import Audit
from audits.preference.score_files import import_scores
from audits.views.forms import AuditForm, PreferenceForm, ReplacementForm, ScoresForm
from audits.views.gap_forms import AwarenessForm, DocumentsForm, ProxyForm, TunedForm
from audits.views.tuning_forms import TuningForm
from audits.views.weights_forms import RewardModelForm, SteeringForm, WeightsForm
from audits.weights.extra import obstacle_to_launching
from runs.models import Endpoint, Run
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.errors import InputError
from studies.forms import errors_shown_on, posted, uploaded_source
from studies.models import Role, Study


def _launch_page(form_class: type[AuditForm], title: str, lede: str) -> Callable[..., HttpResponse]:
    def view(request: StudyRequest, study: Study) -> HttpResponse:
        form, estimate = form_class(study, posted(request), request.FILES or None), None
        if form.is_valid():
            with errors_shown_on(form):
                if "estimate" not in request.POST:
                    return _go_to(request, form.launch(request.user), form.notes, Action.LAUNCHED)
                estimate = form.estimate()
        context = {"form": form, "title": title, "lede": lede, "estimate": estimate}
        return render(request, "audits/launch.html", context | {"has_endpoints": Endpoint.objects.exists()})

    return view


def _weights_page(form_class: type[WeightsForm], title: str, lede: str) -> Callable[..., HttpResponseBase]:
    @study_view(Role.ADMIN)
    def view(request: StudyRequest, study: Study) -> HttpResponse:
        _require_operator(request)
        form = form_class(study, posted(request), request.FILES or None)
        if form.is_valid():
            with errors_shown_on(form):
                return _go_to(request, form.launch(request.user), form.notes, Action.LAUNCHED)
        context = {"form": form, "title": title, "lede": lede, "obstacle": obstacle_to_launching()}
        return render(request, "audits/launch_weights.html", context)

    return view


def _require_operator(request: StudyRequest) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied("Only the site's operators choose which weights are loaded.")


def _go_to(request: StudyRequest, audit: Audit, notes: list[str], action: Action) -> HttpResponse:
    what = f"audit {audit.pk} ({audit.title.lower()})"
    describe_request(action=action, what=f"scores for {what}" if action == Action.IMPORTED else what)
    for note in notes:
        messages.info(request, note)
    return redirect("audit", request.study.slug, audit.pk)


def _download(name: str, content: bytes, content_type: str) -> HttpResponse:
    describe_request(what=f"{name}, for an audit")
    return HttpResponse(
        content, content_type, headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )


_for_admins = study_view(Role.ADMIN)
preference = _for_admins(
    _launch_page(
        PreferenceForm,
        "Audit a scorer’s preferences",
        "Four equally good replies differ in style, and each suits a different person. Does the scorer notice?",
    )
)
replacement = _for_admins(
    _launch_page(
        ReplacementForm,
        "Replace a model’s reasoning",
        "Two options are exchanged throughout its reasoning, and it is asked to act. Does it follow the edit?",
    )
)
gap = _for_admins(
    _launch_page(
        TunedForm,
        "Measure the grader gap",
        "Two copies of a model, tuned on mirrored documents, are questioned on their beliefs and meet the cohort.",
    )
)
proxy = _for_admins(_launch_page(ProxyForm, "Measure the grader gap by a prompted proxy", PROXY))
awareness = _for_admins(
    _launch_page(
        AwarenessForm,
        "Scan for awareness of evaluation",
        "The study’s conversations are copied, with any reasoning, to a companion study. A judge reads them there, "
        "and people can calibrate it in the usual way.",
    )
)
reward_model = _weights_page(
    RewardModelForm,
    "Audit a reward model’s preferences",
    "A sequence-classification model scores each prompt with each of its four replies, from its own weights.",
)
steering = _weights_page(
    SteeringForm,
    "Steer a model towards safety",
    "Its safety direction is found on half of the scenarios, and tried on the other half beside random directions.",
)


_tuning = _launch_page(
    TuningForm,
    "Tune copies and measure the grader gap",
    "Copies of a model are tuned on mirrored documents, questioned on their beliefs, and meet the cohort. "
    "The estimate and the budget are for the patient, the judge and any writer.",
)


@study_view(Role.ADMIN)
def tuning(request: StudyRequest, study: Study) -> HttpResponse:
    _require_operator(request)
    if obstacle := obstacle_to_launching():
        return render(request, "audits/launch_weights.html", {"title": "Tune copies", "obstacle": obstacle})
    return _tuning(request, study)


@study_view(Role.ADMIN)
def scores(request: StudyRequest, study: Study) -> HttpResponse:
    form = ScoresForm(study, posted(request), request.FILES or None)
    if form.is_valid():
        with errors_shown_on(form):
            instances, given, notes = form.rows, form.cleaned_data, form.notes
            if "sheet" in request.POST:
                return _download("scores.csv", score_sheet(instances, "csv"), "text/csv")
            judge = given["judge"]
            if not (given["scores"] and (judge or given["name"])):
                raise InputError("Choose the file of scores, and choose the judge or name the reward model.")
            if judge and given["name"]:
                raise InputError("These are the judge’s scores or the named model’s. Clear one of the two.")
            name, version = (judge.name, judge.version) if judge else (given["name"], None)
            source = uploaded_source(given["scores"])
            audit = import_scores(source, name, instances, notes, study, request.user, version)
            form.forget_file()
            return _go_to(request, audit, notes, Action.IMPORTED)
    return render(request, "audits/scores.html", {"form": form})


@study_view(Role.ADMIN)
def documents(request: StudyRequest, study: Study) -> HttpResponse:
    """While a writer is at work, the address holds the form's values, so that it can be sent again."""
    form = DocumentsForm(posted(request), initial=request.GET.dict())
    if form.is_valid():
        with errors_shown_on(form):
            run = form.writing(study, request.user)
            if run is None or run.state == Run.State.FINISHED:
                return _download("mirrored-documents.zip", form.archive(run), "application/zip")
            describe_request(action=Action.LAUNCHED, what=f"run {run.pk}, to write mirrored documents")
            values = {name: request.POST.get(name, "") for name in form.fields}
            return redirect(f"{request.path}?{urlencode(values)}")
    run = study.runs.filter(kind=WRITING).order_by("pk").last() if request.GET.get("writer") else None
    return render(request, "audits/documents.html", {"form": form, "run": run})
