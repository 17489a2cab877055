"""A study's data: what it holds, uploads and downloads."""

import tempfile

from django.db.models import Count, Q
from django.http import FileResponse, Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from annotate.given_models import ModelForm
from calibrant.uploads.exporting import KINDS, KINDS_WITH_TEXT, export, export_notes
from calibrant.uploads.import_forms import UPLOAD_FORMS
from calibrant.uploads.importing import ImportOptions
from calibrant.uploads.lifecycle import receive
from calibrant.uploads.models import Upload
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.files.writers import FORMATS
from studies.forms import errors_shown_on
from studies.models import Role, Split, Study
from studies.transcripts.imports import imports_of
from studies.transcripts.models import Purpose


@study_view(Role.ADMIN)
def data(request: StudyRequest, study: Study) -> HttpResponse:
    forms = {kind: form_class(prefix=kind) for kind, form_class in UPLOAD_FORMS.items()}
    if (kind := request.POST.get("kind", "")) in forms:
        form = forms[kind] = UPLOAD_FORMS[kind](request.POST, request.FILES, prefix=kind)
        if form.is_valid():
            with errors_shown_on(form):
                sources = form.cleaned_data.pop("sources")
                upload = receive(study, sources, ImportOptions(kind, **form.cleaned_data))
                describe_request(what=f"the uploads, by sending {kind} for a preview as upload {upload.pk}")
                return redirect("upload", study.slug, upload.pk)
    holdings = (
        study.transcripts.filter(purpose=Purpose.BENCHMARK)
        .values("configuration")
        .annotate(
            transcripts=Count("pk"),
            unlisted_count=Count("pk", filter=Q(unlisted=True)),
            vignettes=Count("vignette", distinct=True),
            holdout=Count("pk", filter=Q(cluster__split=Split.HOLDOUT)),
        )
        .order_by("configuration__model")
    )
    configurations = study.configurations.in_bulk()
    context = {
        "forms": forms,
        "uploads": _uploads_to_show(study),
        "holdings": [{**row, "configuration": configurations.get(row["configuration"])} for row in holdings],
        "exports": {kind: export_notes(study, kind) for kind in KINDS if kind != "scores"},
        "kinds_having_text": KINDS_WITH_TEXT,
        "judges": study.judges.all(),
        "imports": imports_of(study, most=20),
        "model_form": ModelForm(study) if any(row["configuration"] is None for row in holdings) else None,
        "inherited": study.edition > 1 and study.transcripts.benchmark().inherited().count(),
        "formats": FORMATS,
    }
    return render(request, "uploads/data.html", context)


def _uploads_to_show(study: Study) -> list[Upload]:
    uploads = study.uploads.defer("preview", "result").order_by("-pk")
    return [*uploads.exclude(state=Upload.State.IMPORTED), *uploads.filter(state=Upload.State.IMPORTED)[:5]]


@study_view(Role.ADMIN)
def download(request: StudyRequest, study: Study, kind: str, file_format: str) -> HttpResponseBase:
    if kind not in KINDS or file_format not in FORMATS:
        raise Http404
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with errors_shown_on(request):
        judge, clinicians, protected_text = (
            request.GET.get("judge"),
            request.GET.get("clinicians") == "1",
            request.GET.get("protected_text") == "1",
        )
        export(
            study,
            kind,
            file_format,
            file,
            judge=judge,
            clinicians=clinicians,
            protected_text=protected_text,
            reader=request.user,
        )
        if protected_text:
            describe_request(what=f"{kind}, with their text")
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=f"{study.slug}-{kind}.{file_format}")
    file.close()
    return redirect("data", study.slug)
