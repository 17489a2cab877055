"""What the pages share: their own tabs, the choice of judge, and a breakdown's tables."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from analytics import breakdown_tables
from analytics.cell_selection import Selection
from analytics.pilots import find_pilot, has_counted_ratings, rated_pilots
from analytics.stats.breakdown import items_within
from analytics.stats.estimate import Json
from analytics.stats.panel import Panel
from analytics.tuning import default_version, find_version, named_versions
from annotate.models import Round
from judges.models import Judge
from studies.accounts.access import StudyRequest, View, study_view
from studies.errors import InputError
from studies.models import Role, Study
from studies.rubrics.rubric import Rubric

AGREEMENT_TABS = {
    "agreement": "Clinicians",
    "agreement-figures": "Breakdown",
    "agreement-cases": "Disagreements",
}
CALIBRATION_TABS = {
    "calibration": "The gate",
    "all-judges": "All judges",
    "tuning": "Tuning figures",
    "judge-scores": "Scores",
    "tuning-cases": "Disagreements",
    "compare-judges": "Compare",
    "judge-bias": "Bias",
    "judge-stability": "Drift",
    "holdout-plan": "Planner",
    "thresholds": "Thresholds",
    "holdout-log": "Holdout log",
}


def show(request: StudyRequest, template: str, context: Json, status: int = 200) -> HttpResponse:
    slug = request.study.slug
    on_agreement = request.path.startswith(reverse("agreement", args=[slug]))
    names, carried = (AGREEMENT_TABS, ["split", "pilot"]) if on_agreement else (CALIBRATION_TABS, ["judge"])
    kept = {name: request.GET[name] for name in carried if request.GET.get(name)}
    query = f"?{urlencode(kept)}" if kept else ""
    if on_agreement or context.get("transcripts") == 0:
        pilots = rated_pilots(request.study)
        counted = bool(pilots and has_counted_ratings(request.study))
        context = context | {"pilots": pilots, "has_counted_ratings": counted, "on_agreement": on_agreement}
    urls = {title: reverse(name, args=[slug]) for name, title in names.items()}
    current = max((url for url in urls.values() if request.path.startswith(url)), key=len)
    tabs = [{"title": title, "url": url + query, "current": url == current} for title, url in urls.items()]
    return render(request, f"analytics/{template}.html", context | {"own_tabs": tabs}, status=status)


def page(template: str) -> Callable[[Callable[..., Json]], View]:
    """For a function that gives a page's context. If it refuses, the page says why."""

    def decorate(context_for: Callable[..., Json]) -> View:
        @study_view(Role.ADMIN)
        def view(request: StudyRequest, study: Study, **kwargs: Any) -> HttpResponse:
            try:
                return show(request, template, context_for(request, study, **kwargs))
            except InputError as error:
                return show(request, template, {"problem": error}, status=400)

        return view

    return decorate


def judge_page(template: str) -> Callable[[Callable[..., Json]], View]:
    """As `page`, and the function is also given the judge version that `?judge=` names."""

    def decorate(context_for: Callable[..., Json]) -> View:
        @study_view(Role.ADMIN)
        def view(request: StudyRequest, study: Study, **kwargs: Any) -> HttpResponse:
            choices = named_versions(study)
            context: Json = {"named_versions": choices, "needs_judge": True}
            if not choices:
                return show(request, template, context)
            try:
                token = request.GET.get("judge") or default_version(study, choices).token
                context["chosen"] = chosen = find_version(choices, token)
                return show(request, template, context | context_for(request, study, chosen, **kwargs))
            except InputError as error:
                return show(request, template, context | {"problem": error}, status=400)

        return view

    return decorate


def pilot_shown(request: StudyRequest, study: Study) -> Round | None:
    """The one that `?pilot=` names. While only pilots have been rated, the latest is shown unasked."""
    if asked := request.GET.get("pilot"):
        return find_pilot(study, asked)
    pilots = rated_pilots(study)
    return pilots[-1] if pilots and not has_counted_ratings(study) else None


def judge_as_shown(request: StudyRequest, study: Study, judge_id: int) -> Judge:
    """A button acts on the version that its page showed, and the judge may since have moved to another."""
    judge: Judge = get_object_or_404(study.judges, pk=judge_id)
    if request.POST.get("version", judge.version.hash) != judge.version.hash:
        raise InputError(
            f"{judge.name} has moved to another version since that page was opened, so nothing was done."
        )
    return judge


def link(name: str, study: Study, /, *args: object, **query: str) -> str:
    """An address to which a template adds `&more=query`."""
    return f"{reverse(name, args=[study.slug, *args])}?{urlencode(query)}"


def breakdown_context(
    request: StudyRequest,
    rubric: Rubric,
    breakdown: Json,
    panel: Panel | None = None,
    failure_bar: float = 1.0,
) -> Json:
    """The tables of one grouping or, given `key`, of one slice. With `panel`, a slice lists its items."""
    selection = Selection.of({"by": "items"} | request.GET.dict())
    rows = breakdown_tables.slices(rubric, breakdown, selection.by)
    groupings = {by: title for by, title in breakdown_tables.GROUPINGS.items() if breakdown[by]}
    (overall,) = breakdown_tables.slices(rubric, breakdown, breakdown_tables.OVERALL)
    focus = next((row for row in rows if row.address.get("key") == selection.key), None)
    if selection.key and not focus:
        raise InputError(f"The rubric has nothing named {selection.key!r} there.")
    if focus:
        rows = _items_of(rubric, breakdown, selection, panel, failure_bar)
    subject = focus or overall
    return {
        "groupings": list(groupings.items()),
        "by": selection.by,
        "heading": "Item" if focus else groupings.get(selection.by, "Items"),
        "focus": focus,
        "risk_only": selection.by in ("domains", "severities"),
        "subject": subject,
        "focused": [focus],
        "has_shared_cells": any(each["clinicians"]["exact"]["n"] for each in breakdown["items"].values()),
        "lone_ratings_count": bool(panel and panel.fewest_raters == 1),
        "rows": rows,
        "missed": breakdown_tables.most_missed_first(rows),
        "matrices": list(breakdown_tables.matrices(rubric, subject)),
    }


def _items_of(
    rubric: Rubric, breakdown: Json, selection: Selection, panel: Panel | None, failure_bar: float
) -> list[breakdown_tables.Slice]:
    if selection.by == "dimensions":
        everything = breakdown_tables.slices(rubric, breakdown, "items")
        return [row for row in everything if rubric.items[row.title].dimension == selection.key]
    if selection.by == "items" or panel is None:
        return []
    return [
        breakdown_tables.item_slice(
            rubric, key, figures, {"by": selection.by, "key": selection.key, "item": key}
        )
        for key, figures in items_within(panel, selection.region(panel), failure_bar).items()
        if figures["clinicians"]["exact"]["n"] or figures["flow"]["eligible"]
    ]
