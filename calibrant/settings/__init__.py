"""Settings come from the environment; docs/deployment.md lists them."""

import gc
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from calibrant import __version__
from calibrant.home import open_home, read_secret_key
from calibrant.operations.logs import logging_settings
from calibrant.settings.api import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from calibrant.settings.broker import checking_certificates
from calibrant.settings.security import *  # noqa: F403

# At Python's default, collecting garbage takes a fifth of the time that a new database needs.
gc.set_threshold(20_000)

env = environ.Env()

VERSION = __version__
HOME = open_home()
SECRET_KEY_FILE = None if env.str("CALIBRANT_SECRET_KEY", "") else HOME / "secret-key"
SECRET_KEY = read_secret_key(SECRET_KEY_FILE) if SECRET_KEY_FILE else env.str("CALIBRANT_SECRET_KEY")
DEBUG = env.bool("CALIBRANT_DEBUG", False)
SERVING_DEMO = False

_database_url = env.str("DATABASE_URL", "")
if _database_url and not _database_url.startswith(("postgres://", "postgresql://", "sqlite://")):
    raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/database")
_database: dict[str, Any] = (
    env.db_url_config(_database_url)
    if _database_url
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "calibrant.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "calibrant.sqlite3"
    # FULL, because a rating that the page called saved must survive a power cut.
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    # Failed sign-ins are counted in the database, which every web process shares and a restart does not clear.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "calibrant_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    # Public leaderboard responses, in each process. Their keys change with every publication, so none expires.
    "public": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "TIMEOUT": None,
        "OPTIONS": {"MAX_ENTRIES": 100},
    },
}

REDIS_URL = checking_certificates(env.str("REDIS_URL", ""))
EMBEDDED_WORKER = not REDIS_URL
CELERY_APP = "calibrant.celery.app"
# For tests and benchmarks. Otherwise each run on open weights gets a process of its own.
WEIGHTS_IN_THIS_PROCESS = False

INSTALLED_APPS = [
    "calibrant",
    "calibrant.uploads",
    "leaderboard",
    "audits",
    "analytics",
    "analytics.guidance",
    "analytics.reviews",
    "simulation",
    "annotate",
    "judges",
    "runs",
    "runs.batches",
    "studies",
    "studies.accounts",
    "studies.activity",
    "studies.rubrics",
    "studies.submissions",
    "studies.transcripts",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "calibrant.operations.views.health_at_any_host",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "studies.languages.middleware.RatersLanguageMiddleware",
    "studies.submissions.middleware.RepeatedFormMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "studies.accounts.middleware.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "studies.activity.middleware.ActivityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "studies.rubrics.middleware.TurnsUnsupportedMiddleware",
]
ROOT_URLCONF = "calibrant.urls"
WSGI_APPLICATION = "calibrant.wsgi.application"


def _beside_the_package(folder: str) -> list[Path]:
    """A wheel holds these folders inside the package, where Django finds them as an app's. A checkout does not."""
    package = Path(__file__).resolve().parent.parent
    return [] if (package / folder).is_dir() else [package.parent / folder]


TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": _beside_the_package("templates"),
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "calibrant.dashboard.navigation.navigation",
            ],
            "builtins": [
                "calibrant.serving.loops",
                "studies.templatetags.figures",
                "studies.templatetags.languages",
                "django.templatetags.i18n",
                "django.templatetags.static",
            ],
        },
    }
]
FORM_RENDERER = "calibrant.rendering.FormRenderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = _beside_the_package("static")
# Served from where they are installed, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

SENDS_EMAIL = bool(env.str("EMAIL_URL", ""))
vars().update(env.email_url_config(env.str("EMAIL_URL", "") or "dummymail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("CALIBRANT_FROM_EMAIL", "calibrant@localhost")

TIME_ZONE = env.str("CALIBRANT_TIME_ZONE", "UTC")
LANGUAGE_CODE = "en-gb"
# Of the pages that raters see. Each is named in its own words.
LANGUAGES = [("en-gb", "English"), ("pt-br", "Português (Brasil)"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LANGUAGE_COOKIE_HTTPONLY = True
LANGUAGE_COOKIE_SAMESITE = "Lax"
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "calibrant.serving.bodies.LargeFileHandler",
]
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
# Without JavaScript, the rating page sends a field for each answer.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

LOGGING = logging_settings(
    env.str("CALIBRANT_LOG_FORMAT", ""), env.str("CALIBRANT_LOG_LEVEL", ""), debug=DEBUG
)
