"""Settings for signing in, HTTPS and the Content-Security-Policy. docs/security.md explains them."""

from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

_env = environ.Env()


def _origin(name: str, example: str) -> str:
    """The scheme and host of the address in this variable, or nothing if it is not set."""
    if not (url := _env.str(name, "")):
        return ""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ImproperlyConfigured(f"{name} must look like {example}")
    return f"{parts.scheme}://{parts.netloc}"


PUBLIC_URL = _origin("CALIBRANT_URL", "https://calibrant.example.org")
if _env.str("CALIBRANT_URL", "").rstrip("/") != PUBLIC_URL:
    raise ImproperlyConfigured("CALIBRANT_URL cannot have a path: the site needs a host name of its own.")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "studies.submissions.views.csrf_failure"
TRUSTED_PROXY = _env.str("CALIBRANT_TRUSTED_PROXY", "")
try:
    PUBLIC_CPU_SHARE = float(_env.str("CALIBRANT_PUBLIC_CPU_SHARE", "") or 0.25)
except ValueError:
    PUBLIC_CPU_SHARE = 0
if not 0.01 <= PUBLIC_CPU_SHARE <= 1:
    raise ImproperlyConfigured("CALIBRANT_PUBLIC_CPU_SHARE must be a number from 0.01 to 1.")

BEHIND_TLS = PUBLIC_URL.startswith("https:")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_TLS else 0
SECURE_REDIRECT_EXEMPT = ["^healthz$"]

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
SESSION_ENGINE = "studies.accounts.sessions"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
try:
    SESSION_COOKIE_AGE = int(3600 * float(_env.str("CALIBRANT_LOGIN_HOURS", "") or 12))
except (OverflowError, ValueError):
    SESSION_COOKIE_AGE = 0
if SESSION_COOKIE_AGE <= 0:
    raise ImproperlyConfigured("CALIBRANT_LOGIN_HOURS must be a number above 0.")

ACCOUNT_ADAPTER = "studies.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_UNIQUE_EMAIL = False
# A whole hospital may share one address, so the limit by address is loose and the one by account tight.
ACCOUNT_RATE_LIMITS = {"login": "120/m/ip", "login_failed": "30/m/ip,5/300s/key", "keep_form": "30/h/ip"}

REQUIRE_TOTP = _env.bool("CALIBRANT_REQUIRE_TOTP", False)
MFA_ADAPTER = "studies.accounts.adapters.TotpAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Calibrant"
MFA_TOTP_TOLERANCE = 1

SOCIALACCOUNT_ADAPTER = "studies.accounts.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
_provider = _origin("CALIBRANT_OIDC_URL", "https://login.example.org/realms/staff")
if _provider:
    _app = {
        "provider_id": "sso",
        "name": _env.str("CALIBRANT_OIDC_NAME", "") or "single sign-on",
        "client_id": _env.str("CALIBRANT_OIDC_CLIENT_ID"),
        "secret": _env.str("CALIBRANT_OIDC_SECRET"),
        "settings": {"server_url": _env.str("CALIBRANT_OIDC_URL").rstrip("/"), "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_app]}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "connect-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        # Browsers apply this to the redirects after a form too, and a provider may pass on to another.
        "form-action": ["'self'", _provider, "https:"] if _provider else ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}
