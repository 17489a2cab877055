from django.urls import path

from analytics.guidance import views

urlpatterns = [
    path("studies/<slug:slug>/judges/<int:judge_id>/tune/", views.tune, name="tune"),
    path("studies/<slug:slug>/judges/proposals/<int:proposal_id>/", views.proposal_page, name="proposal"),
    path(
        "studies/<slug:slug>/judges/proposals/<int:proposal_id>/accept/", views.accept, name="accept-proposal"
    ),
    path(
        "studies/<slug:slug>/judges/proposals/<int:proposal_id>/discard/",
        views.discard,
        name="discard-proposal",
    ),
]
