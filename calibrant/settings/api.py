"""Settings of the REST API and its OpenAPI document."""

import environ

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["leaderboard.api.access.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["leaderboard.api.access.TokenThrottle"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "leaderboard.api.errors.error_response",
    "TOKEN_REQUESTS_PER_MINUTE": environ.Env().int("CALIBRANT_TOKEN_REQUESTS_PER_MINUTE", 120),
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Calibrant API",
    "DESCRIPTION": (
        "Published leaderboards. These are research results, and no clearance for clinical use.\n\n"
        "Public results need no token. A partner's token adds that partner's private snapshots, and an admin's "
        "token can import transcripts and run a judge. Send it as `Authorization: Bearer TOKEN`."
    ),
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "COMPONENT_SPLIT_REQUEST": True,
    # Partners' generated clients know it by this name, which the other fields called `kind` would change.
    "ENUM_NAME_OVERRIDES": {"KindEnum": ["lapsed", "renewed", "drift", "note"]},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Swagger UI would otherwise send the document's address to an outside validator.
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}
