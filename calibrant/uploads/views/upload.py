from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from calibrant.uploads import lifecycle
from calibrant.uploads.mapping_form import MappingForm
from calibrant.uploads.models import Upload
from calibrant.uploads.views.polling import stopped
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request, polled
from studies.forms import errors_shown_on, posted
from studies.importing import ImportResult
from studies.models import Role, Study
from studies.transcripts.blinding import Turn


@study_view(Role.ADMIN)
def upload_page(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if not (upload := study.uploads.filter(pk=pk).first()):
        return _gone(request)
    context: dict[str, Any] = {"upload": upload, "kind": upload.options["kind"]}
    if upload.state in (Upload.State.READY, Upload.State.FAULTY):
        form = context["form"] = MappingForm(upload, posted(request))
        if form.is_valid():
            # Only what was previewed is imported.
            if "import" in request.POST and form.chosen() == form.stored:
                action = Action.IMPORTED if lifecycle.confirm(upload) else Action.REFUSED
                describe_request(action=action, what=f"the {context['kind']} of upload {pk}")
            else:
                describe_request(what=f"the choices of upload {pk}")
                lifecycle.check_again(upload, form.chosen())
            return redirect("upload", study.slug, pk)
    context["turns"] = [Turn(**turn) for turn in upload.preview.get("whole", {}).get("turns", [])]
    if upload.result:
        context["result"] = result = ImportResult(**upload.result)
        wording = result.summary if upload.state == Upload.State.IMPORTED else result.dry_run_summary
        context["counts"] = wording(context["kind"])
    return render(request, "uploads/upload.html", context)


@polled
@study_view(Role.ADMIN)
def progress(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    upload = study.uploads.filter(pk=pk).first()
    if not upload or upload.state == Upload.State.RECEIVING:
        return stopped(request)
    if not upload.is_under_way:
        return HttpResponseClientRefresh()
    return render(request, "uploads/progress.html", {"upload": upload, "kind": upload.options["kind"]})


@study_view(Role.ADMIN)
@require_POST
def discard(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if not (upload := study.uploads.filter(pk=pk).first()):
        return _gone(request)
    describe_request(what=f"the uploads, by discarding upload {pk}")
    with errors_shown_on(request):
        lifecycle.discard(upload)
        messages.success(request, "The upload was discarded, and nothing was imported.")
    return redirect("data", study.slug)


def _gone(request: StudyRequest) -> HttpResponse:
    return render(request, "uploads/gone.html", status=404)
