"""A snapshot as it is being shown: where its pages live, and how to draw them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from analytics.calibration import PASS
from leaderboard.content import PublishedDimension, Row
from leaderboard.editions import published_editions
from leaderboard.models import Snapshot, Standing
from leaderboard.shortfall import Shortfall
from leaderboard.snapshots import caption, notices_of, standing_in_words
from leaderboard.standing import judge_fault

TABS = [
    ("", "Overall"),
    ("risk/", "Risk"),
    ("compare/", "Compare"),
    ("trade-offs/", "Trade-offs"),
    ("pairs/", "Matched pairs"),
    ("methods/", "Methods"),
    ("history/", "History"),
]
_LOST_PASS = {
    Standing.OUT_OF_DATE: "The judge's pass is out of date: the evidence or thresholds behind it have changed.",
    Standing.DRIFTED: "The judge has drifted since it met the gate: it no longer gives its earlier answers.",
}


@dataclass(frozen=True)
class Board:
    snapshot: Snapshot
    base: str  # the address of its overall ranking, which its other pages extend
    home: str  # the address under which its series of snapshots lives
    series: QuerySet[Snapshot]
    public: bool = False
    # For a draft: the Publish page with the same choices, and any warning that publishing would give.
    form_address: str = ""
    shortfall: Shortfall | None = None
    # For a draft too: its scorer, as the explorer's addresses name it.
    explorer_scorer: str = ""

    @cached_property
    def lost_pass(self) -> str:
        """What to say in place of the gate's summary, once the pass that it reports no longer holds."""
        judge = self.snapshot.results.judge
        if not (judge and judge.calibration and judge.calibration.verdict == PASS):
            return ""
        fault = judge_fault(self.snapshot)
        return _LOST_PASS[fault] if fault else ""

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
            # As it is now, because a number that has changed must not stay on a frozen page.
            "crisis": snapshot if hasattr(snapshot, "crisis_line") else snapshot.study,
            "caption": caption(snapshot),
            "standing": standing_in_words(snapshot),
            "notices": notices_of(snapshot),
            "editions": published_editions(snapshot) if self.public else [],
            # These end the title of a figure, where the snapshot has both kinds.
            "corrected": ", corrected" * bool(snapshot.results.correction),
            "own": ", judge’s own" * bool(snapshot.results.correction),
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
