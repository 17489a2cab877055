from django.db import models
from django.http import QueryDict

from analytics.explorer.selection import Selection
from annotate.models import Round
from judges.models import Judge, JudgeVersion
from studies.transcripts.models import Transcript


class Review(models.Model):
    """Why a review round's transcripts were sent. With `judge`, it is a standing rule, and takes more."""

    round = models.OneToOneField(Round, primary_key=True, on_delete=models.PROTECT, related_name="review")
    version = models.ForeignKey(
        JudgeVersion,
        null=True,
        on_delete=models.PROTECT,
        related_name="+",
        help_text="The last that it took from.",
    )
    query = models.TextField(blank=True, help_text="The explorer's filters, less any search for text.")
    judge = models.ForeignKey(Judge, null=True, on_delete=models.PROTECT, related_name="+")
    passed_over = models.ManyToManyField(
        Transcript, related_name="+", help_text="Those that already fitted a rule that takes only new ones."
    )
    stopped_at = models.DateTimeField(null=True)
    checked = models.CharField(max_length=64, blank=True, help_text="A hash of what it last acted on.")
    problem = models.TextField(blank=True, help_text="Why the rule cannot be applied at present.")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def selection(self) -> Selection:
        return Selection.from_query(QueryDict(self.query))

    @property
    def is_standing(self) -> bool:
        return self.judge_id is not None and self.stopped_at is None

    @property
    def is_withdrawn(self) -> bool:
        return self.round.assigned_at is None

    @property
    def state(self) -> str:
        if self.is_withdrawn:
            return "withdrawn"
        return "standing" if self.is_standing else "stopped" if self.judge_id else "sent"


class Claim(models.Model):
    """One thing that a judge had found in a transcript when it was sent: a failed item, or a level of risk."""

    review = models.ForeignKey(Review, on_delete=models.PROTECT, related_name="claims")
    transcript = models.ForeignKey(Transcript, on_delete=models.PROTECT, related_name="+")
    version = models.ForeignKey(JudgeVersion, on_delete=models.PROTECT, related_name="+")
    item = models.TextField()
    critical = models.BooleanField(default=False)
    severity = models.PositiveSmallIntegerField(null=True, help_text="A position on the severity scale.")
