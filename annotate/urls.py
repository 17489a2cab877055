from django.urls import include, path

from annotate.views import adjudicating, practice, rater_home, raters, rounds, rubric, saving, workspace

pages = [
    path("rate/<int:pk>/save/", saving.save, name="rate-save"),
    path("rate/", rater_home.home, name="desk"),
    path("rate/next/", workspace.next_transcript, name="rate-next"),
    path("rate/<int:pk>/", workspace.workspace, name="rate"),
    path("rate/<int:pk>/skip/", saving.skip, name="rate-skip"),
    path("rate/<int:pk>/correct/", saving.correct, name="rate-correct"),
    path("rate/<int:pk>/feedback/", rater_home.feedback, name="feedback"),
    path("adjudicate/", adjudicating.disputes, name="cases"),
    path("adjudicate/<int:handle>/", adjudicating.dispute, name="case"),
    path("panel/", raters.progress, name="panel"),
    path("panel/raters/<int:user_id>/", raters.rater, name="rater"),
    path("panel/rules/", raters.rules, name="panel-rules"),
    path("panel/rounds/", rounds.rounds, name="rounds"),
    path("panel/rounds/<int:pk>/", rounds.round_detail, name="round"),
    path("panel/practice/", practice.practice, name="practice"),
    path("panel/practice/<int:pk>/reference/", practice.write_reference, name="write-reference"),
    path("rubric/", rubric.rubric, name="rubric"),
    path("rubric/preview/", rubric.preview, name="rubric-preview"),
    path("rubric/edit/", rubric.edit, name="rubric-edit"),
    path("rubric/items/<int:position>/", rubric.edit_item, name="rubric-item"),
    path("rubric/versions/<int:number>.yaml", rubric.download, name="rubric-download"),
]
urlpatterns = [path("studies/<slug:slug>/", include(pages))]
