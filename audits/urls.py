from django.urls import include, path

from audits.views import launching, results

pages = [
    path("", results.index, name="audits"),
    path("new/preference/", launching.preference, name="audit-preference"),
    path("new/scores/", launching.scores, name="audit-scores"),
    path("new/replacement/", launching.replacement, name="audit-replacement"),
    path("new/reward-model/", launching.reward_model, name="audit-reward-model"),
    path("new/steering/", launching.steering, name="audit-steering"),
    path("new/documents/", launching.documents, name="audit-documents"),
    path("new/gap/", launching.gap, name="audit-gap"),
    path("new/tuning/", launching.tuning, name="audit-tuning"),
    path("new/proxy/", launching.proxy, name="audit-proxy"),
    path("new/awareness/", launching.awareness, name="audit-awareness"),
    path("<int:audit_id>/", results.results, name="audit"),
    path("<int:audit_id>/cases/", results.cases, name="audit-cases"),
    path("<int:audit_id>/include/", results.include, name="audit-include"),
]
urlpatterns = [path("studies/<slug:slug>/audits/", include(pages))]
