"""Calls that the endpoint never answered say nothing about guidance, so they must not decide a trial."""

from collections.abc import Iterable

from django.db.models import OuterRef, QuerySet, Subquery

from analytics.guidance.models import Proposal
from judges.models import JudgeVersion
from runs import control
from runs.engine.item_state import SERVER_FAULTS
from runs.engine.ledger import WITHDRAWN
from runs.models import Call, Run, WorkItem

# Up to this many are left out, since a server may never answer some one transcript.
FEW, FEW_SHARE = 2, 0.1


def pauses_for_outage(run: Run) -> bool:
    """Reopens a finished run in which the endpoint failed on more than a few, for the admin to resume."""
    lost = _unanswered(run.items.all())
    count, total = lost.count(), run.items.count()
    if count <= max(FEW, FEW_SHARE * total):
        return False
    reason = f"The endpoint failed on {count:,} of {total:,}, and tuning waits for those. {lost[0].failure}"
    control.retry_failures(run)
    control.pause_run(run, reason)
    return True


def answered_for(proposal: Proposal, versions: Iterable[JudgeVersion], ids: list[int]) -> list[int]:
    """Those of these transcripts on which the endpoint failed none of the versions."""
    items = WorkItem.objects.filter(run__proposals=proposal, run__judging__version__in=versions)
    lost = set(_unanswered(items).values_list("subject_id", flat=True))
    return [pk for pk in ids if pk not in lost]


def _unanswered(items: QuerySet[WorkItem]) -> QuerySet[WorkItem]:
    last = Call.objects.filter(item=OuterRef("pk")).order_by("-pk").values("outcome")[:1]
    failed = (
        items.filter(state=WorkItem.State.FAILED).exclude(failure=WITHDRAWN).annotate(outcome=Subquery(last))
    )
    return failed.filter(outcome__in=[each.value for each in SERVER_FAULTS]).order_by("pk")
