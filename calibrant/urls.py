from django.urls import include, path

from calibrant.operations.views import healthz

handler500 = "calibrant.operations.views.server_error"

urlpatterns = [
    path("", include("calibrant.dashboard.urls")),
    path("", include("calibrant.privacy.urls")),
    path("", include("calibrant.uploads.urls")),
    path("", include("studies.accounts.urls")),
    path("", include("studies.activity.urls")),
    path("", include("studies.submissions.urls")),
    path("", include("runs.urls")),
    path("", include("annotate.urls")),
    path("", include("annotate.blind_view_urls")),
    path("", include("judges.urls")),
    path("", include("analytics.urls")),
    path("", include("audits.urls")),
    path("", include("leaderboard.urls")),
    path("", include("simulation.urls")),
    path("api/", include("leaderboard.api.urls")),
    path("healthz", healthz, name="healthz"),
]
