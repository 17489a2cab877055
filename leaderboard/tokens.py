"""API tokens: issuing, checking, throttling and revoking them."""

import hashlib
import secrets

from django.conf import settings
from django.db.models import Case, F, QuerySet, When
from django.utils import timezone

from leaderboard.models import Token
from studies.accounts.access import roles_in
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Study

PREFIX = "cal_"


def issue_token(
    study: Study, user: User, scope: str, name: str, *, reads_protected: bool = False
) -> tuple[Token, str]:
    """Returns the secret too, which cannot be had again."""
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError("A token's name is one line of up to 100 characters.")
    if scope not in Token.Scope.values:
        raise InputError(f"A token's scope is {' or '.join(Token.Scope.values)}, not {scope!r}.")
    if reads_protected and scope == Token.Scope.PARTNER:
        raise InputError(f"A partner's token cannot have {Token.READ_PROTECTED}.")
    token = Token(study=study, user=user, scope=scope, reads_protected=reads_protected, name=name)
    if token.role not in roles_in(study, user):
        raise InputError(f"{user.username} does not hold the {token.role} role in this study.")
    secret = PREFIX + secrets.token_urlsafe(32)
    token.hash, token.hint = _hash(secret), secret[:10]
    token.save()
    return token, secret


def find_token(secret: str) -> Token | None:
    """A token works only while its owner holds the role that it was issued for."""
    live = Token.objects.filter(revoked_at=None, user__is_active=True).select_related("study", "user")
    token = live.filter(hash=_hash(secret)).first()
    return token if token and token.role in roles_in(token.study, token.user) else None


def revoke_token(among: QuerySet[Token], number: int) -> Token:
    token = among.filter(pk=number).first()
    if token is None:
        raise InputError(f"There is no token {number} here.")
    among.filter(pk=number, revoked_at=None).update(revoked_at=timezone.now())
    return token


def seconds_to_wait(token: Token) -> int:
    """Counts a request, or says how long until one is allowed. The count is in the database, so that it holds
    across the server's processes."""
    now = timezone.now()
    minute = now.replace(second=0, microsecond=0)
    limit = settings.REST_FRAMEWORK["TOKEN_REQUESTS_PER_MINUTE"]
    with_room = Token.objects.filter(pk=token.pk).exclude(minute=minute, requests__gte=limit)
    counted = with_room.update(
        requests=Case(When(minute=minute, then=F("requests") + 1), default=1), minute=minute
    )
    return 0 if counted else 60 - now.second


def _hash(secret: str) -> str:
    # The secret is 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
