from django.urls import include, path

from calibrant.operations.views import healthz

handler400 = "calibrant.operations.views.bad_request"
handler500 = "calibrant.operations.views.server_error"

urlpatterns = [
    # Routes are tried in order, which is a quarter of the cost of a cached page, so the busiest come first.
    path("healthz", healthz, name="healthz"),
    path("", include("annotate.urls")),
    path("", include("leaderboard.urls")),
    # Before the rest of the API, whose last route answers every address that it does not know.
    path("api/v1/studies/<slug:study>/exports/", include("calibrant.uploads.api_urls")),
    path("api/", include("leaderboard.api.urls")),
    path("", include("calibrant.dashboard.urls")),
    path("", include("calibrant.lifecycle.urls")),
    path("", include("calibrant.privacy.urls")),
    path("", include("calibrant.uploads.urls")),
    path("", include("studies.accounts.urls")),
    path("", include("studies.activity.urls")),
    path("", include("studies.submissions.urls")),
    path("", include("runs.urls")),
    path("", include("annotate.blind_view_urls")),
    path("", include("judges.urls")),
    path("", include("analytics.urls")),
    path("", include("analytics.explorer.urls")),
    path("", include("analytics.guidance.urls")),
    path("", include("analytics.reviews.urls")),
    path("", include("analytics.releases.urls")),
    path("", include("audits.urls")),
    path("", include("simulation.urls")),
]
