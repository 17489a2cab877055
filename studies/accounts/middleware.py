import time
from collections.abc import Callable
from typing import Any

from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django_htmx.http import HttpResponseClientRefresh

from studies.submissions.resending import TOKEN_FIELD, keep_for_later

SIGNED_IN_AT = "signed_in_at"
_WAY_TO_TOTP = {"account_logout", "account_reauthenticate", "logout", "mfa_activate_totp"}


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    """Every page needs a login that has not expired, and TOTP if the site requires it, unless it says otherwise."""

    def process_view(self, request: Any, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        if not getattr(view_func, "login_required", True):
            return None
        # A session's own expiry moves on whenever it is written to, and this limit must not.
        if (
            request.user.is_authenticated
            and time.time() - request.session.get(SIGNED_IN_AT, 0) > settings.SESSION_COOKIE_AGE
        ):
            logout(request)
        if not request.user.is_authenticated:
            return self.handle_no_permission(request, view_func)
        if (
            settings.REQUIRE_TOTP
            and request.resolver_match.url_name not in _WAY_TO_TOTP
            and not is_mfa_enabled(request.user)
        ):
            if request.content_type == "application/json":
                return self.handle_no_permission(request, view_func)
            messages.info(request, gettext("This site needs an authenticator app. Set one up to go on."))
            return redirect("mfa_activate_totp")
        return None

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        # A script that followed a redirect would take the login page for success.
        if request.content_type == "application/json":
            return JsonResponse({"error": gettext("Your login has expired.")}, status=401)
        if request.headers.get("HX-Request"):
            return HttpResponseClientRefresh()
        if request.method == "POST" and TOKEN_FIELD in request.POST:
            messages.info(request, gettext("Your login has expired. Nothing was changed. Sign in to go on."))
            return redirect_to_login(keep_for_later(request))
        return super().handle_no_permission(request, view_func)
