from django.urls import path

from calibrant.lifecycle import views

urlpatterns = [
    path("studies/<slug:slug>/settings/", views.study_settings, name="study-settings"),
    path("studies/<slug:slug>/data/imports/", views.change_import, name="change-import"),
]
