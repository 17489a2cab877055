"""What every template is told: the tabs of the study being shown, and whether this is the demo."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from annotate.blind_views import has_unseen_changes
from studies.models import Role

# A page belongs to the tab whose address begins its own.
TABS = [
    ("Overview", "study", Role.ADMIN),
    ("Data", "data", Role.ADMIN),
    ("Simulation", "simulation", Role.ADMIN),
    ("Rubric", "rubric", Role.ADMIN),
    ("People", "people", Role.ADMIN),
    ("Blind view", "blind-view", Role.ADMIN),
    ("Panel", "panel", Role.ADMIN),
    ("Judges", "judges", Role.ADMIN),
    ("Explore", "explore", Role.ADMIN),
    ("Agreement", "agreement", Role.ADMIN),
    ("Calibration", "calibration", Role.ADMIN),
    ("Audits", "audits", Role.ADMIN),
    ("Publish", "publish", Role.ADMIN),
    ("Privacy", "log", Role.ADMIN),
    ("Rate", "desk", Role.CLINICIAN),
    ("Adjudicate", "cases", Role.ADJUDICATOR),
    ("Partner", "partner", Role.PARTNER),
]


def navigation(request: HttpRequest) -> dict[str, Any]:
    return {
        "serving_demo": settings.SERVING_DEMO,
        "study_tabs": lambda: _study_tabs(request),
        "blind_view_changed": lambda: _blind_view_changed(request),
    }


def _blind_view_changed(request: Any) -> bool:
    return Role.ADMIN in request.roles and has_unseen_changes(request.study)


def _study_tabs(request: Any) -> list[dict[str, Any]]:
    tabs = [
        (title, reverse(name, args=[request.study.slug]))
        for title, name, role in TABS
        if role in request.roles
    ]
    current = max((url for _, url in tabs if request.path.startswith(url)), key=len, default=None)
    return [{"title": title, "url": url, "current": url == current} for title, url in tabs]
