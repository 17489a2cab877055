"""A study's data: what it holds, uploads and downloads."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotate.given_models import ModelForm
from calibrant.uploads.export_contents import KINDS
from calibrant.uploads.export_form import ExportForm
from calibrant.uploads.exporting import export_notes
from calibrant.uploads.import_forms import UPLOAD_FORMS
from calibrant.uploads.importing import ImportOptions
from calibrant.uploads.lifecycle import receive
from calibrant.uploads.models import Upload
from calibrant.uploads.waiting_exports import choices_of, exports_of
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.computed.cache import computed_once
from studies.forms import errors_shown_on
from studies.models import Role, Split, Study
from studies.transcripts.imports import Import, imports_of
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
    holdings, imports = _holdings(study)
    context = {
        "forms": forms,
        "uploads": _uploads_to_show(study),
        "holdings": holdings,
        "export_form": ExportForm(study),
        "exports": _notes_by_kind(study),
        "waiting": [(each, choices_of(each).file_name(study)) for each in exports_of(study, request.user)],
        "imports": imports,
        "model_form": ModelForm(study) if any(row["configuration"] is None for row in holdings) else None,
        "inherited": study.edition > 1 and study.transcripts.benchmark().inherited().count(),
    }
    return render(request, "uploads/data.html", context)


@computed_once
def _holdings(study: Study) -> tuple[list[dict[str, Any]], list[Import]]:
    """The counts for each configuration, and the latest imports."""
    rows = (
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
    holdings = [{**row, "configuration": configurations.get(row["configuration"])} for row in rows]
    return holdings, imports_of(study, most=20)


@computed_once
def _notes_by_kind(study: Study) -> dict[str, list[str]]:
    return {kind: export_notes(study, kind) for kind in KINDS if kind != "scores"}


def _uploads_to_show(study: Study) -> list[Upload]:
    uploads = study.uploads.defer("preview", "result").order_by("-pk")
    return [*uploads.exclude(state=Upload.State.IMPORTED), *uploads.filter(state=Upload.State.IMPORTED)[:5]]
