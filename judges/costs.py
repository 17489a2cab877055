"""What a judge version's verdicts have cost."""

from typing import NamedTuple

from django.db.models import Count, Q, Sum

from judges.models import JudgeVersion
from runs.models import Call


class Cost(NamedTuple):
    value: float | None  # US dollars
    reason: str | None = None


def cost_of_a_verdict(version: JudgeVersion) -> Cost:
    """The mean over its counted verdicts, with the calls that had to be made again."""
    if version.run_elsewhere:
        return Cost(None, "It was run elsewhere.")
    calls = Call.objects.filter(
        item__run__judging__version=version,
        item__run__judging__repeat=False,
        item__subject_id__in=version.verdicts.filter(counts=True).values("transcript"),
    )
    totals = calls.aggregate(
        spent=Sum("cost"),
        unpriced=Count("pk", filter=Q(accepted=True, cost=None)),
        transcripts=Count("item__subject_id", distinct=True),
    )
    if totals["unpriced"] or totals["spent"] is None:
        return Cost(None, "Its model had no price.")
    return Cost(totals["spent"] / totals["transcripts"])
