"""What listing or unlisting some transcripts would change. It only reads, and so needs no lock."""

from collections import Counter
from dataclasses import dataclass

from analytics.scoring.names import describe_configurations
from analytics.stats.estimate import Integers
from annotate.models import Round
from leaderboard.listing.effects import BoardRow
from studies.computed.cache import computed_once
from studies.errors import Refusal
from studies.models import Split, Study
from studies.transcripts.models import Omission


@dataclass(frozen=True)
class ListingPlan:
    moved: list[int]
    # Those of them that are in the holdout before the change.
    held_out: list[int]
    # The clusters that get their first listed transcript.
    waiting: list[int]
    # The transcripts that become omissions.
    left_out: list[int]
    # By configuration, with 0 for none.
    rows: dict[int, BoardRow]


@computed_once
def plan_listing(study: Study, ids: Integers, unlisted: bool) -> ListingPlan:
    """It reads no table that raters write, so what was found before the lock usually holds under it."""
    moved, benchmark = set(ids.tolist()), study.transcripts.benchmark()
    columns = ("pk", "configuration", "unlisted", "cluster", "cluster__split", "cluster__awaits_split")
    found = list(benchmark.order_by("pk").values_list(*columns, named=True))
    own = [each for each in found if each.pk in moved]
    changed = Counter(each.configuration or 0 for each in own)
    # Their configurations' transcripts, as they will be.
    hidden: dict[int, int] = {}
    shown: Counter[int] = Counter()
    for each in found:
        if (configuration := each.configuration or 0) not in changed:
            continue
        if unlisted if each.pk in moved else each.unlisted:
            hidden[each.pk] = configuration
        else:
            shown[configuration] += 1
    _keep_random_samples_whole(study, {pk for pk, configuration in hidden.items() if shown[configuration]})
    before = set(Omission.objects.filter(transcript__study=study).values_list("transcript", flat=True))
    # Listing a configuration's best transcripts comes to the same as unlisting its worst.
    left_out = (moved if unlisted else hidden.keys()) - before
    omitted = Counter(configuration for pk, configuration in hidden.items() if pk in before or pk in left_out)
    not_shown, order = Counter(hidden.values()), sorted(changed)
    return ListingPlan(
        moved=[each.pk for each in own],
        held_out=[each.pk for each in own if each.cluster__split == Split.HOLDOUT],
        waiting=sorted({each.cluster for each in own if each.cluster__awaits_split and not unlisted}),
        left_out=sorted(left_out),
        rows={
            pk: BoardRow(name["configuration"], changed[pk], shown[pk], not_shown[pk], omitted[pk])
            for pk, name in zip(order, describe_configurations(study, order), strict=True)
        },
    )


def _keep_random_samples_whole(study: Study, beside_listed: set[int]) -> None:
    drawn = Round.transcripts.through.objects.filter(round__study=study, round__random_draw__isnull=False)
    if not beside_listed.isdisjoint(drawn.values_list("transcript", flat=True)):
        raise Refusal(
            "That would leave part of a random sample unlisted, and what is left would not be random. "
            "Keep the drawn transcripts listed, or unlist their whole configuration."
        )
