from django.urls import include, path

from analytics.reviews import views

pages = [
    path("", views.reviews, name="reviews"),
    path("send/", views.send, name="send-for-review"),
    path("<int:pk>/", views.review, name="review"),
]
urlpatterns = [path("studies/<slug:slug>/reviews/", include(pages))]
