"""What a run's batches are waiting for, in words."""

from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone

from runs.batches.models import Batch, batches_of, reserved_by
from runs.estimates import dollars
from runs.models import Run
from runs.providers.openai.batches import ENDED

_STATUSES = {
    "": "Being uploaded",
    "validating": "Being checked",
    "in_progress": "In progress",
    "finalizing": "Being finished",
    "cancelling": "Being cancelled",
    "completed": "Completed",
    "expired": "Expired",
    "cancelled": "Cancelled",
    "failed": "Refused",
}
_MOST_SHOWN = 10


@dataclass(frozen=True)
class BatchStatus:
    run: Run

    @cached_property
    def batches(self) -> list[Batch]:
        # One that never reached the provider, and has been given up, is of no interest.
        return list(batches_of(self.run).exclude(state=Batch.State.CLOSED, status="", files=[]))

    @property
    def out(self) -> list[Batch]:
        return [batch for batch in self.batches if batch.state in Batch.OPEN]

    @property
    def latest(self) -> list[tuple[Batch, str, str]]:
        """Each with its status, and what has become of its files."""
        return [
            (batch, _STATUSES.get(batch.status, batch.status), _files_of(batch))
            for batch in self.batches[::-1][:_MOST_SHOWN]
        ]

    @cached_property
    def reserved(self) -> float:
        return reserved_by(self.run) if self.out else 0.0

    @property
    def waiting(self) -> tuple[str, str]:
        """A headline and a notice, for a run that is running."""
        if self.out and all(batch.must_stop for batch in self.out):
            return "Waiting for its batches to stop", self.unsettled
        if any(batch.status in ENDED for batch in self.out):
            return "Collecting a batch", "A batch has ended. Its replies are being checked and stored."
        if there := [batch for batch in self.out if batch.provider_id]:
            return "Waiting for the provider", self._progress(there)
        if self.run.batch_queues.filter(not_before__gt=timezone.now()).exists():
            return (
                "Waiting for room in the queue",
                "The provider's queue of batches for this account is full. The run tries again every ten minutes.",
            )
        return "Preparing a batch", "The requests are being written to a file and sent to the provider."

    @property
    def unsettled(self) -> str:
        """What is left to do at the provider, for a run that submits nothing more. Empty if nothing is."""
        if out := self.out:
            if all(batch.must_stop for batch in out):
                return (
                    f"{_count(len(out))} being cancelled at the provider, which can take ten minutes. "
                    "What it has answered will be kept, and the files there deleted."
                )
            return f"{_count(len(out))} still with the provider. What it answers will be kept."
        is_deleting = any(batch.state == Batch.State.COLLECTED for batch in self.batches)
        return "Its files at the provider are still to be deleted." if is_deleting else ""

    @property
    def warning(self) -> str:
        left = [file for batch in self.batches if batch.state == Batch.State.CLOSED for file in batch.files]
        if not left:
            return ""
        return f"The provider refused to delete these files, so delete them there: {', '.join(left)}."

    def _progress(self, there: list[Batch]) -> str:
        answered, size = sum(batch.answered for batch in there), sum(batch.size for batch in there)
        said = (
            f"{_count(len(there))} with the provider, which has answered {answered:,} of {size:,} requests."
        )
        if ends := [batch.expires_at for batch in there if batch.expires_at]:
            said += f" It has until {max(ends):%-d %b, %H:%M} UTC."
        if self.run.budget is not None:
            said += f" {dollars(self.reserved)} of the budget is reserved."
        return f"{said} Results come when a batch ends, and calls that depend on them go in the next."


def _count(batches: int) -> str:
    return "1 batch is" if batches == 1 else f"{batches:,} batches are"


def _files_of(batch: Batch) -> str:
    is_deleted = batch.state == Batch.State.CLOSED and not batch.files
    return "Its files are deleted." if is_deleted else "Its files are at the provider."
