"""The panel's rules, and which raters they exclude."""

from django.db.models import QuerySet
from django.utils import timezone

from annotate.models import PanelRules, Rater
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Role, Study


def rules_of(study: Study) -> PanelRules:
    return PanelRules.objects.filter(study=study).first() or PanelRules(study=study)


def rater_record(study: Study, user: User) -> Rater:
    record = study.raters.filter(user=user).first() or Rater(study=study)
    record.user = user
    return record


def cap_of(rules: PanelRules, rater: Rater) -> int | None:
    return min(filter(None, [rules.daily_cap, rater.daily_cap]), default=None)


def has_open_queue(study: Study) -> bool:
    """Until a round is drawn, clinicians share all the transcripts."""
    return not study.rounds.filter(seed__isnull=False).exists()


def set_closed(study: Study, closed: bool) -> None:
    PanelRules.objects.update_or_create(
        study=study, defaults={"closed_at": timezone.now() if closed else None}
    )


def exclude(study: Study, user: User, reason: str) -> None:
    """Their ratings are kept, and count for nothing until they are included again."""
    reason = reason.replace("\0", "").strip()
    if not reason:
        raise InputError("Give the reason for excluding this rater. The report shows it.")
    study.raters.update_or_create(
        user=user, defaults={"exclusion_reason": reason, "excluded_at": timezone.now()}
    )


def include(study: Study, user: User) -> None:
    study.raters.filter(user=user).update(exclusion_reason="", excluded_at=None)


def excluded_users(study: Study) -> QuerySet[Rater, int]:
    return study.raters.exclude(exclusion_reason="").values_list("user", flat=True)


def working_raters(study: Study) -> list[Rater]:
    """The clinicians who can be given work: not excluded, and able to sign in."""
    records = {record.user_id: record for record in study.raters.select_related("user")}
    users = User.objects.filter(memberships__study=study, memberships__role=Role.CLINICIAN, is_active=True)
    raters = [
        records.get(user.pk) or Rater(study=study, user=user)
        for user in users.order_by("pk")
        if user.has_usable_password() or user.last_login
    ]
    return [rater for rater in raters if not rater.exclusion_reason]
