"""Only the parts of django-allauth that the site uses are routed."""

from allauth.account import views as allauth
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.contrib.auth import views as auth
from django.urls import include, path, reverse_lazy

from studies.accounts import views

change_password = auth.PasswordChangeView.as_view(
    template_name="accounts/password.html", success_url=reverse_lazy("account")
)
set_password = auth.PasswordResetConfirmView.as_view(
    template_name="accounts/reset_confirm.html", success_url=reverse_lazy("login")
)

urlpatterns = [
    path("setup/", views.setup, name="setup"),
    path("join/<str:token>/", views.join, name="join"),
    path("accounts/", views.account, name="account"),
    path("accounts/language/", views.choose_language, name="choose-language"),
    # Each of these two has Django's name and allauth's.
    *(path("accounts/login/", allauth.login, name=name) for name in ("login", "account_login")),
    *(path("accounts/logout/", allauth.logout, name=name) for name in ("logout", "account_logout")),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/confirm/", allauth.reauthenticate, name="account_reauthenticate"),
    path("accounts/password/", change_password, name="password-change"),
    path("accounts/reset/", views.PasswordReset.as_view(), name="password_reset"),
    path("accounts/reset/<uidb64>/<token>/", set_password, name="password_reset_confirm"),
    path("accounts/2fa/", include("allauth.mfa.urls")),
    path("accounts/oidc/<provider_id>/login/", views.start_single_sign_on, name="openid_connect_login"),
    path("accounts/oidc/<provider_id>/login/callback/", oidc.callback, name="openid_connect_callback"),
    path("accounts/oidc/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
]
