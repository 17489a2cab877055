from django.conf import settings
from django.db import models

from judges.models import JudgeVersion
from runs.models import Run
from studies.models import Study


class Calibration(models.Model):
    """One pass through the gate, never edited."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="calibrations")
    judge_version = models.ForeignKey(JudgeVersion, on_delete=models.PROTECT, related_name="calibrations")
    inputs = models.JSONField(
        help_text="Hashes of all that the result depends on. It is out of date once one changes."
    )
    decision = models.CharField(max_length=20, db_column="verdict")
    result = models.JSONField()
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)


class CalibrationDetail(models.Model):
    """All that one calibration was computed from, and all that it found. Never edited and never published."""

    calibration = models.OneToOneField(
        Calibration, primary_key=True, on_delete=models.PROTECT, related_name="detail"
    )
    evidence = models.JSONField(help_text="Holds sealed verdicts, so it leaves only in a bundle.")
    figures = models.JSONField()
    rater_ids = models.JSONField(help_text="The users behind Rater 1, Rater 2 and so on.")
    transcript_ids = models.JSONField()
    code_version = models.CharField(max_length=40)

    class Meta:
        db_table = "analytics_workings"


class AnchorSet(models.Model):
    """The transcripts on which one judge version is watched for drift. They are drawn once."""

    version = models.OneToOneField(JudgeVersion, on_delete=models.PROTECT, related_name="anchor_set")
    transcript_ids = models.JSONField()
    every_days = models.PositiveIntegerField(null=True, help_text="Empty if it is checked only on demand.")


class DriftCheck(models.Model):
    anchor_set = models.ForeignKey(AnchorSet, on_delete=models.PROTECT, related_name="checks")
    runs = models.ManyToManyField(Run, related_name="drift_checks")
    started_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
    drifted = models.BooleanField(null=True, help_text="Empty until it is known, or if it cannot be told.")
    result = models.JSONField(default=dict)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["anchor_set"], condition=models.Q(finished_at=None), name="one_open_drift_check"
            )
        ]
