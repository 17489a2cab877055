from functools import cached_property
from typing import Self

from django.conf import settings
from django.db import models

from studies.models import Study
from studies.rubrics.models import RubricVersion
from studies.transcripts.models import Transcript

DEFAULT_RATERS = 3


class PanelRules(models.Model):
    study = models.OneToOneField(
        Study, primary_key=True, on_delete=models.PROTECT, related_name="panel_rules"
    )
    closed_at = models.DateTimeField(null=True)
    daily_cap = models.PositiveIntegerField(null=True, blank=True)
    qualifying_mark = models.PositiveIntegerField(null=True, blank=True, help_text="Percent, in practice.")
    idle_days = models.PositiveIntegerField(null=True, blank=True, default=14)
    raters_may_adjudicate = models.BooleanField(default=False)


class Rater(models.Model):
    """What a study records about one of its clinicians."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="raters")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="+")
    qualifications = models.TextField(blank=True)
    training = models.TextField(blank=True)
    avoided_topics = models.JSONField(default=list, blank=True)
    daily_cap = models.PositiveIntegerField(null=True, blank=True)
    qualified_at = models.DateTimeField(null=True)
    exclusion_reason = models.TextField(blank=True, help_text="If set, none of their ratings count.")
    excluded_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_rater_record")]


class RoundQuerySet(models.QuerySet["Round"]):
    def in_use(self) -> Self:
        """The samples that count, apart from any that has only been drawn to be looked at."""
        has_work = models.Exists(Assignment.objects.filter(round=models.OuterRef("pk")))
        begun = models.Q(assigned_at__isnull=False) | models.Q(random_draw__isnull=False) | has_work
        return self.filter(begun, seed__isnull=False, pilot=False)


class Round(models.Model):
    """Transcripts for the panel to rate: a sample, or a review."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="rounds")
    name = models.CharField(max_length=100)
    seed = models.BigIntegerField(null=True, help_text="Empty if the transcripts were not drawn.")
    raters_each = models.PositiveIntegerField(default=DEFAULT_RATERS)
    transcripts = models.ManyToManyField(Transcript, related_name="rounds")
    pilot = models.BooleanField(default=False, help_text="A pilot is left out of the statistics.")
    assigned_at = models.DateTimeField(null=True)
    is_review = models.BooleanField(
        default=False, db_default=False, help_text="Chosen, and not sampled, so no figure counts its ratings."
    )
    sent_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        null=True,
        on_delete=models.PROTECT,
        related_name="+",
        help_text="Who chose a review's transcripts. They know why, and so rate none of them.",
    )

    objects = RoundQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def adopt_loose_assignments(self) -> None:
        """Work on its transcripts that belongs to no round, from the open queue or a file, becomes its own.

        So does a review's, once this round is in use and counts.
        """
        if self.is_review:
            return
        work = self.study.assignments.filter(transcript__rounds=self)
        work.filter(round=None).update(round=self)
        if Round.objects.in_use().filter(pk=self.pk).exists():
            take_over_from_reviews(work, self)

    @property
    def is_random(self) -> bool:
        return hasattr(self, "random_draw")

    def raters_for(self, transcript_id: int) -> int:
        return 2 if transcript_id in self._rated_twice else self.raters_each

    @cached_property
    def _rated_twice(self) -> set[int]:
        return set(self.random_draw.rated_twice.values_list("pk", flat=True)) if self.is_random else set()


class RandomDraw(models.Model):
    """The record that a round is a simple random sample of each of its configurations, and not a balanced one."""

    round = models.OneToOneField(
        Round, primary_key=True, on_delete=models.PROTECT, related_name="random_draw"
    )
    rated_twice = models.ManyToManyField(
        Transcript,
        related_name="+",
        help_text="These get a second rater, to measure the panel's reliability.",
    )
    at = models.DateTimeField(auto_now_add=True)


class Assignment(models.Model):
    """One clinician and one transcript. A rating page's address gives away no more than its id."""

    class State(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        TOP_UP = "top_up"
        SKIPPED = "skipped"
        WITHDRAWN = "withdrawn"

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="assignments")
    transcript = models.ForeignKey(Transcript, on_delete=models.PROTECT, related_name="assignments")
    rater = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="assignments")
    round = models.ForeignKey(Round, null=True, on_delete=models.PROTECT, related_name="assignments")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    position = models.FloatField(default=0, help_text="Its place in the rater's queue.")
    created_at = models.DateTimeField(auto_now_add=True)
    done_at = models.DateTimeField(null=True, help_text="When it was first submitted in the browser.")
    is_reference = models.BooleanField(
        default=False, help_text="Its answers are a practice transcript's key."
    )
    rated_in_review = models.BooleanField(
        default=False, db_default=False, help_text="Its answers were open to admins before it came to count."
    )

    edits = models.PositiveIntegerField(default=0, help_text="Rises with each save, to catch a stale tab.")
    last_tab = models.CharField(max_length=40, blank=True)
    last_sequence = models.PositiveIntegerField(default=0)
    touched_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["transcript", "rater"], name="one_assignment"),
            models.UniqueConstraint(
                fields=["transcript"], condition=models.Q(is_reference=True), name="one_reference"
            ),
        ]
        indexes = [
            models.Index(fields=["study", "rater", "state", "position"], name="assignments_queue"),
            # The open queue counts each transcript's raters from this alone.
            models.Index(fields=["study", "transcript", "state", "rater", "round"], name="assignments_held"),
        ]

    @cached_property
    def study_has_reviews(self) -> bool:
        return Round.objects.filter(study=self.study_id, is_review=True).exists()


def take_over_from_reviews(work: models.QuerySet[Assignment], sample: Round | None) -> None:
    """The only way in which a review's ratings come to count. With no `sample`, the open queue has picked them."""
    submitted = Rating.objects.filter(assignment=models.OuterRef("pk"), revision__isnull=False)
    work.filter(round__is_review=True).update(round=sample, rated_in_review=models.Exists(submitted))


class Rating(models.Model):
    """A draft until it is submitted, and locked from then on. A correction is a further rating."""

    class Source(models.TextChoices):
        BROWSER = "browser"
        FILE = "file"
        CARRIED_OVER = "carried_over"

    assignment = models.ForeignKey(Assignment, on_delete=models.PROTECT, related_name="ratings")
    rubric_version = models.ForeignKey(RubricVersion, on_delete=models.PROTECT, related_name="+")
    source = models.CharField(max_length=20, choices=Source, default=Source.BROWSER)
    note = models.TextField(blank=True)
    flagged = models.BooleanField(default=False)
    seconds = models.PositiveIntegerField(default=0)

    revision = models.PositiveIntegerField(null=True, help_text="Empty for a draft.")
    submitted_at = models.DateTimeField(null=True)
    packed = models.TextField(blank=True, help_text="The answers that count, fixed on submitting.")
    blind = models.BooleanField(default=True, help_text="Made before seeing a verdict or another's answer.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "revision"], name="one_rating_per_revision"),
            models.UniqueConstraint(
                fields=["assignment", "rubric_version"], condition=models.Q(revision=None), name="one_draft"
            ),
        ]


class Answer(models.Model):
    """What was given for one cell. It is kept when a changed parent hides the cell, but does not count."""

    rating = models.ForeignKey(Rating, on_delete=models.CASCADE, related_name="answers")
    cell = models.CharField(max_length=161)
    value = models.CharField(max_length=80, blank=True)
    evidence = models.JSONField(default=list, help_text="Turns, each perhaps with offsets in code points.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rating", "cell"], name="one_answer_per_cell")]


class Adjudication(models.Model):
    """A decision on one transcript. `annotate/decisions.py` says how long it stands."""

    transcript = models.ForeignKey(Transcript, on_delete=models.PROTECT, related_name="adjudications")
    adjudicator = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="+")
    rubric_version = models.ForeignKey(RubricVersion, on_delete=models.PROTECT, related_name="+")
    rating_ids = models.JSONField()
    packed = models.TextField(help_text="UNANSWERED where the cell was left to the raters.")
    reason = models.TextField()
    also_rated = models.BooleanField()
    basis = models.JSONField(
        null=True, help_text="What it weighed, if it was carried over from another rubric version."
    )
    at = models.DateTimeField(auto_now_add=True)
