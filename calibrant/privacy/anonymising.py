"""Cutting the tie between a person and their ratings, in every study. The ratings go on counting."""

import secrets

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db import transaction
from django.db.models import Q

from analytics.guidance.erasing import erase_notes_from_tuning
from annotate.assigning import take_back
from annotate.models import Adjudication, Rater, Rating
from calibrant.privacy.scrubbing import scrub_storage
from calibrant.uploads.lifecycle import uploads_that_may_name
from calibrant.uploads.waiting_exports import forget_exports
from leaderboard.models import Token
from runs.control import paused_by
from runs.models import Run
from studies.accounts.members import require_authority_over, studies_of
from studies.accounts.models import User
from studies.accounts.rater_names import ANONYMOUS, replace_names_with_digests
from studies.activity.models import Action, Entry
from studies.activity.recording import record
from studies.errors import InputError
from studies.hidden import discard_hidden
from studies.models import Invitation, Study

WITHHELD = "Withheld, because the person was anonymised."


@transaction.atomic
def anonymise(user: User, actor: User | None = None) -> str:
    """Returns the name that the account has from now on."""
    if user.is_superuser or user == actor:
        raise InputError("A site operator's account, or your own, cannot be anonymised.")
    if actor:
        require_authority_over(user, actor)
    pseudonym = f"{ANONYMOUS}{secrets.token_hex(4)}"
    studies, assigned_in = studies_that_know(user), set(user.assignments.values_list("study", flat=True))
    forget_exports(studies)
    discard_hidden(studies)
    erase_notes_from_tuning(user)
    uploads_that_may_name(user, studies).delete()
    replace_names_with_digests(user)
    Run.objects.filter(pause_reason=paused_by(user.username)).update(pause_reason=paused_by(pseudonym))
    _clear_what_they_wrote(user)
    _close_account(user, pseudonym)
    for study in studies:
        if study.pk in assigned_in:
            take_back(study, user)
    logs: list[Study | None] = [*studies]
    for study_or_site in logs or [None]:
        record(
            Action.CHANGED, "the account, by anonymising it,", study=study_or_site, actor=actor, person=user
        )
    scrub_storage()
    return pseudonym


def studies_that_know(user: User) -> list[Study]:
    """Also those that they have left, whose audit logs still link to them."""
    logged = Entry.objects.filter(Q(actor=user) | Q(person=user)).values("study")
    return list(studies_of(user) | Study.objects.filter(pk__in=logged))


def _clear_what_they_wrote(user: User) -> None:
    """Free text can give a person away, whoever wrote it."""
    Rating.objects.filter(assignment__rater=user).update(note="")
    Adjudication.objects.filter(adjudicator=user).update(reason=WITHHELD)
    records = Rater.objects.filter(user=user)
    records.update(qualifications="", training="", avoided_topics=[], daily_cap=None)
    records.exclude(exclusion_reason="").update(exclusion_reason=WITHHELD)


def _close_account(user: User, pseudonym: str) -> None:
    for model in (Authenticator, EmailAddress, SocialAccount, Token):
        model.objects.filter(user=user).delete()
    user.memberships.all().delete()
    Invitation.objects.filter(accepted_by=user).update(email="")
    if user.email:
        Invitation.objects.filter(email__iexact=user.email, accepted_by=None).delete()
    user.username, user.email, user.first_name, user.last_name = pseudonym, "", "", ""
    user.is_active, user.last_login = False, None
    user.set_unusable_password()
    user.save()
