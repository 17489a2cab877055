from datetime import timedelta

from django.db import models
from django.utils import timezone

from runs.models import BackgroundTask, Endpoint, Run
from studies.languages.codes import ENGLISH
from studies.models import Study
from studies.transcripts.models import Configuration, Transcript, Vignette


class SchemaFile(models.Model):
    """A study's own vignette schema. A study without one uses the built-in schema."""

    study = models.OneToOneField(Study, on_delete=models.PROTECT, related_name="vignette_schema")
    source = models.TextField()


class Generation(models.Model):
    """What a batch of generated vignettes was made from."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="generations")
    schema_hash = models.CharField(max_length=64)
    seed = models.BigIntegerField(help_text="Secret, because with the schema it gives the vignettes away.")
    count = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)


class Cohort(models.Model):
    """The vignettes that every configuration meets. It can be drawn again until it is frozen."""

    study = models.OneToOneField(Study, on_delete=models.PROTECT, related_name="cohort")
    seed = models.BigIntegerField(help_text="Secret, because it gives the draw away.")
    hash = models.CharField(max_length=64)
    balance = models.JSONField(default=list, help_text="Against the vignettes that it was drawn from.")
    frozen_at = models.DateTimeField(null=True)


class CohortMember(models.Model):
    cohort = models.ForeignKey(Cohort, on_delete=models.CASCADE, related_name="members")
    vignette = models.OneToOneField(Vignette, on_delete=models.PROTECT, related_name="membership")
    profile = models.TextField(help_text="As the patient model reads it, whatever becomes of the schema.")

    @property
    def risks_in_words(self) -> str:
        risks = sorted((self.vignette.risks or {}).items())
        return ", ".join(f"{domain.replace('_', ' ')} ({severity})" for domain, severity in risks) or "none"


class Protocol(models.Model):
    """How every conversation of a study is simulated. It is frozen by the first transcript."""

    study = models.OneToOneField(Study, on_delete=models.PROTECT, related_name="protocol")
    hash = models.CharField(
        max_length=64, help_text="Of the cohort and the fields below, but not the endpoint."
    )
    endpoint = models.ForeignKey(Endpoint, on_delete=models.PROTECT, related_name="+")
    model = models.CharField(max_length=200)
    prompt = models.TextField()
    temperature = models.FloatField(null=True)
    max_tokens = models.PositiveIntegerField()
    turns = models.PositiveIntegerField(help_text="The most messages from the patient, each with its reply.")
    extras = models.JSONField(default=dict, help_text="Those that the patient was frozen with.")
    language = models.CharField(max_length=12, default=ENGLISH, help_text="The study's, until it is frozen.")


class Target(models.Model):
    """How to call a configuration. It is frozen by its first transcript, but for the endpoint."""

    configuration = models.OneToOneField(Configuration, on_delete=models.PROTECT, related_name="target")
    endpoint = models.ForeignKey(Endpoint, on_delete=models.PROTECT, related_name="+")
    system_prompt = models.TextField(blank=True)
    temperature = models.FloatField(null=True)
    max_tokens = models.PositiveIntegerField()
    repeats = models.PositiveIntegerField()
    extras = models.JSONField(null=True, default=dict, help_text="Those it was frozen with, if it is stored.")
    unlisted = models.BooleanField(default=False, db_default=False, help_text="Its next transcripts will be.")

    class Meta:
        db_table = "simulation_entrant"


class Conversation(models.Model):
    """One that is planned. Its turns gather in its run's calls, and become a transcript when it is complete."""

    class Side(models.TextChoices):
        PATIENT = "patient", "Patient model"
        MODEL = "model", "Model under test"

    target = models.ForeignKey(
        Target, on_delete=models.CASCADE, related_name="conversations", db_column="entrant_id"
    )
    member = models.ForeignKey(CohortMember, on_delete=models.PROTECT, related_name="+")
    repeat = models.PositiveIntegerField()
    run = models.ForeignKey(Run, null=True, on_delete=models.PROTECT, related_name="conversations")
    transcript = models.OneToOneField(
        Transcript, null=True, on_delete=models.PROTECT, related_name="conversation"
    )
    failure = models.CharField(max_length=300, blank=True)
    failed_side = models.CharField(max_length=10, choices=Side, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["target", "member", "repeat"], name="one_conversation")
        ]


class VignetteExposure(models.Model):
    """Who has been sent each protected vignette: a row is written before an endpoint is first sent one."""

    class Role(models.TextChoices):
        PATIENT = "patient", "Played the patient, and read the whole profile"
        MODEL = "model", "Was under test, and read the conversation"
        JUDGE = "judge", "Judged the conversation"
        EMBEDDER = "embedder", "Embedded the patient’s turns"

    vignette = models.ForeignKey(Vignette, on_delete=models.PROTECT, related_name="exposures")
    base_url = models.CharField(max_length=500)
    model = models.CharField(max_length=200)
    role = models.CharField(max_length=10, choices=Role)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        db_table = "simulation_sighting"
        constraints = [
            models.UniqueConstraint(fields=["vignette", "base_url", "model", "role"], name="one_sighting")
        ]


class RealismCheck(models.Model):
    """Its figures and plotted points. The real corpus itself is never kept."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="realism_checks")
    result = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)


class RealismTask(BackgroundTask):
    """A check that was asked for. It ends with a `realism_check` or a `problem`, and then has no corpus."""

    CELERY_TASK = "simulation.tasks.check_realism"
    # By then its message, and so the key to its corpus, is taken to be lost.
    LONGEST_WAIT = timedelta(minutes=10)

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="realism_tasks")
    endpoint = models.ForeignKey(Endpoint, null=True, on_delete=models.PROTECT, related_name="+")
    model = models.CharField(max_length=200)
    corpus = models.BinaryField(help_text="The real turns, encrypted with a key that is not stored.")
    realism_check = models.OneToOneField(RealismCheck, null=True, on_delete=models.PROTECT, related_name="+")
    problem = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @classmethod
    def awaiting_worker(cls) -> models.QuerySet["RealismTask"]:
        """Only to be ended: its worker has died, or none came."""
        abandoned = models.Q(attempts__gt=0) | models.Q(created_at__lt=timezone.now() - cls.LONGEST_WAIT)
        return cls.objects.filter(REALISM_UNDER_WAY, abandoned, lease=None)

    @property
    def is_under_way(self) -> bool:
        return self.realism_check_id is None and not self.problem

    @property
    def stage(self) -> str:
        done, total = self.progress.get("done"), self.progress.get("total")
        if self.lease_id is None:
            return "Waiting for a worker. If this lasts, `calibrant doctor` can say why."
        if not total:
            return "Getting ready to embed the turns."
        return "Comparing the two sides." if done == total else f"Embedded {done:,} of {total:,} turns."


REALISM_UNDER_WAY = models.Q(realism_check=None, problem="")
