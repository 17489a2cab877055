"""The pages that set the patient, and enter configurations."""

from urllib.parse import urlencode

from django.contrib import messages
from django.db import transaction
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
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.languages.codes import name_of
from studies.models import Role, Study
from studies.submissions.confirming import confirmation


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
        with errors_shown_on(form), transaction.atomic():
            losses: list[str] = []
            saved = define_protocol(study, form.as_patient(), losses)
            if asking := _undo_and_ask(request, "Change the patient?", losses, "Change the patient"):
                return asking
            describe_request(what="the patient")
            messages.success(request, f"The protocol is {saved.hash[:12]}.")
            return redirect("simulation", study.slug)
    context = {
        "form": form,
        "protocol": protocol,
        "frozen": frozen,
        "language": name_of(protocol.language if protocol else study.language),
        "cohort": frozen_cohort(study),
        "has_endpoints": Endpoint.objects.exists(),
    }
    return render(request, "simulation/patient.html", context)


@study_view(Role.ADMIN)
def grid(request: StudyRequest, study: Study) -> HttpResponse:
    variants = prompt_variants(study)
    form = GridForm(posted(request), list(variants))
    if form.is_valid():
        with errors_shown_on(form), transaction.atomic():
            notes, losses = list[str](), list[str]()
            targets = enter_grid(study, form.as_grid(), notes, losses)
            question = "Change a configuration that the study already has?"
            if asking := _undo_and_ask(request, question, losses, "Change its settings"):
                return asking
            describe_request(what=f"the configurations, by entering {len(targets):,}")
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
    with errors_shown_on(request), transaction.atomic():
        name, losses = target.configuration.name, withdraw(study, target)
        if asking := _undo_and_ask(request, f"Withdraw {name}?", losses, "Withdraw it"):
            return asking
        describe_request(what="the configurations, by withdrawing one")
        messages.success(request, f"{name} is withdrawn.")
    return redirect("simulation", study.slug)


def _undo_and_ask(
    request: StudyRequest, question: str, losses: list[str], button: str
) -> HttpResponse | None:
    """The change is made first, in the caller's transaction, so that what is agreed to is just what it loses."""
    if asking := confirmation(request, question, losses, button):
        transaction.set_rollback(True)
    return asking
