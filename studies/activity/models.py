from django.conf import settings
from django.db import models

from studies.models import Study
from studies.transcripts.models import Transcript


class Action(models.TextChoices):
    VIEWED = "viewed"
    RATED = "rated"
    EXPORTED = "exported"
    CHANGED = "changed"
    IMPORTED = "imported"
    LAUNCHED = "launched"
    PUBLISHED = "published"
    REFUSED = "refused", "Was refused"
    SIGNED_IN = "signed_in", "Signed in"
    FAILED_SIGN_IN = "failed_sign_in", "Failed to sign in"


CHANGES = {Action.RATED, Action.CHANGED, Action.IMPORTED, Action.LAUNCHED, Action.PUBLISHED}


class Entry(models.Model):
    """The database refuses to change or delete one, so it holds nothing that might have to be erased.

    People and transcripts are links, and `what` is never a name or text that a user wrote.
    """

    at = models.DateTimeField(auto_now_add=True)
    study = models.ForeignKey(Study, null=True, on_delete=models.PROTECT, related_name="activity")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+")
    action = models.CharField(max_length=20, choices=Action)
    what = models.CharField(max_length=300)
    transcript = models.ForeignKey(Transcript, null=True, on_delete=models.PROTECT, related_name="+")
    person = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        null=True,
        on_delete=models.PROTECT,
        related_name="+",
        help_text="Whom it was done to.",
    )
    # The one change that the database allows: a link to what is deleted moves into these.
    former_study = models.CharField(max_length=60, null=True)  # noqa: DJ001
    former_transcript = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            # Each public request asks for the last change, which may lie behind any number of views.
            models.Index(
                fields=["id"], condition=models.Q(action__in=sorted(CHANGES)), name="entries_changes"
            ),
        ]
