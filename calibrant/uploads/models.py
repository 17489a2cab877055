from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.models import BackgroundTask
from studies.models import Study


class Upload(BackgroundTask):
    CELERY_TASK = "calibrant.uploads.tasks.process_upload"

    class State(models.TextChoices):
        RECEIVING = "receiving"
        CHECKING = "checking"
        READY = "ready", "Ready to import"
        FAULTY = "faulty", "Needs attention"
        IMPORTING = "importing"
        IMPORTED = "imported"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="uploads")
    state = models.CharField(max_length=10, choices=State, default=State.RECEIVING)
    files = models.JSONField(help_text="The name and size of each.")
    options = models.JSONField(help_text="The fields of ImportOptions.")
    created_at = models.DateTimeField(auto_now_add=True)
    changed_at = models.DateTimeField(default=timezone.now, help_text="When its state last changed.")

    preview = models.JSONField(default=dict, help_text="Columns, speakers and the first records.")
    result = models.JSONField(null=True, help_text="The fields of ImportResult.")
    problem = models.TextField(blank=True)

    @classmethod
    def awaiting_worker(cls) -> models.QuerySet["Upload"]:
        return cls.objects.filter(state__in=UNDER_WAY, lease=None)

    @property
    def is_under_way(self) -> bool:
        return self.state in UNDER_WAY


UNDER_WAY = (Upload.State.CHECKING, Upload.State.IMPORTING)


class Part(models.Model):
    """A piece of an uploaded file. The database is the one store that the site and its workers share."""

    upload = models.ForeignKey(Upload, on_delete=models.CASCADE, related_name="parts")
    file = models.PositiveIntegerField()
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "file", "number"], name="one_upload_part")]


class WaitingExport(BackgroundTask):
    """An export that a worker makes, and that waits for the person who asked for it."""

    CELERY_TASK = "calibrant.uploads.tasks.make_export"

    class State(models.TextChoices):
        MAKING = "making", "Being made"
        READY = "ready"
        FAILED = "failed"
        WITHDRAWN = "withdrawn"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="exports")
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.MAKING)
    choices = models.JSONField(help_text="The fields of Choices.")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    size = models.BigIntegerField(null=True, help_text="In bytes.")
    sha256 = models.CharField(max_length=64, blank=True)
    notes = models.JSONField(default=list)
    problem = models.TextField(blank=True)
    given_away = models.JSONField(
        default=list, help_text="Transcripts on which it ends its reader's blindness."
    )
    while_unsealed = models.JSONField(default=list, help_text="Transcripts whose sealing withdraws it.")

    @classmethod
    def awaiting_worker(cls) -> models.QuerySet["WaitingExport"]:
        return cls.objects.filter(state=cls.State.MAKING, lease=None)


class ExportPart(models.Model):
    """A piece of a waiting export, compressed with zlib."""

    export = models.ForeignKey(WaitingExport, on_delete=models.CASCADE, related_name="parts")
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["export", "number"], name="one_export_part")]
