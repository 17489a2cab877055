from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models

from analytics.models import Calibration
from judges.models import JudgeVersion
from studies.models import Role, Study
from studies.transcripts.models import Configuration

# Every command loads the models, and these types bring SciPy with them.
if TYPE_CHECKING:
    from analytics.scoring.figures import RankingDetails
    from leaderboard.content import SnapshotContent

USER = settings.AUTH_USER_MODEL


class Standing(models.TextChoices):
    """How a snapshot stands now. Its label is for the middle of a sentence."""

    VALIDATED = "validated", "validated"
    PROVISIONAL = "provisional", "provisional"
    OUT_OF_DATE = "out_of_date", "out of date"
    DRIFTED = "drifted", "judge drifted"
    WITHDRAWN = "withdrawn", "withdrawn"
    DRAFT = "draft", "draft"


class Snapshot(models.Model):
    """A published leaderboard. The database refuses to change one, and public views show nothing else."""

    class Status(models.TextChoices):
        VALIDATED = "validated"
        PROVISIONAL = "provisional"

    # The status of a preview, which is never saved.
    DRAFT = "draft"

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="snapshots")
    calibration = models.ForeignKey(
        Calibration, null=True, on_delete=models.PROTECT, related_name="snapshots"
    )
    slug = models.SlugField(max_length=60)
    title = models.CharField(max_length=200)
    synthetic = models.BooleanField()
    status = models.CharField(max_length=20, choices=Status)
    partner = models.ForeignKey(
        USER, null=True, on_delete=models.PROTECT, related_name="+", help_text="Empty for a public snapshot."
    )
    published_by = models.ForeignKey(USER, null=True, on_delete=models.PROTECT, related_name="+")
    published_at = models.DateTimeField(auto_now_add=True)
    content = models.JSONField(
        help_text="The results, with their inputs' hashes, the code version and the seed."
    )
    details = models.JSONField(default=dict, help_text="Slices, and the errors of paired differences.")

    @cached_property
    def results(self) -> "SnapshotContent":
        from leaderboard.content import SnapshotContent
        from leaderboard.overlap import withhold_doubtful_gains

        content = SnapshotContent.read(self.content)
        withhold_doubtful_gains(content, lambda: self.result_details)
        return content

    @cached_property
    def standing(self) -> Standing:
        """What to show in place of `status`, which stays as it was published."""
        from leaderboard.standing import standing_of

        return standing_of(self)

    @property
    def is_no_longer_validated(self) -> bool:
        return self.standing in (Standing.OUT_OF_DATE, Standing.DRIFTED)

    @cached_property
    def result_details(self) -> "RankingDetails":
        from analytics.scoring.figures import RankingDetails

        return RankingDetails.read(self.details)


class Correction(models.Model):
    """What a corrected snapshot was computed from. Never edited and never published."""

    snapshot = models.OneToOneField(
        Snapshot, primary_key=True, on_delete=models.PROTECT, related_name="correction"
    )
    judge_version = models.ForeignKey(JudgeVersion, on_delete=models.PROTECT, related_name="+")
    evidence = models.JSONField(help_text="Holds scores of sealed verdicts, so it leaves only in a bundle.")
    transcript_ids = models.JSONField()


class Withdrawal(models.Model):
    snapshot = models.OneToOneField(Snapshot, on_delete=models.PROTECT, related_name="withdrawal")
    reason = models.TextField()
    by = models.ForeignKey(USER, null=True, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)


class Notice(models.Model):
    """Something that readers of a snapshot should know, which came to light after it was published."""

    class Kind(models.TextChoices):
        OUT_OF_DATE = "lapsed", "Lapsed"
        RENEWED = "renewed"
        DRIFT = "drift"
        NOTE = "note"

    snapshot = models.ForeignKey(Snapshot, on_delete=models.PROTECT, related_name="notices")
    kind = models.CharField(max_length=10, choices=Kind)
    text = models.TextField()
    by = models.ForeignKey(USER, null=True, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Declaration(models.Model):
    """A study's funding and conflicts of interest, which each snapshot copies."""

    study = models.OneToOneField(Study, on_delete=models.CASCADE, related_name="+")
    funding = models.TextField(blank=True)
    conflicts = models.TextField(blank=True)


class PrivateConfiguration(models.Model):
    configuration = models.OneToOneField(Configuration, on_delete=models.CASCADE, related_name="privacy")
    partner = models.ForeignKey(USER, on_delete=models.PROTECT, related_name="+")


class Token(models.Model):
    """A key to one study's API. Only the hash of its secret is kept."""

    class Scope(models.TextChoices):
        PARTNER = "partner"
        ADMIN = "admin"
        SIMULATE = "simulate"

    # Added to a scope only when it is asked for: conversations, quotations, reasons, notes and vignettes.
    READ_PROTECTED = "protected:read"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="tokens")
    user = models.ForeignKey(USER, on_delete=models.CASCADE, related_name="+")
    scope = models.CharField(max_length=10, choices=Scope)
    reads_protected = models.BooleanField(default=False, db_default=False)
    name = models.CharField(max_length=100)
    hash = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12, help_text="How the secret begins, to tell tokens apart.")
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)
    minute = models.DateTimeField(null=True, help_text="The last minute in which it was used.")
    requests = models.PositiveIntegerField(default=0, help_text="How many it made in that minute.")

    @property
    def scopes(self) -> list[str]:
        return [self.scope, self.READ_PROTECTED] if self.reads_protected else [self.scope]

    @property
    def role(self) -> str:
        """What its owner must hold."""
        return Role.PARTNER if self.scope == self.Scope.PARTNER else Role.ADMIN
