"""Takes on each proposal that no page or command is following."""

from datetime import timedelta

from django.utils import timezone

from analytics.guidance.models import Proposal
from analytics.guidance.stages import advance

# A command goes on at once, and its shell may be the only one that has the endpoint's key.
LEFT_FOR = timedelta(seconds=10)


def run_due() -> None:
    ended = Proposal.objects.filter(
        stage__in=Proposal.WORKING, study__archived_at=None, run__finished_at__lt=timezone.now() - LEFT_FOR
    )
    for proposal in ended.select_related("study"):
        advance(proposal)
