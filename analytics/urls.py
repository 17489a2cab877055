from django.urls import include, path

from analytics.views import (
    all_judges,
    clinicians,
    drilldown,
    gate,
    holdout,
    judge_tests,
    juries,
    launching,
    next_steps,
    stability,
    tuning,
    versions,
)

agreement = [
    path("", clinicians.panel, name="agreement"),
    path("figures/", clinicians.figures, name="agreement-figures"),
    path("cases/", drilldown.between_clinicians, name="agreement-cases"),
    path("cases/<int:pk>/", drilldown.one_between_clinicians, name="agreement-case"),
]
calibration = [
    path("", gate.gate, name="calibration"),
    path("judges/<int:judge_id>/", gate.run_gate, name="calibrate"),
    path("judges/<int:judge_id>/run/", versions.run_on_rated, name="judge-rated"),
    path("<int:pk>.json", gate.result_json, name="calibration-json"),
    path("<int:pk>/", gate.result, name="calibration-result"),
    path("<int:pk>/<str:name>", gate.download, name="calibration-file"),
    path("judges/<int:judge_id>/next/", next_steps.steps, name="next-steps"),
    path("all/", all_judges.every_judge, name="all-judges"),
    path("scores/", all_judges.scores, name="judge-scores"),
    path("tuning/", tuning.figures, name="tuning"),
    path("cases/", drilldown.with_judge, name="tuning-cases"),
    path("cases/<int:pk>/", drilldown.one_with_judge, name="tuning-case"),
    path("cases/<int:pk>/example/", versions.add_example, name="add-example"),
    path("compare/", tuning.comparison, name="compare-judges"),
    path("compare/restore/", versions.restore, name="restore-version"),
    path("bias/", tuning.bias, name="judge-bias"),
    path("drift/", stability.stability, name="judge-stability"),
    path("drift/<int:judge_id>/check/", stability.check_now, name="check-drift"),
    path("drift/<int:judge_id>/schedule/", stability.set_schedule, name="schedule-drift"),
    path("plan/", tuning.planner, name="holdout-plan"),
    path("thresholds/", holdout.thresholds, name="thresholds"),
    path("log/", holdout.log, name="holdout-log"),
    path("log/unseal/", holdout.unseal, name="unseal"),
]
urlpatterns = [
    path("studies/<slug:slug>/judges/test/", judge_tests.of_settings, name="test-settings"),
    path("studies/<slug:slug>/judges/<int:judge_id>/test/", judge_tests.of_judge, name="test-judge"),
    path("endpoints/<int:endpoint_id>/test/", judge_tests.of_endpoint, name="test-endpoint"),
    path("judge-tests/<int:run_id>/", judge_tests.result, name="judge-test"),
    path("studies/<slug:slug>/judges/<int:judge_id>/launch/", launching.launch_run, name="launch"),
    path("studies/<slug:slug>/agreement.json", clinicians.agreement_json, name="agreement-json"),
    path("studies/<slug:slug>/agreement/", include(agreement)),
    path("studies/<slug:slug>/judges/jury/", juries.new_jury, name="make-jury"),
    path("studies/<slug:slug>/calibration/", include(calibration)),
]
