"""Puts the pages that raters see, and every error page, into the reader's language."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils import translation

# The rest stay in English: public pages are cached for everyone, and a decimal comma would break a chart.
TRANSLATED = frozenset(
    """home join login logout account account_login account_logout account_inactive account_reauthenticate
    password-change password_reset password_reset_confirm openid_connect_login openid_connect_callback
    socialaccount_login_cancelled mfa_index mfa_authenticate mfa_reauthenticate mfa_activate_totp
    mfa_deactivate_totp mfa_view_recovery_codes mfa_generate_recovery_codes resend-form
    desk rate-next rate rate-save rate-skip rate-correct feedback cases case""".split()  # noqa: SIM905
)


class RatersLanguageMiddleware:
    """Django's LocaleMiddleware, for some routes only. The choice is its cookie, or else the browser's."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponseBase:
        request.chosen_language = translation.get_language_from_request(request)
        if request.chosen_language == settings.LANGUAGE_CODE:
            return self.get_response(request)
        translation.activate(request.chosen_language)
        try:
            return self.get_response(request)
        finally:
            translation.deactivate()

    def process_view(self, request: Any, *_: Any) -> None:
        if request.resolver_match.url_name in TRANSLATED:
            # Choosing loads the page again, which would lose a form that it holds unsent.
            request.offered_languages = settings.LANGUAGES if request.method == "GET" else []
        elif request.chosen_language != settings.LANGUAGE_CODE:
            translation.deactivate()

    def process_exception(self, request: Any, _: Exception) -> None:
        request.offered_languages = []
        if request.chosen_language != settings.LANGUAGE_CODE:
            translation.activate(request.chosen_language)
