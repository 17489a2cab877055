from django.db import models

from runs.models import Call, Endpoint, Run, WorkItem


class BatchQueue(models.Model):
    """Where a run's batches for one model go, and what it has learned of the provider there."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="batch_queues")
    endpoint = models.ForeignKey(Endpoint, on_delete=models.CASCADE, related_name="+")
    model = models.CharField(max_length=200)
    extras = models.JSONField(
        null=True, help_text="The headers and query that its requests were frozen with."
    )
    dialect = models.JSONField(help_text="How its next file is worded.")
    most_tokens = models.BigIntegerField(null=True, help_text="That the provider lets wait at once.")
    refusals = models.PositiveIntegerField(default=0, help_text="In a row, because the queue was full.")
    not_before = models.DateTimeField(null=True)


class Batch(models.Model):
    """One file of requests. It is on record, with its reserve, before the provider hears of it."""

    class State(models.TextChoices):
        PREPARED = "prepared"  # the provider may or may not have it
        SUBMITTED = "submitted"
        COLLECTED = "collected"  # its files are still to be deleted
        CLOSED = "closed"

    OPEN = (State.PREPARED, State.SUBMITTED)

    queue = models.ForeignKey(BatchQueue, on_delete=models.CASCADE, related_name="batches")
    name = models.CharField(max_length=32, help_text="In its metadata and its file's name, to find it by.")
    state = models.CharField(max_length=10, choices=State, default=State.PREPARED)
    dialect = models.JSONField()
    size = models.PositiveIntegerField(help_text="In requests.")
    tokens = models.BigIntegerField(default=0, help_text="An estimate of its prompts'.")
    must_stop = models.BooleanField(default=False)
    is_adopted = models.BooleanField(
        default=False, help_text="The provider had it, and the database did not."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    asked_at = models.DateTimeField(null=True, help_text="When the provider was last asked to create it.")
    provider_id = models.CharField(max_length=200, blank=True)
    status = models.CharField(max_length=20, blank=True, help_text="As the provider last gave it.")
    answered = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(null=True)
    input_file = models.CharField(max_length=200, blank=True)
    files = models.JSONField(
        default=list, help_text="The ids of those not yet deleted, once it is collected."
    )
    refused_deletions = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "batches"

    @property
    def file_name(self) -> str:
        return f"calibrant-{self.name}.jsonl"


class BatchRequest(models.Model):
    """A line of a batch. While it is open, its item is in no other batch and its reserve is held."""

    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="requests")
    item = models.ForeignKey(WorkItem, on_delete=models.CASCADE, related_name="batch_requests")
    custom_id = models.CharField(max_length=64)
    reserve = models.FloatField(null=True)
    is_open = models.BooleanField(default=True)
    is_erased = models.BooleanField(default=False, help_text="No word of its reply may be kept.")
    call = models.OneToOneField(Call, null=True, on_delete=models.SET_NULL, related_name="batch_request")
    carried = models.JSONField(default=dict, help_text="A `runs.batches.items.Carried`, once it is closed.")


def batches_of(run: Run | int) -> models.QuerySet[Batch]:
    return Batch.objects.filter(queue__run=run).select_related("queue__endpoint")


def open_requests(run: Run | int) -> models.QuerySet[BatchRequest]:
    return BatchRequest.objects.filter(batch__queue__run=run, batch__state__in=Batch.OPEN, is_open=True)


def reserved_by(run: Run | int) -> float:
    return open_requests(run).aggregate(held=models.Sum("reserve"))["held"] or 0.0
