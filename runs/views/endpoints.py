"""Model endpoints. They decide where keys and transcripts are sent, so operators alone define them."""

from typing import Any

from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from runs.endpoint_changes import delete_endpoint, edit_endpoint, require_unused, uses_of
from runs.endpoints import (
    MODEL_FIELDS,
    describe_model,
    served_model,
    set_limits,
)
from runs.extras_changes import as_typed, set_extras
from runs.models import Endpoint, Run
from runs.presets import define_from_preset, preset_at, presets
from runs.views.endpoint_forms import EndpointForm, EndpointLimitsForm, ExtrasForm, ModelForm, NewEndpointForm
from studies.accounts.access import SignedInRequest, operator_view
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.submissions.confirming import confirmation


@operator_view
def endpoints(request: SignedInRequest) -> HttpResponse:
    if "endpoint" in request.GET:
        return _settings(request, _chosen(request.GET["endpoint"]))
    form = NewEndpointForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            endpoint = define_from_preset(**form.cleaned_data)
            describe_request(what=f"the endpoints, by adding endpoint {endpoint.pk}")
            messages.success(request, f"Studies can now use {endpoint}.")
            if preset := form.cleaned_data["preset"]:
                messages.info(request, presets()[preset].advice)
            return redirect("endpoints")
    form.forget_keys()
    listed = Endpoint.objects.prefetch_related("served").order_by("pk")
    return render(request, "runs/endpoints.html", {"form": form, "endpoints": listed})


def _chosen(pk: str) -> Endpoint:
    if pk.isdecimal() and len(pk) < 18 and (endpoint := Endpoint.objects.filter(pk=int(pk)).first()):
        return endpoint
    raise Http404


def _settings(request: SignedInRequest, endpoint: Endpoint) -> HttpResponse:
    saving = request.POST.get("save")
    if saving == "delete":
        return _delete(request, endpoint)
    variable = "" if endpoint.has_pasted_key else endpoint.api_key_env
    address = EndpointForm(
        request.POST if saving == "address" else None,
        initial={"base_url": endpoint.base_url, "api_key_env": variable},
    )
    edited = served_model(endpoint, request.GET.get("model", "").replace("\0", ""))
    known: dict[str, Any] = model_to_dict(edited, ["name", *MODEL_FIELDS])
    limits = EndpointLimitsForm(request.POST if saving == "limits" else None, initial=model_to_dict(endpoint))
    model = ModelForm(request.POST if saving == "model" else None, initial=known)
    extras = {
        name: ExtrasForm(
            request.POST if saving == name else None, initial=as_typed(owner.extras), prefix=name
        )
        for name, owner in (("extras", endpoint), ("model_extras", edited))
    }
    for name, typed in extras.items():
        if typed.is_valid():
            with errors_shown_on(typed):
                set_extras(endpoint, edited.name if name == "model_extras" else None, typed.extras())
                describe_request(what=f"the extras of endpoint {endpoint.pk}")
                messages.success(request, "Saved. What is already frozen keeps the extras that it had.")
                return redirect(f"{request.path}?endpoint={endpoint.pk}")
        typed.forget_keys()
    for form, save, what in (
        (address, edit_endpoint, "the address or variable"),
        (limits, set_limits, "the limits"),
        (model, describe_model, "a model"),
    ):
        if form.is_valid():
            with errors_shown_on(form):
                save(endpoint, **form.cleaned_data)
                describe_request(what=f"{what} of endpoint {endpoint.pk}")
                messages.success(request, "Saved.")
                return redirect(f"{request.path}?endpoint={endpoint.pk}")
    address.forget_keys()
    uses = uses_of(endpoint)
    if uses:
        address.fields["base_url"].widget.attrs["readonly"] = True
        address.fields[
            "base_url"
        ].help_text = "It is on record, and so is fixed. For another, add an endpoint."
    context: dict[str, Any] = {
        "endpoint": endpoint,
        "address": address,
        "limits": limits,
        "model": model,
        "uses": uses,
    }
    tests = Run.objects.filter(kind="judge-test", study=None, params__endpoint=endpoint.pk).order_by("-pk")[
        :5
    ]
    context |= extras | {"preset": preset_at(endpoint), "tests": tests}
    return render(request, "runs/endpoint.html", context)


def _delete(request: SignedInRequest, endpoint: Endpoint) -> HttpResponse:
    with errors_shown_on(request):
        require_unused(endpoint)
        losses = [f"Studies can no longer choose {endpoint}, and its limits go."]
        if count := endpoint.served.count():
            losses.append(f"So do the prices and options of {count:,} model{'s' * (count > 1)}.")
        if asking := confirmation(request, "Delete this endpoint?", losses, "Delete the endpoint"):
            return asking
        what = f"the endpoints, by deleting endpoint {endpoint.pk}"
        delete_endpoint(endpoint)
        describe_request(what=what)
        messages.success(request, "The endpoint was deleted.")
        return redirect("endpoints")
    return redirect(f"{request.path}?endpoint={endpoint.pk}")
