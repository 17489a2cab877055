from django.urls import path

from annotate.views import blind_view

urlpatterns = [
    path("studies/<slug:slug>/blind-view/", blind_view.names, name="blind-view"),
    path("studies/<slug:slug>/blind-view/mentions/", blind_view.mentions, name="blind-view-mentions"),
    path("studies/<slug:slug>/blind-view/changed/", blind_view.changed, name="blind-view-changed"),
]
