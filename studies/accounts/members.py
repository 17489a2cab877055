"""Accounts, and their roles in a study."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext

from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Membership, Role, Study


def find_user(name: str) -> User:
    if user := User.objects.filter(username__iexact=name).first():
        return user
    raise InputError(f"There is no account named {name!r}.")


def role_title(role: str) -> str:
    """For the middle of a sentence, in the reader's language."""
    titles = {
        "admin": gettext("admin"),
        "clinician": gettext("clinician"),
        "adjudicator": gettext("adjudicator"),
        "partner": gettext("partner"),
    }
    return titles[role]


def grant_roles(study: Study, user: User, roles: Iterable[str]) -> None:
    memberships = [Membership(study=study, user=user, role=role) for role in roles]
    Membership.objects.bulk_create(memberships, ignore_conflicts=True)


@transaction.atomic
def set_roles(study: Study, user: User, roles: Iterable[str], actor: User | None) -> None:
    roles = set(roles)
    if user == actor and Role.ADMIN not in roles and not user.is_superuser:
        raise InputError("You cannot take away your own admin role. Ask another admin.")
    study.memberships.filter(user=user).exclude(role__in=roles).delete()
    grant_roles(study, user, roles)


def studies_of(user: User) -> QuerySet[Study]:
    """Those in which they have a role, or have been given something to rate."""
    return Study.objects.filter(
        Q(pk__in=user.memberships.values("study")) | Q(pk__in=user.assignments.values("study"))
    )


def require_authority_over(user: User, actor: User) -> None:
    """An account is the site's, so an admin may act on it only if all that it reaches is theirs too."""
    if not actor.is_superuser:
        elsewhere = studies_of(user).exclude(pk__in=actor.memberships.filter(role=Role.ADMIN).values("study"))
        if user.is_superuser or elsewhere.exists():
            raise InputError(
                f"{user.username} has access beyond your studies, so a site operator must do this."
            )
