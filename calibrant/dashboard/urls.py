from django.urls import path

from calibrant.dashboard.views import home, language, people

urlpatterns = [
    path("", home.home, name="home"),
    path("new-study/", home.new_study, name="new-study"),
    path("studies/<slug:slug>/", home.overview, name="study"),
    path("studies/<slug:slug>/language/", language.language, name="language"),
    path("studies/<slug:slug>/people/", people.people, name="people"),
    path("studies/<slug:slug>/people/<int:user_id>/", people.change_roles, name="change-roles"),
    path("studies/<slug:slug>/people/<int:user_id>/password/", people.password_link, name="password-link"),
    path(
        "studies/<slug:slug>/people/invitations/<int:pk>/withdraw/",
        people.withdraw,
        name="withdraw-invitation",
    ),
]
