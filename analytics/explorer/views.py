"""The explorer's pages: the list, the heat map, and one transcript alone or beside another."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import render

from analytics.explorer.content_notice import content_notice, note_shown
from analytics.explorer.exploration import Exploration, explore
from analytics.explorer.findings import score_titles
from analytics.explorer.heat_map import heat_map, worst_configurations
from analytics.explorer.listing import describe_rows, filters_of, in_force
from analytics.explorer.matching import in_order, matching
from analytics.explorer.reading import read
from analytics.explorer.selection import Selection
from analytics.views.activity import log_transcripts_shown
from studies.accounts.access import StudyRequest, View, study_view
from studies.errors import InputError
from studies.holdout import thresholds_of
from studies.models import Role, Study
from studies.transcripts.exposure import record_exposure

ROWS_PER_PAGE, COLUMNS_PER_PAGE = 25, 7
# Rates among so few conversations are their answers.
FEW_IN_A_COLUMN = 2
Context = dict[str, Any]


def explorer_page(template: str) -> Callable[[Callable[..., Context]], View]:
    def decorate(page: Callable[..., Context]) -> View:
        @study_view(Role.ADMIN)
        @wraps(page)
        def view(request: StudyRequest, study: Study, **kwargs: int) -> HttpResponse:
            try:
                selection = Selection.from_query(request.GET)
                if (exploration := explore(study, selection.scorer, request.user)) is None:
                    if kwargs:
                        raise Http404
                    return render(request, "explorer/nothing.html")
                # Every link names the scorer, so that it means the same when another judge is the busiest.
                selection = selection.but(scorer=exploration.scorer)
                context = {"exploration": exploration, "selection": selection}
                context |= page(request, exploration, selection, **kwargs)
            except InputError as problem:
                return render(request, "explorer/nothing.html", {"problem": problem}, status=400)
            return render(request, f"explorer/{template}.html", context)

        return view

    return decorate


@explorer_page("list")
def transcripts(request: StudyRequest, exploration: Exploration, selection: Selection) -> Context:
    positions = in_order(exploration, selection)
    page = Paginator(range(len(positions)), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    rows = describe_rows(exploration, selection, positions[list(page)])
    record_exposure(request.user, [row.id for row in rows if row.answered])
    log_transcripts_shown(request, "a list in the explorer", [row.id for row in rows])
    note_shown(request)
    return _filtering(exploration, selection) | {
        "page": page,
        "rows": rows,
        "score_title": score_titles(exploration.rubric)[selection.score],
        "has_risk": exploration.rubric.risk_dimensions and selection.score != "risk",
    }


@explorer_page("heat_map")
def failure_rates(request: StudyRequest, exploration: Exploration, selection: Selection) -> Context:
    # A rate among those that were chosen for failing would say nothing.
    selection = selection.but(item="", critical="", counted=True, sort="worst")
    chosen = matching(exploration, selection)
    owners = worst_configurations(exploration, chosen).tolist()
    page = Paginator(owners, COLUMNS_PER_PAGE).get_page(request.GET.get("page"))
    named, sample = list(exploration.catalogue.configurations.items()), exploration.catalogue.sample
    answered = chosen & exploration.findings.answered
    telling = np.intersect1d(list(page), np.flatnonzero(sample.count(answered) <= FEW_IN_A_COLUMN))
    shown = sample.ids[answered & np.isin(sample.owner, telling)].tolist()
    record_exposure(request.user, shown)
    log_transcripts_shown(request, "the explorer’s heat map", shown)
    return _filtering(exploration, selection, leave_out=("item", "critical", "sort")) | {
        "selection": selection,
        "page": page,
        "unlisted": int((chosen & exploration.unlisted).sum()),
        "columns": [(named[owner][1], selection.but(configuration=named[owner][0])) for owner in page],
        "rows": heat_map(exploration, selection, chosen, list(page)),
        "bar": thresholds_of(exploration.study).failure_bar,
    }


@explorer_page("transcript")
def transcript(request: StudyRequest, exploration: Exploration, selection: Selection, pk: int) -> Context:
    catalogue, sample = exploration.catalogue, exploration.catalogue.sample
    if (position := catalogue.position_of(pk)) is None:
        raise Http404
    if exploration.to_rate[position]:
        return {"to_rate": True}
    names = list(catalogue.configurations.values())
    same_vignette = np.flatnonzero((sample.cluster == sample.cluster[position]) & ~exploration.to_rate)
    others = {str(sample.ids[at]): at for at in same_vignette.tolist() if at != position}
    beside = request.GET.get("beside", "")
    if beside and beside not in others:
        raise InputError("Only another conversation on the same vignette can be read beside this one.")

    order = in_order(exploration, selection)
    readings = [
        read(exploration, at, selection.item) for at in [position, *([others[beside]] if beside else [])]
    ]
    record_exposure(request.user, [each.transcript.pk for each in readings if each.verdict or each.questions])
    log_transcripts_shown(request, "a transcript in the explorer", [each.transcript.pk for each in readings])
    context: Context = {
        "readings": readings,
        "notice": content_notice(request, [each.transcript for each in readings]),
        "beside": beside,
        "others": sorted((names[sample.owner[at]], catalogue.keys[at], key) for key, at in others.items()),
    }
    if len(found := np.flatnonzero(order == position)):
        place = int(found[0])
        before, after = (
            sample.ids[order[at]] if 0 <= at < len(order) else None for at in (place - 1, place + 1)
        )
        context |= {"place": place + 1, "of": len(order), "previous": before, "next": after}
        context["list_page"] = place // ROWS_PER_PAGE + 1
    return context


def _filtering(exploration: Exploration, selection: Selection, leave_out: tuple[str, ...] = ()) -> Context:
    filters = {
        place: [each for each in listed if each.options and each.name not in leave_out]
        for place, listed in filters_of(exploration, selection).items()
    }
    return {
        "filters": filters,
        "in_force": in_force(filters, selection),
        "sealed": int((exploration.sealed & ~exploration.to_rate).sum()),
        "uncounted": int((~exploration.in_cohort).sum()) if selection.counted else 0,
        "to_rate": int(exploration.to_rate.sum()),
    }
