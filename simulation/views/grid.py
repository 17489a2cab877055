"""The pages that set the patient, and enter configurations."""

from urllib.parse import urlencode

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from runs.models import Endpoint
from simulation.conversations.grid import DEFAULT_TURNS, shipped_prompt
from simulation.conversations.pending import targets_of
from simulation.conversations.protocols import define_protocol, is_frozen, protocol_of
from simulation.conversations.targets import enter_grid, prompt_variants, withdraw
from simulation.views.grid_forms import GridForm, PatientForm
from simulation.vignettes.cohorts import frozen_cohort
from studies.accounts.access import StudyRequest, study_view
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study


@study_view(Role.ADMIN)
def patient(request: StudyRequest, study: Study) -> HttpResponse:
    protocol, frozen = protocol_of(study), is_frozen(study)
    initial = (
        model_to_dict(protocol) if protocol else {"turns": DEFAULT_TURNS, "prompt": shipped_prompt("patient")}
    )
    form = PatientForm(posted(request), initial=initial)
    for name in form.fields.keys() - {"endpoint"}:
        form.fields[name].disabled = frozen
    if form.is_valid():
        with errors_shown_on(form):
            messages.success(
                request, f"The protocol is {define_protocol(study, form.as_patient()).hash[:12]}."
            )
            return redirect("simulation", study.slug)
    context = {
        "form": form,
        "protocol": protocol,
        "frozen": frozen,
        "cohort": frozen_cohort(study),
        "has_endpoints": Endpoint.objects.exists(),
    }
    return render(request, "simulation/patient.html", context)


@study_view(Role.ADMIN)
def grid(request: StudyRequest, study: Study) -> HttpResponse:
    variants = prompt_variants(study)
    form = GridForm(posted(request), list(variants))
    if form.is_valid():
        with errors_shown_on(form):
            notes: list[str] = []
            targets = enter_grid(study, form.as_grid(), notes)
            for note in notes:
                messages.warning(request, note)
            chosen = urlencode([("entrant", target.pk) for target in targets])
            return redirect(f"{reverse('simulation-start', args=[study.slug])}?{chosen}")
    context = {"form": form, "variants": variants.items(), "protocol": protocol_of(study)}
    return render(request, "simulation/grid.html", context)


@require_POST
@study_view(Role.ADMIN)
def withdraw_target(request: StudyRequest, study: Study, target_id: int) -> HttpResponse:
    target = get_object_or_404(targets_of(study), pk=target_id)
    with errors_shown_on(request):
        withdraw(study, target)
        messages.success(request, f"{target.configuration.name} is withdrawn.")
    return redirect("simulation", study.slug)
