from django.conf import settings
from django.db import models

from analytics.guidance.stored import Parts, TrialResult
from judges.models import Judge, JudgeVersion
from runs.models import Endpoint, Run
from studies.models import Study
from studies.transcripts.models import Transcript


class Proposal(models.Model):
    """One attempt to improve a judge version's guidance, from the first call to the admin's decision."""

    class Stage(models.TextChoices):
        MEASURING = "measuring", "Finding the weakest items"
        PROPOSING = "proposing", "Proposing guidance"
        REVIEW = "review", "Waiting for your review"
        SCREENING = "screening", "Choosing among the candidates"
        TRIAL = "trial", "In trial"
        OFFERED = "offered", "A version is offered"
        NOT_OFFERED = "not_offered", "Nothing is offered"
        ACCEPTED = "accepted", "Accepted"
        STOPPED = "stopped", "Stopped"

    WORKING = (Stage.MEASURING, Stage.PROPOSING, Stage.SCREENING, Stage.TRIAL)

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="proposals")
    judge = models.ForeignKey(Judge, on_delete=models.PROTECT, related_name="proposals")
    version = models.ForeignKey(JudgeVersion, on_delete=models.PROTECT, related_name="proposals")
    endpoint = models.ForeignKey(Endpoint, on_delete=models.PROTECT, related_name="+")
    model = models.CharField(max_length=200, help_text="The proposer.")
    send_notes = models.BooleanField()
    review = models.BooleanField(help_text="It waits for the admin before any candidate is run.")
    items = models.JSONField(default=list, help_text="Those that it tunes. Empty until they are found.")
    clusters = models.JSONField(help_text="The part of every cluster that has ever been given one.")
    transcripts = models.JSONField(help_text="Those that it uses, by part.")
    read = models.ManyToManyField(Transcript, related_name="+", help_text="Sent to the proposer.")
    authors = models.ManyToManyField(
        settings.AUTH_USER_MODEL, related_name="+", help_text="Those whose words were sent to the proposer."
    )
    stage = models.CharField(max_length=20, choices=Stage, default=Stage.MEASURING)
    reason = models.TextField(blank=True, help_text="Why it stopped, or offers nothing.")
    run = models.ForeignKey(Run, null=True, on_delete=models.PROTECT, related_name="+")
    runs = models.ManyToManyField(Run, related_name="proposals")
    tried = models.JSONField(default=list, help_text="The versions that have had a run at this stage.")
    budget = models.FloatField(null=True, help_text="In US dollars, for all of its runs.")
    concurrency = models.PositiveIntegerField(null=True)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def parts(self) -> Parts:
        return Parts.read(self.transcripts)

    @property
    def is_working(self) -> bool:
        return self.stage in self.WORKING

    @property
    def spent(self) -> float:
        return float(sum(self.runs.values_list("spent", flat=True)))

    @property
    def waiting(self) -> list["Candidate"]:
        return list(self.candidates.filter(waits=True).select_related("version"))

    @property
    def last_tried(self) -> "Candidate | None":
        return self.candidates.filter(result__isnull=False).order_by("trial_number").last()

    @property
    def offered(self) -> "Candidate | None":
        """The last to pass its trial. An edit that then fails does not take that away."""
        tried = self.candidates.filter(result__isnull=False).order_by("-trial_number")
        return next((each for each in tried if each.trial and not each.trial.objections), None)


class Candidate(models.Model):
    """Guidance to add to a judge's own. Its version has no name unless it is accepted."""

    proposal = models.ForeignKey(Proposal, on_delete=models.PROTECT, related_name="candidates")
    text = models.TextField(blank=True, help_text="Empty once it is erased.")
    edited = models.BooleanField(default=False)
    waits = models.BooleanField(default=True, help_text="It is neither tried nor set aside.")
    version = models.ForeignKey(JudgeVersion, null=True, on_delete=models.PROTECT, related_name="candidates")
    trial_number = models.PositiveIntegerField(null=True, help_text="Among the study's trials of this model.")
    result = models.JSONField(null=True)

    class Meta:
        ordering = ["id"]

    @property
    def trial(self) -> TrialResult | None:
        return TrialResult.read(self.result) if self.result else None
