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
