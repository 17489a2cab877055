from django.urls import path

from analytics.releases import views

urlpatterns = [path("studies/<slug:slug>/publish/release-check/", views.release_check, name="release-check")]
