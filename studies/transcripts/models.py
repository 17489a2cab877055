from typing import Self

from django.conf import settings
from django.db import models

from studies.models import Cluster, Study


class Configuration(models.Model):
    """What is ranked: a model, with its release, prompt variant and reasoning level."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="configurations")
    model = models.CharField(max_length=200)
    provider = models.CharField(max_length=200, blank=True)
    prompt = models.CharField(max_length=200, blank=True)
    reasoning = models.CharField(max_length=200, blank=True)
    release = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "model", "provider", "prompt", "reasoning", "release"],
                name="one_configuration",
            )
        ]

    @property
    def name(self) -> str:
        variant = [
            self.release and f"release {self.release}",
            self.prompt,
            self.reasoning and f"reasoning {self.reasoning}",
        ]
        return f"{self.model} ({', '.join(filter(None, variant))})" if any(variant) else self.model

    @property
    def hashed_names(self) -> list[str]:
        """What tells it from any other. A release is there only if it is set, so that stored hashes hold."""
        return [self.model, self.provider, self.prompt, self.reasoning, *filter(None, [self.release])]

    def own_transcripts(self) -> "TranscriptQuerySet":
        """`transcripts` also has an earlier edition's, and the hidden ones of an import that may never end."""
        return Transcript.objects.filter(configuration=self, study__hidden_at=None).own()


class Vignette(models.Model):
    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="vignettes")
    key = models.CharField(max_length=200)
    risks = models.JSONField(null=True, help_text="Domain to severity. Null where it is not known.")
    variables = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="one_vignette_per_key")]


class Purpose(models.TextChoices):
    BENCHMARK = "benchmark"
    PRACTICE = "practice"
    AUDIT = "audit"


class TranscriptQuerySet(models.QuerySet["Transcript"]):
    def benchmark(self) -> Self:
        """Those that are judged, explored and checked, whether listed or not."""
        return self.filter(purpose=Purpose.BENCHMARK)

    def listed(self) -> Self:
        """Those that the gate and public figures may rest on."""
        return self.benchmark().filter(unlisted=False)

    def own(self) -> Self:
        """Without those that came from an earlier edition of the study, and were not imported again."""
        return self.filter(models.Q(from_edition=None) | models.Q(adopted_at__isnull=False))

    def inherited(self) -> Self:
        return self.filter(from_edition__isnull=False, adopted_at=None)


class Transcript(models.Model):
    """A conversation, never edited. Raters and judges see it only through `blind_view`."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="transcripts")
    key = models.CharField(max_length=200, help_text="The id that it came with, which may name its model.")
    hash = models.CharField(max_length=64, help_text="Of the messages.")
    turns = models.PositiveIntegerField()
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.BENCHMARK)
    cluster = models.ForeignKey(Cluster, on_delete=models.PROTECT, related_name="transcripts")
    configuration = models.ForeignKey(
        Configuration, null=True, on_delete=models.PROTECT, related_name="transcripts"
    )
    vignette = models.ForeignKey(Vignette, null=True, on_delete=models.PROTECT, related_name="transcripts")
    protocol = models.CharField(max_length=200, blank=True)
    shuffle = models.BigIntegerField(help_text="Its place in a seeded order that says nothing of its model.")
    risks = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    erased_at = models.DateTimeField(null=True, help_text="Its text is gone, and its answers still count.")
    unlisted = models.BooleanField(
        default=False, db_default=False, help_text="Kept out of the gate and every public figure."
    )
    # Last, so that SQLite need not step over the text to read the columns above.
    metadata = models.JSONField(default=dict)
    messages = models.JSONField()
    # These are seldom set, and a study's first edition reads them only with the text.
    from_edition = models.PositiveIntegerField(null=True, help_text="The earlier one that it was made in.")
    adopted_at = models.DateTimeField(null=True, help_text="When it was imported into this edition too.")
    model_since = models.PositiveSmallIntegerField(
        null=True, help_text="The first `NameList` under which it has a model, if it was read without one."
    )

    objects = TranscriptQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "key"], name="one_transcript_per_key"),
            models.CheckConstraint(
                condition=models.Q(unlisted=False) | models.Q(purpose="benchmark"),
                name="only_benchmark_is_unlisted",
            ),
        ]
        indexes = [
            models.Index(fields=["study", "purpose", "shuffle"], name="transcripts_shuffled"),
            models.Index(fields=["study"], condition=models.Q(unlisted=True), name="transcripts_unlisted"),
            # SQLite uses it for `exclude(erased_at=None)`, and not for another way of saying so.
            models.Index(fields=["study"], condition=~models.Q(erased_at=None), name="transcripts_erased"),
            models.Index(
                fields=["study"],
                condition=models.Q(from_edition__isnull=False, adopted_at=None),
                name="transcripts_inherited",
            ),
        ]


class Omission(models.Model):
    """An unlisted transcript that an admin chose to leave out, having been able to read it. Snapshots count these."""

    transcript = models.OneToOneField(
        Transcript, primary_key=True, on_delete=models.CASCADE, related_name="omission"
    )
    reason = models.TextField(help_text="For the public.")


class Exposure(models.Model):
    """When a person first saw a verdict, or another's answer, on a transcript."""

    transcript = models.ForeignKey(Transcript, on_delete=models.PROTECT, related_name="exposures")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["transcript", "user"], name="one_exposure")]


class NameList(models.Model):
    """A study's own names for the blind view. A change is a further edition, so that earlier views can be rebuilt.

    Edition 0 is empty. A study has it only if it began under version 1 of the blind view, and it dates the upgrade.
    """

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="name_lists")
    edition = models.PositiveSmallIntegerField()
    added = models.JSONField(default=list)
    everywhere = models.JSONField(default=list)
    exempt = models.JSONField(default=list)
    at = models.DateTimeField(auto_now_add=True)
    unseen = models.PositiveIntegerField(
        default=0, help_text="Rated transcripts that it changed, until an admin has noted them."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "edition"], name="one_name_list_per_edition")]


class NameSearch(models.Model):
    """How far a study's `NameCount`s go. Both can be made again from the transcripts."""

    study = models.OneToOneField(Study, primary_key=True, on_delete=models.PROTECT, related_name="+")
    view = models.PositiveSmallIntegerField()
    last_transcript = models.BigIntegerField(default=0)


class NameCount(models.Model):
    """How often one transcript mentions a name that is looked for. It holds none of the transcript's text."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="name_counts")
    transcript = models.ForeignKey(Transcript, on_delete=models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    hidden = models.PositiveIntegerField()
    shown = models.PositiveIntegerField()
