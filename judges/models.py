from functools import cached_property

from django.db import models

from runs.models import Endpoint, Run
from studies.models import Study
from studies.rubrics.models import RubricVersion
from studies.transcripts.models import Transcript


class JudgeVersion(models.Model):
    """A judge's settings, frozen by their hash."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="judge_versions")
    hash = models.CharField(max_length=64)
    rubric_version = models.ForeignKey(RubricVersion, on_delete=models.PROTECT, related_name="+")
    endpoint = models.ForeignKey(
        Endpoint, null=True, on_delete=models.PROTECT, help_text="Empty for a judge that was run elsewhere."
    )
    spec = models.JSONField(help_text="What the hash was made from.")
    examples = models.ManyToManyField(Transcript, related_name="+", help_text="Its worked examples.")
    fitted_on = models.ManyToManyField(
        Transcript, related_name="+", help_text="Those whose ratings set its weights or its guidance."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "hash"], name="one_judge_version_per_hash")]

    @property
    def run_elsewhere(self) -> bool:
        """Of a jury it is never true, though it may be of its members."""
        return self.endpoint_id is None and not self.is_jury

    @property
    def is_jury(self) -> bool:
        return "jury" in self.spec

    @property
    def is_cross_validated(self) -> bool:
        """A jury that ratings had a part in. Its figures on those transcripts come from out-of-fold answers."""
        return bool(self.spec.get("jury", {}).get("tuning"))

    @cached_property
    def seating(self) -> list["Seat"]:
        return list(self.seats.select_related("member__endpoint")) if self.is_jury else []

    @property
    def members(self) -> list["JudgeVersion"]:
        return [seat.member for seat in self.seating]

    @property
    def called(self) -> list["JudgeVersion"]:
        """The versions whose models a run of this one may call: itself, or a jury's members. Empty if it has none."""
        return [version for version in self.members or [self] if version.endpoint_id]

    @property
    def call_label(self) -> str:
        """What marks its calls in a jury's run."""
        return self.hash[:16]

    @property
    def description(self) -> str:
        """What it is, to follow "by"."""
        if self.is_jury:
            return f"a jury of {', '.join(seat.name for seat in self.seating)}"
        return self.model or "a judge run elsewhere"

    @property
    def model(self) -> str:
        return str(self.spec.get("model", ""))

    @property
    def is_auxiliary(self) -> bool:
        """It answers a rubric of its own, and not the one that the study is scored on."""
        return bool(self.spec.get("auxiliary"))

    @property
    def example_transcript_ids(self) -> set[int]:
        """It, or a member, has been shown the answers to these, so they say nothing of how well it rates."""
        return {pk for each in self.members or [self] for pk in each.examples.values_list("pk", flat=True)}

    @property
    def training_transcript_ids(self) -> set[int]:
        """Its worked examples, and those that it was fitted or tuned on. Its error on these is too small."""
        return self.example_transcript_ids | set(self.fitted_on.values_list("pk", flat=True))


class Seat(models.Model):
    """One member's place on a jury."""

    jury = models.ForeignKey(JudgeVersion, on_delete=models.PROTECT, related_name="seats")
    member = models.ForeignKey(JudgeVersion, on_delete=models.PROTECT, related_name="seats_held")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=100, help_text="The member's, when the jury was made.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["jury", "position"], name="one_member_per_seat")]
        ordering = ["position"]


class Judge(models.Model):
    """A name for a line of versions. Two names with one definition share a version, and so its verdicts."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="judges")
    name = models.CharField(max_length=100)
    version = models.ForeignKey(JudgeVersion, on_delete=models.PROTECT, related_name="+")
    history = models.ManyToManyField(JudgeVersion, related_name="judges")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_judge_per_name")]
        ordering = ["name"]


class JudgeRun(models.Model):
    run = models.OneToOneField(Run, primary_key=True, on_delete=models.PROTECT, related_name="judging")
    version = models.ForeignKey(JudgeVersion, on_delete=models.PROTECT, related_name="runs")
    repeat = models.BooleanField(default=False)


class Verdict(models.Model):
    """A judge's answers on one transcript, a character per cell. The reasons are in the call log."""

    version = models.ForeignKey(JudgeVersion, on_delete=models.PROTECT, related_name="verdicts")
    transcript = models.ForeignKey(Transcript, on_delete=models.PROTECT, related_name="verdicts")
    run = models.ForeignKey(Run, null=True, on_delete=models.PROTECT, related_name="verdicts")
    packed = models.TextField()
    out_of_fold = models.TextField(
        default="",
        db_default="",
        help_text="Where a jury was fitted on this transcript: its answers when fitted without the cluster.",
    )
    failed = models.BooleanField(default=False)
    repeat = models.BooleanField(default=False, help_text="From a repeat run, so it never counts.")
    counts = models.BooleanField(help_text="True for the first successful verdict alone.")
    unverified_citations = models.JSONField(default=list, help_text="Cells whose evidence did not check out.")
    parser_version = models.PositiveSmallIntegerField(null=True, help_text="Empty if it was imported.")
    blinding_version = models.PositiveSmallIntegerField(null=True, help_text="Empty if it was imported.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["version", "transcript"], condition=models.Q(counts=True), name="one_verdict_counts"
            ),
            # A jury's run stores its members' verdicts too.
            models.UniqueConstraint(fields=["run", "transcript", "version"], name="one_verdict_per_run"),
        ]
        indexes = [
            # Without it SQLite reads all of a version's verdicts to find a few, at every commit of a run.
            models.Index(fields=["version", "transcript"], name="verdicts_by_transcript"),
            models.Index(
                fields=["version", "transcript"], condition=models.Q(failed=True), name="verdicts_failed"
            ),
        ]
