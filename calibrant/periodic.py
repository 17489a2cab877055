from django.utils import timezone

from calibrant.privacy.scrubbing import scrub_if_owed, scrub_storage
from studies.hidden import ABANDONED, hidden_studies, take_over


def run_due() -> None:
    for hidden in take_over(hidden_studies().filter(hidden_at__lt=timezone.now() - ABANDONED)):
        hidden.discard()
        scrub_storage()
    scrub_if_owed()
