from typing import Any, ClassVar

from django.conf import settings
from django.db import models

from runs.keys import HIDDEN, looks_like_key
from runs.replies import Outcome
from studies.models import Study

# OpenAI and Anthropic bill a token that is written to their cache at 1.25 times the input price.
CACHE_WRITE_SURCHARGE = 0.25


class _OpenAICompatible(models.Manager["Endpoint"]):
    def get_queryset(self) -> models.QuerySet["Endpoint"]:
        return super().get_queryset().filter(http_hash="")


class Endpoint(models.Model):
    """An OpenAI-compatible server, or with `http` a chatbot behind its own API. Keys stay in the environment."""

    base_url = models.CharField(max_length=500)
    api_key_env = models.CharField(max_length=100, blank=True)
    max_concurrency = models.PositiveIntegerField(null=True, help_text="Calls in flight, over all workers.")
    requests_per_minute = models.PositiveIntegerField(null=True, help_text="Over all workers.")
    timeout_seconds = models.PositiveIntegerField(default=300)
    rate_limit = models.JSONField(
        default=dict, db_column="pace", help_text="What the workers have learned of it."
    )
    extras = models.JSONField(default=dict, help_text="Added to every call. See `runs.extras`.")
    http = models.JSONField(null=True, help_text="How to call a chatbot behind its own API.")
    http_hash = models.CharField(max_length=64, blank=True)
    chatbot_name = models.CharField(max_length=200, blank=True)

    with_chatbots = models.Manager["Endpoint"]()
    # Without chatbots, so that none is ever offered or found as a judge, a patient or an embedder.
    objects = _OpenAICompatible()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["base_url", "api_key_env", "http_hash"], name="one_endpoint")
        ]

    def __str__(self) -> str:
        if self.http:
            return f"chatbot {self.pk}, {self.chatbot_name}, at {self.base_url}"
        return f"{self.base_url} (key in {self.shown_variable})" if self.api_key_env else self.base_url

    @property
    def has_pasted_key(self) -> bool:
        """Version 1 took a key for the name of a variable."""
        return looks_like_key(self.api_key_env)

    @property
    def shown_variable(self) -> str:
        return HIDDEN if self.has_pasted_key else self.api_key_env


class ServedModel(models.Model):
    """What an operator has entered for a model at an endpoint. Prices are in US dollars a million tokens."""

    endpoint = models.ForeignKey(Endpoint, on_delete=models.CASCADE, related_name="served")
    name = models.CharField(max_length=200)
    input_price = models.FloatField(null=True)
    cached_price = models.FloatField(null=True, help_text="Of cached input; empty for the input price.")
    output_price = models.FloatField(null=True)
    context_tokens = models.PositiveIntegerField(null=True)
    omitted = models.JSONField(default=list, help_text="Parameters that it rejects, which are left out.")
    extras = models.JSONField(default=dict, help_text="Laid over its endpoint's.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["endpoint", "name"], name="one_served_model")]
        ordering = ["name"]

    @property
    def is_priced(self) -> bool:
        return self.input_price is not None and self.output_price is not None

    def cost(
        self, prompt_tokens: int, completion_tokens: int, cached_tokens: int = 0, cache_write_tokens: int = 0
    ) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        cached = 0 if self.cached_price is None else min(cached_tokens, prompt_tokens)
        sent = (prompt_tokens - cached) * self.input_price + cached * (self.cached_price or 0)
        sent += min(cache_write_tokens, prompt_tokens - cached) * self.input_price * CACHE_WRITE_SURCHARGE
        return (sent + completion_tokens * self.output_price) / 1e6


class Run(models.Model):
    # Its name in version 1, which messages still in the broker carry.
    CELERY_TASK = "studies.runs.tasks.work"

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        CANCELLED = "cancelled"
        FINISHED = "finished"

    study = models.ForeignKey(Study, null=True, on_delete=models.PROTECT, related_name="runs")
    kind = models.CharField(max_length=30, help_text="The name that its job is registered under.")
    title = models.CharField(max_length=300, blank=True)
    params = models.JSONField(default=dict, help_text="Whatever its job needs to know.")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING, db_index=True)
    pause_reason = models.TextField(blank=True)
    concurrency = models.PositiveIntegerField()
    budget = models.FloatField(null=True, help_text="In US dollars, for the whole run.")
    spent = models.FloatField(default=0)
    calls_made = models.PositiveIntegerField(default=0)
    calls_lost = models.PositiveIntegerField(default=0, help_text="Sent, and never answered.")
    calls_unpriced = models.PositiveIntegerField(default=0, help_text="Missing from `spent`.")
    prompt_tokens = models.BigIntegerField(default=0)
    completion_tokens = models.BigIntegerField(default=0)
    answered_by = models.JSONField(default=list, help_text="Each [model asked for, model id, fingerprint].")
    made_with = models.JSONField(default=dict, help_text="A `runs.mixes.MadeWith` for each model.")
    sizes = models.JSONField(default=dict, help_text="A `runs.sizes.Sizes` for each model that needs one.")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    resumed_at = models.DateTimeField(null=True)
    settled_before = models.PositiveIntegerField(default=0, help_text="Items settled when it last resumed.")
    finished_at = models.DateTimeField(null=True)
    answered_at = models.DateTimeField(null=True, help_text="When a model last replied.")
    faults = models.JSONField(
        null=True, help_text="Since then, or since it last resumed: [calls, last outcome, last problem]."
    )
    by_batch = models.BooleanField(default=False, help_text="Its calls go through the Batch API.")
    poll_at = models.DateTimeField(null=True, help_text="When its batches next need a worker, if they do.")


class Lease(models.Model):
    """A worker's hold on a share of a run or, with no run, on a background task.

    If it expires, its work goes back and its reserve counts as spent.
    """

    run = models.ForeignKey(Run, null=True, on_delete=models.CASCADE, related_name="leases")
    slots = models.PositiveIntegerField()
    expires_at = models.DateTimeField()
    commits = models.PositiveIntegerField(default=0)
    reserved = models.FloatField(default=0, help_text="The most that its calls in flight can cost.")
    in_flight = models.JSONField(default=dict, help_text="Calls, by endpoint id.")


class BackgroundTask(models.Model):
    """Work that is no run, and that one worker does whole, such as an import. See `engine.background`."""

    # The sweeper sends this Celery task the id of each row that awaits a worker.
    CELERY_TASK: ClassVar[str]

    lease = models.ForeignKey(Lease, null=True, on_delete=models.SET_NULL, related_name="+")
    attempts = models.PositiveIntegerField(default=0)
    progress = models.JSONField(default=dict)

    class Meta:
        abstract = True

    @classmethod
    def awaiting_worker(cls) -> models.QuerySet[Any]:
        raise NotImplementedError


class WorkItem(models.Model):
    """A line of the ledger. It is pending until its result, or its failure, is committed."""

    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    run = models.ForeignKey(Run, on_delete=models.PROTECT, related_name="items", db_index=False)
    subject_id = models.BigIntegerField(help_text="What the job works on; for a judge, a transcript.")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0, help_text="Unusable replies to its current request.")
    lease = models.ForeignKey(Lease, null=True, on_delete=models.SET_NULL, related_name="items")
    failure = models.CharField(max_length=300, blank=True)
    conversation = models.CharField(max_length=36, blank=True, help_text="The id that a chatbot knows it by.")
    in_doubt = models.BooleanField(default=False, help_text="A request to send once has no reply on record.")
    restarts = models.PositiveIntegerField(default=0, help_text="Since it was last retried.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "subject_id"], name="one_item_per_subject")]
        indexes = [models.Index(fields=["run", "state", "id"], name="items_in_order")]


class Call(models.Model):
    """One request to an endpoint and what came back. Append-only."""

    item = models.ForeignKey(WorkItem, on_delete=models.PROTECT, related_name="calls")
    step = models.PositiveIntegerField(default=0, help_text="Which of the item's requests it answers.")
    label = models.CharField(max_length=50, blank=True)
    accepted = models.BooleanField(default=False, help_text="The job took it, and went on.")
    outcome = models.CharField(
        max_length=20, choices=[(outcome.value, outcome.value) for outcome in Outcome], default="ok"
    )
    problem = models.CharField(max_length=300, blank=True)
    model = models.CharField(max_length=200, blank=True)
    fingerprint = models.CharField(max_length=200, blank=True)
    prompt_tokens = models.PositiveIntegerField(null=True)
    cached_tokens = models.PositiveIntegerField(null=True)
    completion_tokens = models.PositiveIntegerField(null=True)
    reasoning_tokens = models.PositiveIntegerField(null=True)
    cost = models.FloatField(null=True)
    seconds = models.FloatField()
    at = models.DateTimeField(auto_now_add=True)
    tool_calls = models.JSONField(default=list)
    reasoning = models.TextField(blank=True)
    content = models.TextField(blank=True)
    is_split = models.BooleanField(null=True, help_text="Empty where `content` may still hold reasoning.")
    session = models.JSONField(null=True)
    restarted = models.BooleanField(default=False, help_text="Its item gave up the replies before it.")
    message = models.TextField(blank=True, help_text="The provider's own words about the problem.")
    host = models.CharField(max_length=100, blank=True, help_text="Who served it, where a router says.")
    reply_format = models.CharField(max_length=20, blank=True, help_text="How its schema was sent.")
    max_tokens = models.PositiveIntegerField(null=True)
    questions = models.PositiveIntegerField(null=True)
    is_reduced = models.BooleanField(default=False, help_text="Its job would have asked more questions.")
    cache_write_tokens = models.PositiveIntegerField(null=True)


class PeriodicTask(models.Model):
    """When an app's periodic work is next due. The sweeper that moves the time on does the work."""

    name = models.CharField(max_length=200, primary_key=True)
    due_at = models.DateTimeField()

    class Meta:
        db_table = "runs_chore"
