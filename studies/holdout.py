"""The tuning/holdout split, and the log of what was done with the holdout."""

import math
import random
from collections import Counter
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from studies.accounts.models import User
from studies.editions import other_editions
from studies.models import Cluster, HoldoutEvent, Split, Study
from studies.thresholds import Thresholds

SHOWS_THE_HOLDOUT = (HoldoutEvent.Kind.TEST, HoldoutEvent.Kind.UNSEAL)
_ELSEWHERE = {"in_another_edition": True}


def thresholds_of(study: Study) -> Thresholds:
    return Thresholds.from_recorded(study.thresholds)


def split_new_clusters(study: Study, new_ids: Iterable[int]) -> None:
    """Fixes the side of clusters that have just appeared, which until now are on the tuning side.

    A seeded draw tops the holdout up to the study's share, so that a small study is not left short
    of holdout clusters by a run of coin tosses.
    """
    if not (wanted := set(new_ids)):
        return
    clusters = study.clusters.filter(awaits_split=False)
    sides = Counter(dict(clusters.values_list("split").annotate(Count("pk"))))
    draw = random.Random(f"{study.seed}:split:{sides.total()}")
    nearby = clusters.filter(pk__range=(min(wanted), max(wanted))).order_by("key")
    new = sorted(row for row in nearby.values_list("key", "pk") if row[1] in wanted)
    # A cluster outlasts an import that is undone, to keep its side, but is then no part of the share.
    if empty := list(clusters.filter(transcripts=None).values_list("pk", "key", "split")):
        vignettes = {f"vignette:{key}" for key in study.vignettes.values_list("key", flat=True)}
        sides.subtract(split for pk, key, split in empty if pk not in wanted and key not in vignettes)
    shortfall = study.holdout_share * sides.total() - sides[Split.HOLDOUT]
    count = min(len(new), max(0, math.floor(shortfall + draw.random())))
    chosen = sorted(pk for _, pk in draw.sample(new, count))
    for start in range(0, count, 900):
        Cluster.objects.filter(pk__in=chosen[start : start + 900]).update(split=Split.HOLDOUT)


def stop_waiting(clusters: QuerySet[Cluster]) -> dict[str, int]:
    """For clusters that get a listed transcript. Returns, by key, those whose side is now to be drawn.

    One that went to raters while it waited stays on the tuning side: its answers were open beside the verdicts.
    A review holds none back, or the holdout would lack whatever the judge found worst.
    """
    waiting = clusters.filter(awaits_split=True)
    given = waiting.filter(transcripts__assignments__isnull=False).values_list(
        "pk", "transcripts__assignments__round__is_review"
    )
    read = {pk for pk, is_review in given if not is_review}
    unread = {key: pk for key, pk in waiting.values_list("key", "pk") if pk not in read}
    waiting.update(awaits_split=False)
    return unread


def log_holdout_test(
    study: Study, actor: User | None, *, judge: str, version: str, route: str, inputs: str = ""
) -> None:
    """`inputs` is a hash of all that the figures came from."""
    detail = {"judge": judge, "version": version, "route": route} | ({"inputs": inputs} if inputs else {})
    study.holdout_events.create(kind=HoldoutEvent.Kind.TEST, actor=actor, detail=detail)
    # Or a copy could be tested until a judge passed, and then deleted.
    for edition in other_editions(study):
        edition.holdout_events.create(kind=HoldoutEvent.Kind.TEST, actor=actor, detail=detail | _ELSEWHERE)


def has_been_seen(study: Study) -> bool:
    return study.holdout_events.filter(kind__in=SHOWS_THE_HOLDOUT).exists()


@transaction.atomic
def unseal_clusters(study: Study, clusters: QuerySet[Cluster], actor: User | None) -> int:
    """They are open in the study's other editions too, which hold the same ratings and verdicts."""
    for edition in other_editions(study):
        sealed = edition.clusters.filter(split=Split.HOLDOUT, unsealed_at=None)
        _unseal(edition, sealed.filter(key__in=clusters.values("key")), actor, _ELSEWHERE)
    return _unseal(study, clusters, actor, {})


def _unseal(study: Study, clusters: QuerySet[Cluster], actor: User | None, detail: dict[str, bool]) -> int:
    count = clusters.update(unsealed_at=timezone.now())
    if count:
        study.holdout_events.create(
            kind=HoldoutEvent.Kind.UNSEAL, actor=actor, detail={"clusters": count} | detail
        )
    return count
