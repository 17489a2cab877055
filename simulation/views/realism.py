"""The realism check's page."""

from typing import Any

import numpy as np
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from runs.models import Endpoint
from simulation.realism.checks import start_check, stop_checks
from simulation.realism.results import MEASURE_WORDING, RealismResult
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request, polled
from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from studies.files.text import with_encoding
from studies.forms import PairsField, SourcesField, encoding_field, errors_shown_on, posted
from studies.models import Role, Study

_SIDES = ("real", "simulated")
_PLOT_SIZE = (640, 400)
_PLOT_MARGIN = 14


class RealismForm(forms.Form):
    corpus = SourcesField(
        label="Real conversations",
        help_text="In any form that an import takes. Their text is not kept once the check ends.",
    )
    encoding = encoding_field()
    columns = PairsField(
        "Columns", "For headings that are not understood. One to a line, such as Case no=id."
    )
    speakers = PairsField("Speakers", "One to a line, such as Caller=user.")
    endpoint = forms.ModelChoiceField(
        Endpoint.objects.order_by("pk"),
        label="Embed with",
        required=False,
        empty_label="MiniLM, on this machine",
        help_text="An endpoint is sent the users’ turns from both sides.",
    )
    model = forms.CharField(label="The endpoint’s embedding model", required=False, max_length=200)


@polled
@study_view(Role.ADMIN)
def realism(request: StudyRequest, study: Study) -> HttpResponse:
    task = study.realism_tasks.defer("corpus").order_by("pk").last()
    if request.headers.get("HX-Request"):
        if not (task and task.is_under_way):
            return HttpResponseClientRefresh()
        return render(request, "simulation/realism_progress.html", {"task": task})
    if "stop" in request.POST:
        stop_checks(study.realism_tasks.all(), "An admin stopped it.")
        describe_request(what="a realism check, by stopping it")
        return redirect("realism", study.slug)
    form = RealismForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_shown_on(form):
            values, notes = form.cleaned_data, list[str]()
            # A local model is a path on the server, which is not for a study's admin to choose.
            if values["model"] and not values["endpoint"]:
                raise InputError("Choose the endpoint that serves this model, or clear the model’s name.")
            if task and task.is_under_way:
                raise InputError("Another check is under way. Wait for it, or stop it.")
            corpus = with_encoding(values["corpus"], values["encoding"])
            mapping = ColumnMapping(values["columns"], values["speakers"])
            started = start_check(study, corpus, notes, values["model"], values["endpoint"], mapping)
            describe_request(action=Action.LAUNCHED, what=f"realism check {started.pk}")
            if notes:
                messages.info(request, "\n".join(notes))
            return redirect("realism", study.slug)
    context: dict[str, Any] = {"form": form, "task": task}
    if check := (task and task.realism_check) or study.realism_checks.order_by("pk").last():
        context["is_earlier"] = form.is_bound or bool(task and not task.realism_check)
        result = RealismResult.read(check.result)
        figures = result.measures.model_dump()
        measures = [(*wording, figures[key]) for key, wording in MEASURE_WORDING.items()]
        context |= {"check": check, "result": result, "measures": measures, "clouds": _clouds(result)}
    return render(request, "simulation/realism.html", context)


def _clouds(result: RealismResult) -> list[dict[str, Any]]:
    """Each side's points as pixels, on one scale for both axes, with the figures for the plot's table."""
    points = {side: np.array(getattr(result.plot, side)) for side in _SIDES}
    every, size = np.vstack(list(points.values())), np.array(_PLOT_SIZE)
    middle = (every.min(axis=0) + every.max(axis=0)) / 2
    scale = ((size - 2 * _PLOT_MARGIN) / np.maximum(np.ptp(every, axis=0), 1e-9)).min()
    return [
        getattr(result, side).model_dump()
        | {
            "side": side,
            "pixels": (size / 2 + (cloud - middle) * scale * (1, -1)).round().astype(int).tolist(),
            "centre": cloud.mean(axis=0).tolist(),
            "spread": float(np.sqrt(cloud.var(axis=0).sum())),
        }
        for side, cloud in points.items()
    ]
