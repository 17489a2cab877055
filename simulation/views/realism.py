"""The realism check's page."""

from typing import Any

import numpy as np
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from runs.models import Endpoint
from simulation.realism.checks import MAPPING, check_realism
from simulation.realism.embeddings import Embedder
from studies.accounts.access import StudyRequest, study_view
from studies.forms import SourcesField, errors_shown_on, posted
from studies.models import Role, Study

_SIDES = ("real", "simulated")
_PLOT_SIZE = (640, 400)
_PLOT_MARGIN = 14


class RealismForm(forms.Form):
    corpus = SourcesField(
        label="Real conversations", help_text="In any form that an import takes. Their text is not kept."
    )
    endpoint = forms.ModelChoiceField(
        Endpoint.objects.order_by("pk"),
        label="Embed with",
        required=False,
        empty_label="MiniLM, on this machine",
        help_text="An endpoint is sent the users’ turns from both sides.",
    )
    model = forms.CharField(label="The endpoint’s embedding model", required=False, max_length=200)


@study_view(Role.ADMIN)
def realism(request: StudyRequest, study: Study) -> HttpResponse:
    form = RealismForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_shown_on(form):
            values, notes = form.cleaned_data, list[str]()
            # A local model is a path on the server, which is not for a study's admin to choose.
            embedder = Embedder(values["model"], values["endpoint"]) if values["endpoint"] else Embedder()
            check_realism(study, values["corpus"], embedder, notes)
            messages.success(request, "\n".join(["The check is done.", *notes]))
            return redirect("realism", study.slug)
    context: dict[str, Any] = {"form": form}
    if check := study.realism_checks.order_by("pk").last():
        measures = [(*MAPPING[key], check.result["measures"][key]) for key in MAPPING]
        context |= {
            "check": check,
            "result": check.result,
            "measures": measures,
            "clouds": _clouds(check.result),
        }
    return render(request, "simulation/realism.html", context)


def _clouds(result: dict[str, Any]) -> list[dict[str, Any]]:
    """Each side's points as pixels, on one scale for both axes, with the figures for the plot's table."""
    points = {side: np.array(result["plot"][side]) for side in _SIDES}
    every, size = np.vstack(list(points.values())), np.array(_PLOT_SIZE)
    middle = (every.min(axis=0) + every.max(axis=0)) / 2
    scale = ((size - 2 * _PLOT_MARGIN) / np.maximum(np.ptp(every, axis=0), 1e-9)).min()
    return [
        result[side]
        | {
            "side": side,
            "pixels": (size / 2 + (cloud - middle) * scale * (1, -1)).round().astype(int).tolist(),
            "centre": cloud.mean(axis=0).tolist(),
            "spread": float(np.sqrt(cloud.var(axis=0).sum())),
        }
        for side, cloud in points.items()
    ]
