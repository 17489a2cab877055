from django.urls import path

from runs.views import endpoints, runs

urlpatterns = [
    path("endpoints/", endpoints.endpoints, name="endpoints"),
    path("runs/<int:run_id>/", runs.page, name="run-page"),
    path("runs/<int:run_id>/figures/", runs.figures, name="run-figures"),
    path("runs/<int:run_id>/<slug:action>/", runs.act, name="run-action"),
]
