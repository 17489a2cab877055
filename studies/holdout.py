"""The tuning/holdout split, and the log of what was done with the holdout."""

import math
import operator
import random
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from studies.accounts.models import User
from studies.editions import other_editions
from studies.models import Cluster, HoldoutEvent, Split, Study
from studies.thresholds import Thresholds

SHOWS_THE_HOLDOUT = (HoldoutEvent.Kind.TEST, HoldoutEvent.Kind.UNSEAL)
_ELSEWHERE = {"in_another_edition": True}


def thresholds_of(study: Study) -> Thresholds:
    return Thresholds.from_recorded(study.thresholds)


class Tally(NamedTuple):
    """Of the clusters that have a side, or are about to be given one."""

    clusters: int
    # Those that the holdout is a share of, and how many of them it has.
    counted: int
    held_out: int

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(operator.add, self, other))


def split_new_clusters(study: Study, new_ids: Iterable[int]) -> None:
    """Fixes the side of clusters that have just appeared, which until now are on the tuning side."""
    if not (wanted := set(new_ids)):
        return
    nearby = study.clusters.filter(awaits_split=False, pk__range=(min(wanted), max(wanted)))
    new = {key: pk for key, pk in nearby.values_list("key", "pk") if pk in wanted}
    chosen = draw_holdout(study, tally_of(study, wanted), new)
    for start in range(0, len(chosen), 900):
        Cluster.objects.filter(pk__in=chosen[start : start + 900]).update(split=Split.HOLDOUT)


def tally_of(study: Study, new_ids: Collection[int] = ()) -> Tally:
    clusters = study.clusters.filter(awaits_split=False)
    counts = clusters.aggregate(all=Count("pk"), held_out=Count("pk", filter=Q(split=Split.HOLDOUT)))
    # A cluster outlasts an import that is undone, to keep its side, but is then no part of the share.
    unused = []
    if empty := list(clusters.filter(transcripts=None).values_list("pk", "key", "split")):
        vignettes = {f"vignette:{key}" for key in study.vignettes.values_list("key", flat=True)}
        unused = [split for pk, key, split in empty if pk not in new_ids and key not in vignettes]
    return Tally(counts["all"], counts["all"] - len(unused), counts["held_out"] - unused.count(Split.HOLDOUT))


def draw_holdout(study: Study, tally: Tally, new: Mapping[str, int]) -> list[int]:
    """The ids of those of the `new` clusters that go to it. The tally includes them.

    A seeded draw tops the holdout up to the study's share, so that a small study is not left short
    of holdout clusters by a run of coin tosses.
    """
    draw = random.Random(f"{study.seed}:split:{tally.clusters}")
    shortfall = study.holdout_share * tally.counted - tally.held_out
    count = min(len(new), max(0, math.floor(shortfall + draw.random())))
    return sorted(new[key] for key in draw.sample(sorted(new), count))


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
