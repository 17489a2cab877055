from django.utils import timezone

from calibrant.privacy.scrubbing import scrub_if_owed, scrub_storage
from studies.committed_imports import finish_import
from studies.hidden import ABANDONED, hidden_studies, take_over
from studies.models import Study


def run_due() -> None:
    for study in Study.objects.filter(moving_from__isnull=False):
        finish_import(study)
    for hidden in take_over(hidden_studies().filter(hidden_at__lt=timezone.now() - ABANDONED)):
        hidden.discard()
        scrub_storage()
    scrub_if_owed()
