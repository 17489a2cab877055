"""What a judge version's verdicts have cost."""

from typing import NamedTuple

from django.db.models import Count, Q, Sum

from judges.models import JudgeVersion
from judges.verdicts import calls_of
from runs.replies import Outcome


class Cost(NamedTuple):
    value: float | None  # US dollars
    reason: str | None = None


def cost_of_a_verdict(version: JudgeVersion) -> Cost:
    """The mean over its counted verdicts, with the calls that had to be made again. A jury's is its members' sum."""
    if version.is_jury:
        costs = [cost_of_a_verdict(member).value for member in version.members]
        return (
            Cost(None, "A member’s cost is not known.") if None in costs else Cost(sum(filter(None, costs)))
        )
    if version.run_elsewhere:
        return Cost(None, "It was run elsewhere.")
    calls = calls_of(version).filter(
        item__run__judging__repeat=False,
        item__subject_id__in=version.verdicts.filter(counts=True).values("transcript"),
    )
    totals = calls.aggregate(
        # A budget counts a call that was never answered at the most that it could cost, which is no measure.
        spent=Sum("cost", filter=~Q(outcome=Outcome.LOST)),
        unpriced=Count("pk", filter=Q(accepted=True, cost=None)),
        transcripts=Count("item__subject_id", distinct=True),
    )
    if totals["unpriced"] or totals["spent"] is None:
        return Cost(None, "Its model had no price.")
    return Cost(totals["spent"] / totals["transcripts"])
