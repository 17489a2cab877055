"""What every template is told: the tabs of the study being shown, and whether this is the demo."""

from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext, gettext_noop

from annotate.blind_views import has_unseen_changes
from studies.models import Role

# An admin's tabs, in the order of a study, each with its pages. A tab opens on its first page.
STAGES = {
    "Overview": {"Overview": "study"},
    "Setup": {"Rubric": "rubric", "Language": "language", "People": "people", "Settings": "study-settings"},
    "Data": {
        "Import and export": "data",
        "Simulation": "simulation",
        "Listing": "listing",
        "Blind view": "blind-view",
    },
    "Ratings": {"Panel": "panel", "Agreement": "agreement"},
    "Judging": {"Judges": "judges", "Calibration": "calibration", "Audits": "audits"},
    "Results": {
        "Explore": "explore",
        "Review queue": "reviews",
        "Release check": "release-check",
        "Publish": "publish",
    },
    "Privacy": {"Privacy": "log"},
}
OWN_PAGES = [
    (gettext_noop("Rate"), "desk", Role.CLINICIAN),
    (gettext_noop("Adjudicate"), "cases", Role.ADJUDICATOR),
    ("Partner", "partner", Role.PARTNER),
]


@dataclass
class Tab:
    title: str
    url: str
    current: bool = False
    pages: list["Tab"] = field(default_factory=list)


def navigation(request: HttpRequest) -> dict[str, Any]:
    return {
        "serving_demo": settings.SERVING_DEMO,
        "study_tabs": lambda: _study_tabs(request),
        "blind_view_changed": lambda: _blind_view_changed(request),
    }


def _blind_view_changed(request: Any) -> bool:
    return Role.ADMIN in request.roles and has_unseen_changes(request.study)


def _study_tabs(request: Any) -> list[Tab]:
    def page(title: str, name: str) -> Tab:
        return Tab(title, reverse(name, args=[request.study.slug]))

    stages = STAGES if Role.ADMIN in request.roles else {}
    groups = [(stage, [page(*each) for each in pages.items()]) for stage, pages in stages.items()]
    groups += [
        (gettext(title), [page(title, name)]) for title, name, role in OWN_PAGES if role in request.roles
    ]
    # A request belongs to the page with the longest address that begins its own.
    above = [each for _, pages in groups for each in pages if request.path.startswith(each.url)]
    if above:
        max(above, key=lambda each: len(each.url)).current = True
    return [Tab(title, pages[0].url, any(each.current for each in pages), pages) for title, pages in groups]
