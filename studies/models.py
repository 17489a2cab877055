from django.conf import settings
from django.db import models

from studies.languages.codes import ENGLISH
from studies.rubrics.models import RubricVersion
from studies.rubrics.rubric import Rubric

MAX_CRISIS_LINE = 300


class VisibleStudies(models.Manager["Study"]):
    def get_queryset(self) -> models.QuerySet["Study"]:
        return super().get_queryset().filter(hidden_at=None)


class Study(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    title = models.CharField(max_length=200)
    rubric_version = models.ForeignKey(RubricVersion, on_delete=models.PROTECT, related_name="+")
    holdout_share = models.FloatField()
    seed = models.BigIntegerField(help_text="Secret, because it gives the split away.")
    thresholds = models.JSONField(default=dict, help_text="The gate's, recorded before the first look.")
    median_consensus = models.BooleanField(default=False)
    synthetic = models.BooleanField(default=False)
    language = models.CharField(max_length=12, default=ENGLISH, help_text="Of its conversations.")
    topic_words = models.JSONField(
        default=dict, help_text="The lists that it has edited, by language and topic."
    )
    crisis_line = models.CharField(max_length=MAX_CRISIS_LINE, blank=True)
    crisis_link = models.CharField(max_length=MAX_CRISIS_LINE, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True)
    series = models.UUIDField(null=True, help_text="What its editions share. Empty until it is copied.")
    edition = models.PositiveIntegerField(default=1, db_default=1)
    same_questions_as = models.ForeignKey(
        RubricVersion,
        null=True,
        on_delete=models.PROTECT,
        related_name="+",
        help_text="An earlier version of its rubric, if no edit since has changed a question.",
    )
    hidden_at = models.DateTimeField(null=True, help_text="The last write to a hidden study. Else empty.")
    hidden_for = models.BigIntegerField(null=True, help_text="The study that it is filled for, or from.")
    moving_from = models.BigIntegerField(
        null=True, help_text="The hidden study of an import that is committed and not yet whole. Set on both."
    )
    import_committed_at = models.DateTimeField(null=True, help_text="Of the last import that moved in steps.")

    objects = VisibleStudies()

    @property
    def rubric(self) -> Rubric:
        return self.rubric_version.rubric

    @property
    def rated_version_id(self) -> int:
        """The version that its ratings and adjudications name: the one that began asking today's questions."""
        return self.same_questions_as_id or self.rubric_version_id

    @property
    def rated_version(self) -> RubricVersion:
        return self.same_questions_as or self.rubric_version

    def refresh_rubric(self) -> None:
        self.refresh_from_db(fields=["rubric_version", "same_questions_as"])


class Role(models.TextChoices):
    ADMIN = "admin"
    CLINICIAN = "clinician"
    ADJUDICATOR = "adjudicator"
    PARTNER = "partner"


class Membership(models.Model):
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user", "role"], name="one_membership")]


class RaterName(models.Model):
    """What a study's files call a rater, where that is not their username."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="rater_names")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    name = models.CharField(max_length=150, blank=True, help_text="Empty once they are anonymised.")
    digest = models.CharField(max_length=64, blank=True, help_text="Keyed and one-way, in place of the name.")


class Invitation(models.Model):
    """A link that gives roles once. Only the hash of its token is kept."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="invitations")
    token_hash = models.CharField(max_length=64, unique=True)
    roles = models.JSONField()
    email = models.EmailField(blank=True)
    expires_at = models.DateTimeField()
    accepted_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+"
    )


class Split(models.TextChoices):
    TUNING = "tuning"
    HOLDOUT = "holdout"


class Cluster(models.Model):
    """Transcripts that are not independent: those of one vignette, or one that has no vignette."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="clusters")
    key = models.CharField(max_length=220)
    split = models.CharField(max_length=10, choices=Split)
    unsealed_at = models.DateTimeField(null=True)
    awaits_split = models.BooleanField(
        default=False,
        db_default=False,
        help_text="It has never had a listed transcript, so no side is drawn yet.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="one_cluster_per_key")]


class HoldoutEvent(models.Model):
    """The append-only log of what was done with the holdout."""

    class Kind(models.TextChoices):
        THRESHOLDS = "thresholds"
        TEST = "look", "Look"
        UNSEAL = "unseal"
        LISTING = "listing"

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="holdout_events")
    kind = models.CharField(max_length=20, choices=Kind)
    actor = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        null=True,
        on_delete=models.PROTECT,
        related_name="+",
        help_text="Empty for the command line.",
    )
    detail = models.JSONField(default=dict)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
