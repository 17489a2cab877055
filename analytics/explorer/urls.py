from django.urls import include, path

from analytics.explorer import views

pages = [
    path("", views.transcripts, name="explore"),
    path("heat-map/", views.failure_rates, name="explore-heat-map"),
    path("<int:pk>/", views.transcript, name="explore-transcript"),
]
urlpatterns = [path("studies/<slug:slug>/explore/", include(pages))]
