"""The public link between a study's editions. It carries no score, because they did not set the same test."""

from typing import NamedTuple

from django.db.models import Q

from leaderboard.models import Snapshot
from studies.models import Study


class Edition(NamedTuple):
    slug: str
    title: str
    is_later: bool


def published_editions(snapshot: Snapshot) -> list[Edition]:
    """The others that have a public snapshot which is not withdrawn, in order."""
    # One that is known to have none costs no query.
    if not getattr(snapshot, "series", True):
        return []
    own = Study.objects.filter(pk=snapshot.study_id)
    live = Snapshot.objects.filter(partner=None, withdrawal=None, study__series__in=own.values("series"))
    rows = (
        live.exclude(study=snapshot.study_id)
        .annotate(is_later=Q(study__edition__gt=own.values("edition")))
        .order_by("study__edition", "pk")
        .values_list("slug", "title", "is_later")
    )
    return list({row[0]: Edition(*row) for row in rows}.values())
