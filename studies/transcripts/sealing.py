"""Verdicts on rated holdout transcripts stay out of every page and export until an admin unseals them."""

from django.db.models import QuerySet

from studies.accounts.models import User
from studies.holdout import unseal_clusters
from studies.models import Split, Study
from studies.transcripts.models import Transcript


def sealed_transcripts(study: Study) -> QuerySet[Transcript]:
    """Those waiting for a rating are sealed too, or their verdicts could be read just before it arrives.

    A review seals nothing: the gate does not use its ratings, and what a rule sealed would be known by its going.
    """
    assigned = study.assignments.exclude(round__is_review=True).values("transcript")
    sampled = study.rounds.filter(transcripts__isnull=False, is_review=False).values("transcripts")
    # By their ids alone. Given the study too, SQLite reads all of its transcripts.
    rated = Transcript.objects.filter(pk__in=assigned.order_by().union(sampled.order_by()))
    return rated.filter(cluster__split=Split.HOLDOUT, cluster__unsealed_at=None)


def unseal(study: Study, actor: User | None) -> int:
    """Returns the number of clusters opened. A judge version made from now on cannot be validated on them."""
    return unseal_clusters(
        study, study.clusters.filter(pk__in=sealed_transcripts(study).values("cluster")), actor
    )
