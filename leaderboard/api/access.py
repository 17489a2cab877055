"""What a token lets its bearer do."""

from typing import TYPE_CHECKING, Any

from django.db.models import Q, QuerySet
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, PermissionDenied
from rest_framework.throttling import BaseThrottle

from leaderboard.models import Snapshot, Token
from leaderboard.snapshots import every_snapshot
from leaderboard.tokens import find_token, seconds_to_wait
from studies.accounts.models import User
from studies.activity.recording import describe_request
from studies.archived import require_active, would_change
from studies.committed_imports import with_import_finished
from studies.models import Study

if TYPE_CHECKING:
    from rest_framework.request import Request


class BearerToken(BaseAuthentication):
    def authenticate(self, request: "Request") -> tuple[User, Token] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        # Another scheme is not meant for us: a proxy in front of the site may ask for a password.
        if scheme.lower() != "bearer":
            return None
        if token := find_token(secret.strip()):
            return token.user, token
        raise AuthenticationFailed("The token is unknown or revoked, or its owner has lost the role.")

    def authenticate_header(self, request: "Request") -> str:
        return "Bearer"


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class TokenThrottle(BaseThrottle):
    def allow_request(self, request: "Request", view: Any) -> bool:
        self.seconds = seconds_to_wait(request.auth) if isinstance(request.auth, Token) else 0
        return not self.seconds

    def wait(self) -> int:
        return self.seconds


def readable_snapshots(request: "Request") -> QuerySet[Snapshot]:
    token, allowed = request.auth, Q(partner=None)
    if isinstance(token, Token) and token.scope != Token.Scope.SIMULATE:
        allowed |= (
            Q(study=token.study)
            if token.scope == Token.Scope.ADMIN
            else Q(study=token.study, partner=token.user)
        )
    return every_snapshot().filter(allowed)


def authorised(request: "Request", slug: str, *scopes: str) -> tuple[Study, User]:
    """Any one of the scopes will do."""
    token = request.auth
    if not isinstance(token, Token):
        raise NotAuthenticated
    describe_request(actor=token.user, study=token.study)
    if not set(scopes).intersection(token.scopes) or token.study.slug != slug:
        raise PermissionDenied(
            f"This needs the {' or '.join(scopes)} scope in that study. "
            f"Yours has the {' and '.join(token.scopes)} scope in {token.study.slug}."
        )
    if would_change(request):
        require_active(pk=token.study_id)
    return with_import_finished(token.study), token.user
