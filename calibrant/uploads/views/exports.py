"""Choosing an export and, for a large one, waiting for it."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from calibrant.uploads import waiting_exports as waiting
from calibrant.uploads.export_contents import FLAGS, FORMATS, KINDS, Choices, contents_of
from calibrant.uploads.export_form import ExportForm
from calibrant.uploads.exporting import notes_on
from calibrant.uploads.models import WaitingExport
from calibrant.uploads.views.polling import stopped
from calibrant.uploads.views.sending import send_export, send_waiting
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request, polled
from studies.forms import errors_shown_on
from studies.models import Role, Study


@study_view(Role.ADMIN)
def download(request: StudyRequest, study: Study, kind: str, file_format: str) -> HttpResponseBase:
    if kind not in KINDS or file_format not in FORMATS:
        raise Http404
    flags = {name: request.GET.get(name) == "1" for name in FLAGS}
    choices = Choices(kind, file_format, request.GET.get("judge"), **flags)
    with errors_shown_on(request):
        response = send_export(request, study, choices, request.user)
        if choices.protected_text:
            describe_request(what=choices.description)
        return response
    return redirect("data", study.slug)


@study_view(Role.ADMIN)
def choose(request: StudyRequest, study: Study) -> HttpResponse:
    """A small export is downloaded at once. A large one is described, and then asked of a worker."""
    form, large = ExportForm(study, request.POST or request.GET or None), None
    if form.is_valid():
        with errors_shown_on(form):
            choices = form.chosen()
            if request.method == "POST":
                export = waiting.request_export(study, choices, request.user)
                describe_request(
                    what=f"the exports, by asking for {choices.description} as export {export.pk}"
                )
                return redirect("waiting-export", study.slug, export.pk)
            contents = contents_of(study, choices)
            if not contents.is_large(choices.file_format):
                return redirect(_address_of(study, choices))
            large = {
                "name": choices.file_name(study),
                "rows": contents.row_count,
                "notes": notes_on(study, choices),
            }
    return render(request, "uploads/new_export.html", {"export_form": form, "large": large})


def _address_of(study: Study, choices: Choices) -> str:
    flags = {name: 1 for name in FLAGS if getattr(choices, name)}
    query = urlencode(flags | ({"judge": choices.judge} if choices.judge else {}))
    return reverse("export", args=[study.slug, choices.kind, choices.file_format]) + f"?{query}" * bool(query)


@study_view(Role.ADMIN)
def waiting_page(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if not (export := waiting.find_export(study, request.user, pk)):
        return _gone(request, study)
    context = {"export": export, "name": waiting.choices_of(export).file_name(study)}
    return render(request, "uploads/export.html", context)


@polled
@study_view(Role.ADMIN)
def progress(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if not (export := waiting.exports_of(study, request.user).filter(pk=pk).first()):
        return stopped(request)
    if export.state == WaitingExport.State.MAKING:
        return render(request, "uploads/export_progress.html", {"export": export})
    return HttpResponseClientRefresh()


@study_view(Role.ADMIN)
def waiting_file(request: StudyRequest, study: Study, pk: int) -> HttpResponseBase:
    if not (export := waiting.find_export(study, request.user, pk)):
        return _gone(request, study)
    if export.state != WaitingExport.State.READY:
        return redirect("waiting-export", study.slug, pk)
    describe_request(what=f"{waiting.choices_of(export).description}, as export {pk}")
    return send_waiting(export)


@study_view(Role.ADMIN)
@require_POST
def delete(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    describe_request(what=f"the exports, by deleting export {pk}")
    waiting.delete_exports(study.exports.filter(pk=pk, reader=request.user))
    messages.success(request, "The export was deleted.")
    return redirect("data", study.slug)


def _gone(request: StudyRequest, study: Study) -> HttpResponse:
    return render(request, "uploads/export.html", status=404)
