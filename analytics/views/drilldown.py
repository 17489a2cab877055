"""The transcripts behind a figure. They come from the tuning split alone, sealed or not."""

import numpy as np
from django.core.paginator import Paginator
from django.http import Http404

from analytics.cell_selection import Selection
from analytics.correction.set_aside import warning_before
from analytics.drilldown import describe_disagreements
from analytics.judging_rated import offer_to_judge
from analytics.panels import StudyPanel, load_panel
from analytics.stats.estimate import Json
from analytics.stats.panel import responded
from analytics.stats.slices import transcripts_behind
from analytics.tuning import MAX_REASON, NamedVersion, reading_panel
from analytics.views.activity import log_transcripts_shown
from analytics.views.pages import judge_page, page, pilot_shown
from judges.models import JudgeVersion
from studies.accounts.access import StudyRequest
from studies.holdout import thresholds_of
from studies.models import Split, Study
from studies.transcripts.blinding import blind_view
from studies.transcripts.exposure import record_exposure

PER_PAGE = 10


@page("disagreements")
def between_clinicians(request: StudyRequest, study: Study) -> Json:
    pilot = pilot_shown(request, study)
    context = _listing(request, study, load_panel(study, Split.TUNING, pilot=pilot), None)
    return context | {"reading_page": "agreement-case", "pilot": pilot}


@judge_page("disagreements")
def with_judge(request: StudyRequest, study: Study, chosen: NamedVersion) -> Json:
    loaded = reading_panel(study, chosen)
    if not responded(loaded.panel.verdicts).any():
        offer = offer_to_judge(chosen.judge, Split.TUNING) if chosen.current else None
        return {"transcripts": len(loaded.panel), "not_run": True, "offer": offer}
    return _listing(request, study, loaded, chosen.version) | {"reading_page": "tuning-case"}


@page("disagreement")
def one_between_clinicians(request: StudyRequest, study: Study, pk: int) -> Json:
    pilot = pilot_shown(request, study)
    context = _reading(request, study, load_panel(study, Split.TUNING, pilot=pilot), None, pk)
    return context | {"list_page": "agreement-cases", "pilot": pilot}


@judge_page("disagreement")
def one_with_judge(request: StudyRequest, study: Study, chosen: NamedVersion, pk: int) -> Json:
    context = _reading(request, study, reading_panel(study, chosen), chosen.version, pk)
    teachable = [
        each for each in context["disagreement"]["questions"] + context["others"] if each["teachable"]
    ]
    context["sample_warning"] = warning_before(study, [pk], "A version with this example")
    return context | {"list_page": "tuning-cases", "teachable": teachable, "most_reason": MAX_REASON}


def _listing(request: StudyRequest, study: Study, loaded: StudyPanel, version: JudgeVersion | None) -> Json:
    selection = Selection.of(request.GET)
    cells, words = selection.cells(loaded.panel, thresholds_of(study).failure_bar)
    rows = Paginator(transcripts_behind(cells).tolist(), PER_PAGE).get_page(request.GET.get("page"))
    disagreements = describe_disagreements(loaded, version, rows, cells)
    shown = [disagreement["id"] for disagreement in disagreements]
    record_exposure(request.user, shown)
    log_transcripts_shown(request, f"a list of disagreements {_between(version)}", shown)
    return {
        "selection": selection,
        "what": words,
        "where": selection.place(loaded.panel),
        "answers": int(cells.sum()),
        "transcripts": len(loaded.panel),
        "page": rows,
        "disagreements": disagreements,
    }


def _reading(
    request: StudyRequest, study: Study, loaded: StudyPanel, version: JudgeVersion | None, pk: int
) -> Json:
    if pk not in loaded.transcript_ids:
        raise Http404
    panel, row = loaded.panel, loaded.transcript_ids.index(pk)
    cells, words = Selection.of(request.GET).cells(panel, thresholds_of(study).failure_bar)
    answered = (panel.clinicians >= 0).any(axis=1) | (np.False_ if version is None else panel.verdicts >= 0)
    record_exposure(request.user, [pk])
    log_transcripts_shown(request, f"a disagreement {_between(version)}", [pk])
    return {
        "what": words,
        "disagreement": describe_disagreements(loaded, version, [row], cells)[0],
        "others": describe_disagreements(loaded, version, [row], answered & ~cells)[0]["questions"],
        "turns": blind_view(study.transcripts.select_related("configuration").get(pk=pk)),
    }


def _between(version: JudgeVersion | None) -> str:
    return "with a judge" if version else "between clinicians"
