"""Links that bring a person into a study."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from studies.accounts.members import grant_roles
from studies.accounts.models import User
from studies.activity.models import Action
from studies.activity.recording import record
from studies.errors import InputError
from studies.hashing import content_hash
from studies.models import Invitation, Study

VALID_FOR = timedelta(days=14)


def invite(study: Study, roles: Iterable[str], email: str = "") -> str:
    """Returns the link's token, which cannot be shown again."""
    token = secrets.token_urlsafe(24)
    study.invitations.create(
        token_hash=content_hash(token), roles=list(roles), email=email, expires_at=timezone.now() + VALID_FOR
    )
    return token


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(accepted_by=None, expires_at__gt=timezone.now())


def find_invitation(token: str) -> Invitation | None:
    return open_invitations().select_related("study").filter(token_hash=content_hash(token)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    if not open_invitations().filter(pk=invitation.pk).update(accepted_by=user):
        raise InputError(gettext("This invitation has just been used."))
    grant_roles(invitation.study, user, invitation.roles)
    record(
        Action.CHANGED,
        f"roles, by joining as {', '.join(invitation.roles)}",
        study=invitation.study,
        actor=user,
    )
