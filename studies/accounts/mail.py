"""E-mail, which is plain text only."""

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.utils.translation import get_supported_language_variant, gettext, override

from studies.accounts.invitations import VALID_FOR
from studies.errors import InputError
from studies.models import Study


def mail_invitation(study: Study, roles: list[str], address: str, link: str) -> None:
    if not settings.SENDS_EMAIL:
        raise InputError("This site has no mail server, so send the link yourself.")
    context = {"study": study, "roles": roles, "link": link, "days": VALID_FOR.days}
    # Nothing is known yet of the reader, but that they can read the study.
    with override(_language_for(study)):
        subject = " ".join((gettext("Invitation to %(title)s") % {"title": study.title}).split())
        body = render_to_string("accounts/invitation.txt", context)
    try:
        send_mail(subject, body, None, [address])
    except OSError as error:
        raise InputError(f"The e-mail could not be sent ({error}), so send the link yourself.") from None


def _language_for(study: Study) -> str:
    try:
        return get_supported_language_variant(study.language)
    except LookupError:
        return settings.LANGUAGE_CODE
