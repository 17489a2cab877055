from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """What is kept of a submitted form, under a key that only its sender has. It is in no backup."""

    digest = models.CharField(max_length=64, primary_key=True, help_text="Of the key.")
    encrypted = models.TextField(blank=True, help_text="Empty while the form is being acted on.")
    at = models.DateTimeField(default=timezone.now)
