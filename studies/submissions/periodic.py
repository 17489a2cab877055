from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from studies.submissions.models import Submission


def run_due() -> None:
    """By then the sender has had to sign in again, which makes the form's token useless."""
    Submission.objects.filter(at__lt=timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)).delete()
