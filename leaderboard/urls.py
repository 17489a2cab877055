from collections.abc import Callable
from typing import Any

from django.urls import URLPattern, URLResolver, include, path

from leaderboard.views import access, analyses, downloads, provenance, rankings
from leaderboard.views.manage import correction, listing, partners, publishing, tokens, turns
from studies.accounts.access import View

OVERALL, RISK = {"score": "overall"}, {"score": "risk"}
PAGES: list[tuple[str, access.Page, dict[str, Any], str]] = [
    ("", rankings.ranking, OVERALL, ""),
    ("risk/", rankings.ranking, RISK, "-risk"),
    ("compare/", analyses.compare, {}, "-compare"),
    ("trade-offs/", analyses.trade_offs, {}, "-trade-offs"),
    ("pairs/", analyses.pairs, {}, "-pairs"),
    ("methods/", provenance.methods, {}, "-methods"),
    ("history/", provenance.history, {}, "-history"),
    ("configurations/<slug:key>/", analyses.configuration, {}, "-configuration"),
    ("configurations/<slug:key>/slices.csv", downloads.slices, {}, "-slices"),
    ("configurations/<slug:key>/profile.svg", downloads.profile, {}, "-profile"),
    ("overall.csv", downloads.table, OVERALL, "-overall-table"),
    ("risk.csv", downloads.table, RISK, "-risk-table"),
    ("charts/<slug:name>.svg", downloads.chart, {}, "-chart"),
]


def pages(name: str, guard: Callable[[access.Page], View]) -> list[URLPattern]:
    return [path(route, guard(page), extra, name=name + suffix) for route, page, extra, suffix in PAGES]


publishing_urls: list[URLPattern | URLResolver] = [
    path("", publishing.publishing, name="publish"),
    path("declaration/", publishing.declaration, name="declaration"),
    path("snapshots/<int:snapshot_id>/", publishing.amend, name="amend-snapshot"),
    path("snapshots/<int:snapshot_id>/<str:name>", correction.download, name="corrected-file"),
    path("corrected/", correction.corrected_scores, name="corrected-scores"),
    path("corrected/to-rate.csv", correction.to_rate, name="sample-to-rate"),
    path("private/", partners.private_configurations, name="private-configurations"),
    path("tokens/", tokens.admin_tokens, name="tokens"),
    path("draft/", access.as_draft(rankings.ranking), OVERALL, name="draft"),
    path("draft/<slug:scorer>/", include(pages("scorer-draft", access.as_draft))),
    path("draft/<slug:scorer>/for/<int:partner_id>/", include(pages("partner-draft", access.as_draft))),
]
urlpatterns = [
    path("leaderboard/", rankings.index, name="leaderboards"),
    path("leaderboard/<slug:slug>/", include(pages("leaderboard", access.for_anyone))),
    path(
        "leaderboard/<slug:slug>/snapshots/<int:snapshot_id>/", include(pages("snapshot", access.for_anyone))
    ),
    path("studies/<slug:slug>/publish/", include(publishing_urls)),
    path("studies/<slug:slug>/explore/turns/", turns.turn_results, name="turn-results"),
    path("studies/<slug:slug>/listing/", listing.listing, name="listing"),
    path("studies/<slug:slug>/partner/", partners.partner_home, name="partner"),
    path(
        "studies/<slug:slug>/partner/snapshots/<int:snapshot_id>/",
        include(pages("partner-snapshot", access.for_partner)),
    ),
]
