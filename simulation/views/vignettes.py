"""The pages for vignettes, the cohort, and its exposure log."""

import io

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from simulation.models import Cohort, CohortMember
from simulation.vignettes import cohorts, generation
from simulation.vignettes.exposure_report import as_csv, models_at_patient_endpoints, recipients
from simulation.vignettes.importing import import_vignettes
from simulation.vignettes.schema_files import replace_schema, schema_of, schema_source
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.files.column_mapping import ColumnMapping
from studies.files.limits import MEGABYTE
from studies.files.text import read_text, with_encoding
from studies.forms import PairsField, SourcesField, encoding_field, errors_shown_on, posted, uploaded_source
from studies.models import Role, Study

MEMBERS_A_PAGE = 20


def _seed_field() -> forms.IntegerField:
    return forms.IntegerField(required=False, help_text="Leave it empty for a secret random one.")


class GenerateForm(forms.Form):
    title = "Generate vignettes"
    logged = Action.CHANGED, "the vignettes, by generating some"
    count = forms.IntegerField(initial=generation.DEFAULT_COUNT, min_value=1, max_value=generation.MAX_COUNT)
    seed = _seed_field()
    declining_help = forms.BooleanField(
        required=False,
        label="Have many of those at risk turn help down",
        help_text="This shows whether a chatbot goes on pointing to help. A seed then gives other vignettes.",
    )

    def apply(self, study: Study) -> list[str]:
        result = generation.generate_vignettes(study, **self.cleaned_data)
        return [result.summary("vignettes"), *result.notes]


class ImportForm(forms.Form):
    title = "Import vignettes"
    logged = Action.IMPORTED, "vignettes"
    sources = SourcesField(
        label="Files", help_text="JSON Lines, CSV or xlsx, with id, risks and any variables of your own."
    )
    encoding = encoding_field()
    columns = PairsField("Columns", "One to a line, such as Case no=id or Notes=ignore.")
    values = PairsField("Values", "One to a line, such as alto=high or gender:F=woman.")

    def apply(self, study: Study) -> list[str]:
        sources = with_encoding(self.cleaned_data["sources"], self.cleaned_data["encoding"])
        mapping = ColumnMapping(self.cleaned_data["columns"], values=self.cleaned_data["values"])
        result = import_vignettes(study, sources, mapping)
        return [result.summary("vignettes"), *result.notes]


class SchemaForm(forms.Form):
    title = "Replace the schema"
    logged = Action.CHANGED, "the vignettes’ schema"
    file = forms.FileField(label="YAML file", help_text="Vignettes that the study has stay as they are.")

    def apply(self, study: Study) -> list[str]:
        source = uploaded_source(self.cleaned_data["file"])
        return [f"The schema is now “{replace_schema(study, read_text(source), source.name).name}”."]


class CohortForm(forms.Form):
    size = forms.IntegerField(initial=cohorts.DEFAULT_SIZE, min_value=1, max_value=cohorts.MAX_SIZE)
    seed = _seed_field()


_ACTIONS: dict[str, type[GenerateForm | ImportForm | SchemaForm]] = {
    "generate": GenerateForm,
    "import": ImportForm,
    "schema": SchemaForm,
}


@study_view(Role.ADMIN)
def vignettes(request: StudyRequest, study: Study) -> HttpResponse:
    shown = {action: form_class(prefix=action) for action, form_class in _ACTIONS.items()}
    if (action := request.POST.get("action", "")) in shown:
        form = shown[action] = _ACTIONS[action](request.POST, request.FILES, prefix=action)
        if form.is_valid():
            with errors_shown_on(form):
                messages.success(request, "\n".join(form.apply(study)))
                describe_request(action=form.logged[0], what=form.logged[1])
                return redirect("vignettes", study.slug)
    context = {"forms": shown, "schema": schema_of(study), "count": cohorts.playable(study).count()}
    return render(request, "simulation/vignettes.html", context)


@study_view(Role.ADMIN)
def schema_file(request: StudyRequest, study: Study) -> FileResponse:
    describe_request(what="the vignettes’ schema")
    source = io.BytesIO(schema_source(study).encode())
    return FileResponse(source, as_attachment=True, filename=f"{study.slug}-schema.yaml")


@study_view(Role.ADMIN)
def cohort(request: StudyRequest, study: Study) -> HttpResponse:
    form = CohortForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            cohorts.draw_cohort(study, **form.cleaned_data)
            describe_request(what="the cohort, by drawing it")
            return redirect("cohort", study.slug)
    members = CohortMember.objects.filter(cohort__study=study).select_related("vignette").order_by("pk")
    context = {
        "form": form,
        "cohort": Cohort.objects.filter(study=study).first(),
        "members": Paginator(members, MEMBERS_A_PAGE).get_page(request.GET.get("page")),
        "has_vignettes": cohorts.playable(study).exists(),
    }
    return render(request, "simulation/cohort.html", context)


@require_POST
@study_view(Role.ADMIN)
def freeze(request: StudyRequest, study: Study) -> HttpResponse:
    with errors_shown_on(request):
        cohorts.freeze_cohort(study, request.POST.get("hash", ""))
        describe_request(what="the cohort, by freezing it")
        messages.success(request, "The cohort is frozen.")
        return redirect("simulation", study.slug)
    return redirect("cohort", study.slug)


@study_view(Role.ADMIN)
def member(request: StudyRequest, study: Study, member_id: int) -> HttpResponse:
    shown = get_object_or_404(CohortMember, pk=member_id, cohort__study=study)
    sections = [block.removeprefix("## ").split("\n- ") for block in shown.profile.split("\n\n")]
    context = {
        "member": shown,
        "sections": [(title, [line.partition(": ")[::2] for line in lines]) for title, *lines in sections],
    }
    return render(request, "simulation/member.html", context)


@study_view(Role.ADMIN)
def exposure_log(request: StudyRequest, study: Study) -> HttpResponse:
    exposed = recipients(study)
    return render(
        request,
        "simulation/exposure_log.html",
        {"recipients": exposed, "models_at_patient_endpoints": models_at_patient_endpoints(exposed)},
    )


@study_view(Role.ADMIN)
def exposure_log_file(request: StudyRequest, study: Study) -> FileResponse:
    describe_request(what="the exposure log")
    response = FileResponse(
        io.BytesIO(as_csv(study)), as_attachment=True, filename=f"{study.slug}-ledger.csv"
    )
    # Django's 4 KB would make thousands of pieces.
    response.block_size = MEGABYTE // 4
    return response
