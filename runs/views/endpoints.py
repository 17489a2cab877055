"""Model endpoints. They decide where keys and transcripts are sent, so operators alone define them."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from runs.endpoint_changes import delete_endpoint, edit_endpoint, require_unused, uses_of
from runs.endpoints import (
    MODEL_FIELDS,
    OMITTABLE,
    OPENAI_URL,
    define_endpoint,
    describe_model,
    served_model,
    set_limits,
)
from runs.keys import looks_like_key
from runs.models import Endpoint
from studies.accounts.access import SignedInRequest, operator_view
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.submissions.confirming import confirmation


class EndpointForm(forms.Form):
    base_url = forms.CharField(
        label="Base URL", initial=OPENAI_URL, help_text="Any OpenAI-compatible server."
    )
    api_key_env = forms.CharField(
        label="Variable that holds the key",
        required=False,
        help_text="Its name, not the key. Set it where the server and its workers run.",
    )

    def forget_keys(self) -> None:
        """A refused form is shown again, and must not hold what may be a key."""
        self.data = typed = dict(self.data.items())
        if looks_like_key(typed.get("api_key_env", "").strip()):
            typed["api_key_env"] = ""
        if not re.fullmatch(r"https?://[^@?#\s]*", typed.get("base_url", "").strip()):
            typed["base_url"] = ""


class EndpointLimitsForm(forms.Form):
    max_concurrency = forms.IntegerField(label="Most calls at once", min_value=1, required=False)
    requests_per_minute = forms.IntegerField(
        label="Most requests a minute",
        min_value=1,
        required=False,
        help_text="Left empty, runs find the endpoint’s rate limit by themselves.",
    )
    timeout_seconds = forms.IntegerField(label="Seconds to wait for a reply", min_value=1)


class ModelForm(forms.Form):
    name = forms.CharField(label="Model", max_length=200, help_text="As the endpoint names it.")
    input_price = forms.FloatField(min_value=0, required=False, help_text="US dollars a million tokens.")
    output_price = forms.FloatField(min_value=0, required=False)
    cached_price = forms.FloatField(label="Price of cached input", min_value=0, required=False)
    context_tokens = forms.IntegerField(
        label="Context in tokens",
        min_value=1,
        required=False,
        help_text="A longer prompt fails, and is not sent.",
    )
    omitted = forms.MultipleChoiceField(
        label="Leave out, because the model rejects it",
        choices=[(name, name) for name in OMITTABLE],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


@operator_view
def endpoints(request: SignedInRequest) -> HttpResponse:
    if "endpoint" in request.GET:
        return _settings(request, _chosen(request.GET["endpoint"]))
    form = EndpointForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            endpoint = define_endpoint(**form.cleaned_data)
            describe_request(what=f"the endpoints, by adding endpoint {endpoint.pk}")
            messages.success(request, f"Studies can now use {endpoint}.")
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
    context = {"endpoint": endpoint, "address": address, "limits": limits, "model": model, "uses": uses}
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
