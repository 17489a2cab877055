"""A snapshot as it is being shown: where its pages live, and how to draw them."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from leaderboard.content import PublishedDimension, Row
from leaderboard.models import Snapshot
from leaderboard.snapshots import caption, notices_of

TABS = [
    ("", "Overall"),
    ("risk/", "Risk"),
    ("compare/", "Compare"),
    ("trade-offs/", "Trade-offs"),
    ("pairs/", "Matched pairs"),
    ("methods/", "Methods"),
    ("history/", "History"),
]


@dataclass(frozen=True)
class Board:
    snapshot: Snapshot
    base: str  # the address of its overall ranking, which its other pages extend
    home: str  # the address under which its series of snapshots lives
    series: QuerySet[Snapshot]
    public: bool = False

    @property
    def rows(self) -> list[Row]:
        return self.snapshot.results.rows

    @property
    def dimensions(self) -> list[PublishedDimension]:
        return self.snapshot.results.rubric.dimensions

    def render(
        self, request: HttpRequest, name: str, context: dict[str, Any], status: int = 200
    ) -> HttpResponse:
        snapshot, permanent = self.snapshot, f"{self.home}snapshots/{self.snapshot.pk}/"
        later = self.series.filter(withdrawal=None, pk__gt=snapshot.pk or 0)
        shared = {
            "board": self,
            "snapshot": snapshot,
            "content": snapshot.results,
            "caption": caption(snapshot),
            "notices": notices_of(snapshot),
            "has_risk": any(dimension.risk for dimension in self.dimensions),
            "permalink": permanent if snapshot.pk else None,
            "superseded": self.base == permanent and later.exists(),
            "tabs": TABS if snapshot.pk else TABS[:-1],
            "path": request.path,
            "query": request.GET,
        }
        # A public page is drawn without the request, so nothing of one visitor can be cached for the next.
        page = render_to_string(
            f"leaderboard/{name}.html", shared | context, None if self.public else request
        )
        return HttpResponse(page, status=status)
