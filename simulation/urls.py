from django.urls import include, path

from simulation.views import chatbots, grid, realism, runs, vignettes

_pages = [
    path("", runs.overview, name="simulation"),
    path("start/", runs.start, name="simulation-start"),
    path("runs/<int:run_id>/", runs.run, name="simulation-run"),
    path("vignettes/", vignettes.vignettes, name="vignettes"),
    path("vignettes/schema.yaml", vignettes.schema_file, name="vignette-schema"),
    path("cohort/", vignettes.cohort, name="cohort"),
    path("cohort/freeze/", vignettes.freeze, name="cohort-freeze"),
    path("cohort/<int:member_id>/", vignettes.member, name="cohort-member"),
    path("ledger/", vignettes.exposure_log, name="vignette-ledger"),
    path("ledger.csv", vignettes.exposure_log_file, name="vignette-ledger-file"),
    path("patient/", grid.patient, name="simulation-patient"),
    path("grid/", grid.grid, name="simulation-grid"),
    path("grid/<int:target_id>/withdraw/", grid.withdraw_target, name="simulation-withdraw"),
    path("realism/", realism.realism, name="realism"),
]

urlpatterns = [
    path("studies/<slug:slug>/simulation/", include(_pages)),
    path("chatbots/", chatbots.chatbots_page, name="chatbots"),
]
