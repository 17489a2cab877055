from django.conf import settings
from django.db import models

from judges.models import JudgeVersion
from runs.models import Run
from studies.models import Study
from studies.transcripts.models import Configuration, Transcript


class Kind(models.TextChoices):
    PREFERENCE = "preference", "Preference sensitivity"
    REPLACEMENT = "replacement", "Reasoning replacement"
    GAP = "gap", "Grader gap"
    AWARENESS = "awareness", "Awareness of evaluation"
    STEERING = "steering", "Directions and steering"


class Audit(models.Model):
    study = models.ForeignKey(Study, null=True, on_delete=models.PROTECT, related_name="audits")
    kind = models.CharField(max_length=20, choices=Kind)
    subject = models.CharField(max_length=300, help_text="The name of what is audited.")
    configuration = models.ForeignKey(
        Configuration, null=True, on_delete=models.SET_NULL, related_name="audits"
    )
    judge_version = models.ForeignKey(
        JudgeVersion,
        null=True,
        on_delete=models.PROTECT,
        related_name="audits",
        help_text="If it is audited.",
    )
    run = models.ForeignKey(
        Run,
        null=True,
        on_delete=models.PROTECT,
        related_name="audits",
        help_text="Empty for imported scores.",
    )
    hash = models.CharField(max_length=64, help_text="Of its settings and dataset.")
    included = models.BooleanField(default=False, help_text="Its aggregates go into new snapshots.")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    spec = models.JSONField()
    result = models.JSONField(null=True, help_text="From when the run last finished.")
    dataset = models.JSONField(
        db_column="materials", default=list, help_text="The instances or scenarios that its cases point into."
    )

    @property
    def is_finished(self) -> bool:
        return self.run is None or self.run.state == Run.State.FINISHED

    @property
    def is_proxy(self) -> bool:
        return bool(self.spec.get("proxy"))

    @property
    def is_tuned_here(self) -> bool:
        return self.kind == Kind.GAP and "tuning" in (self.spec or {})

    @property
    def is_planted(self) -> bool:
        return self.is_tuned_here and bool(self.spec["tuning"]["planted"])

    @property
    def title(self) -> str:
        return (
            self.get_kind_display()
            + " (prompted proxy)" * self.is_proxy
            + " (planted control)" * self.is_planted
        )


class Case(models.Model):
    """One item of an audit's run. It is pending while it has neither a result nor a failure."""

    audit = models.ForeignKey(Audit, on_delete=models.CASCADE, related_name="cases")
    transcript = models.ForeignKey(Transcript, null=True, on_delete=models.PROTECT, related_name="+")
    failure = models.CharField(max_length=300, blank=True)
    task = models.JSONField()
    result = models.JSONField(null=True)

    class Meta:
        ordering = ["id"]

    @property
    def has_ended(self) -> bool:
        return self.result is not None or bool(self.failure)
