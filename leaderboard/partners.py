"""Configurations that are private to one partner."""

from django.db.models import QuerySet

from leaderboard.models import PrivateConfiguration
from studies.accounts.models import User
from studies.errors import InputError
from studies.files.sources import Source
from studies.importing import ImportResult
from studies.models import Role, Study
from studies.transcripts.importing import planned_import, storing
from studies.transcripts.models import Configuration


def partners_of(study: Study) -> QuerySet[User]:
    return User.objects.filter(memberships__study=study, memberships__role=Role.PARTNER).order_by("username")


def find_partner(study: Study, username: str) -> User:
    if partner := partners_of(study).filter(username__iexact=username).first():
        return partner
    known = ", ".join(partners_of(study).values_list("username", flat=True)) or "none yet"
    raise InputError(f"The study has no partner {username!r} (partners: {known}).")


def owners(study: Study) -> dict[int, int]:
    """The partner of each private configuration, by their ids."""
    private = PrivateConfiguration.objects.filter(configuration__study=study)
    return dict(private.values_list("configuration", "partner"))


def hidden_from(study: Study, partner: User | None) -> set[int]:
    """The configurations that this partner, or else the public, may not know of."""
    return {pk for pk, owner in owners(study).items() if partner is None or owner != partner.pk}


def make_private(configuration: Configuration, partner: User) -> None:
    find_partner(configuration.study, partner.username)
    PrivateConfiguration.objects.update_or_create(configuration=configuration, defaults={"partner": partner})


def make_public(configuration: Configuration) -> None:
    PrivateConfiguration.objects.filter(configuration=configuration).delete()


def import_privately(
    study: Study, sources: list[Source], partner: User, model: str | None, *, unlisted: bool = False
) -> ImportResult:
    """One transaction, so that there is no moment at which a new configuration could be published."""
    result = ImportResult()
    with (
        planned_import(study, sources, result, model=model, unlisted=unlisted) as plan,
        storing(plan, result) as added,
    ):
        if added.plan.lacks_a_model:
            raise InputError("A private transcript must name its model.")
        owned = owners(study)
        for configuration in study.configurations.filter(pk__in=added.configurations):
            if not added.configurations[configuration.pk] and owned.get(configuration.pk) != partner.pk:
                raise InputError(
                    f"The study already has the configuration {configuration.name!r}, and it is not private "
                    f"to {partner.username}. Give the model another name, or change that on the Publish page."
                )
            make_private(configuration, partner)
    return result
