from django.urls import include, path

from judges.views import judges, verdicts

pages = [
    path("", judges.judges, name="judges"),
    path("<int:judge_id>/", judges.judge, name="judge"),
    path("runs/<int:run_id>/", judges.run, name="run"),
    path("versions/<int:version_id>/", verdicts.verdicts, name="verdicts"),
    path("versions/<int:version_id>/runs/<int:run_id>/", verdicts.verdicts, name="verdicts"),
    path("verdicts/<int:verdict_id>/", verdicts.verdict, name="verdict"),
]
urlpatterns = [path("studies/<slug:slug>/judges/", include(pages))]
