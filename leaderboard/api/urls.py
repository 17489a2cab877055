from django.urls import URLPattern, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.views import APIView

from leaderboard.api import errors, releases, results, simulations, studies
from leaderboard.caching import API_HEADERS, cached_publicly, parameters_of


def read(route: str, view: type[APIView], name: str) -> URLPattern:
    cached = cached_publicly(view.as_view(), parameters_of(vars(view)["get"]), API_HEADERS, takes_tokens=True)
    return path(f"v1/{route}", cached, name=f"api-{name}")


urlpatterns = [
    read("leaderboards/", results.LeaderboardList, "leaderboards"),
    read("leaderboards/<slug:study>/", results.LatestLeaderboard, "leaderboard"),
    read("snapshots/", results.SnapshotList, "snapshots"),
    read("snapshots/<int:snapshot>/", results.SnapshotDetail, "snapshot"),
    read("snapshots/<int:snapshot>/configurations/", results.ConfigurationList, "configurations"),
    read("snapshots/<int:snapshot>/configurations/<slug:key>/", results.ConfigurationDetail, "configuration"),
    read("snapshots/<int:snapshot>/slices/", results.SliceList, "slices"),
    read("snapshots/<int:snapshot>/comparison/", results.ComparisonDetail, "comparison"),
    read("snapshots/<int:snapshot>/calibration/", results.CalibrationSummary, "calibration"),
    read("studies/<slug:study>/private/", studies.PrivateLeaderboard, "private"),
    read("studies/<slug:study>/draft/", studies.DraftLeaderboard, "draft"),
    path("v1/studies/<slug:study>/transcripts/", studies.TranscriptImport.as_view(), name="api-transcripts"),
    path("v1/studies/<slug:study>/runs/", studies.RunList.as_view(), name="api-runs"),
    path("v1/studies/<slug:study>/runs/<int:run>/", studies.RunDetail.as_view(), name="api-run"),
    path(
        "v1/studies/<slug:study>/simulations/", simulations.SimulationList.as_view(), name="api-simulations"
    ),
    path(
        "v1/studies/<slug:study>/simulations/<int:simulation>/",
        simulations.SimulationDetail.as_view(),
        name="api-simulation",
    ),
    path(
        "v1/studies/<slug:study>/release-checks/",
        releases.ReleaseCheckView.as_view(),
        name="api-release-check",
    ),
    path(
        "schema/",
        cached_publicly(SpectacularAPIView.as_view(), ["format"], ["HTTP_ACCEPT"]),
        name="api-schema",
    ),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    # Only with the slash, so that an address which lacks it is still redirected.
    re_path(r"^(?:.*/)?$", errors.no_such_route, name="api-unknown"),
]
