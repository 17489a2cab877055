from django.urls import path

from studies.submissions import views

urlpatterns = [path("accounts/resend/<str:key>/", views.resend, name="resend-form")]
