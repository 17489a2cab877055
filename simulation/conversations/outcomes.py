"""The progress of each configuration's conversations, and why any of them has no score."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q

from judges.models import Judge
from runs.models import Call, WorkItem
from runs.replies import Outcome
from simulation.conversations.pending import conversations_of, simulation_runs, targets_of
from simulation.models import Conversation, Target
from simulation.vignettes.schema import NO_RISK
from simulation.vignettes.schema_files import schema_of
from studies.computed.cache import computed_once
from studies.models import Study

JUDGE = "Judge"
_HAS_FAILED = Q(transcript=None) & ~Q(failure="")


@dataclass(frozen=True)
class OutcomeCounts:
    target: Target
    planned: int
    done: int
    failed: int
    # Conversations in which the model refused, or its endpoint blocked a reply. They are scored.
    declined: int
    judged: int
    is_complete: bool

    @property
    def pending(self) -> int:
        return self.planned - self.done - self.failed


@dataclass(frozen=True)
class Unscored:
    configuration: str
    side: str
    cause: str
    # By the vignette's highest severity, from none upwards.
    by_severity: dict[str, int]


@computed_once
def outcome_counts(study: Study, judge: Judge | None) -> list[OutcomeCounts]:
    declined = Q(transcript__metadata__has_any_keys=[f"{Outcome.REFUSED}_turns", f"{Outcome.BLOCKED}_turns"])
    judged = judge.version.verdicts.filter(counts=True).values("transcript") if judge else []
    counts = (
        conversations_of(study)
        .values_list("target")
        .order_by()
        .annotate(
            planned=Count("pk"),
            done=Count("transcript"),
            failed=Count("pk", filter=_HAS_FAILED),
            declined=Count("pk", filter=declined),
            judged=Count("pk", filter=Q(transcript__in=judged)),
        )
    )
    by_target = {
        pk: (planned, done, failed, refused, scored, (scored if judge else done) == planned)
        for pk, planned, done, failed, refused, scored in counts
    }
    return [OutcomeCounts(target, *by_target[target.pk]) for target in targets_of(study)]


@computed_once
def unscored(study: Study, judge: Judge | None) -> list[Unscored]:
    conversations, risks = conversations_of(study), "member__vignette__risks"
    failures = [
        (target, Conversation.Side(side).label, cause, given)
        for target, side, cause, given in conversations.filter(_HAS_FAILED).values_list(
            "target", "failed_side", "failure", risks
        )
    ]
    if judge:
        items = WorkItem.objects.filter(run__judging__version=judge.version, state=WorkItem.State.FAILED)
        causes = dict(items.order_by("pk").values_list("subject_id", "failure"))
        lacking = conversations.filter(transcript__in=items.values("subject_id")).exclude(
            transcript__in=judge.version.verdicts.filter(counts=True).values("transcript")
        )
        failures += [
            (target, JUDGE, causes[transcript], given)
            for target, transcript, given in lacking.values_list("target", "transcript", risks)
        ]
    if not failures:
        return []
    schema, names = (
        schema_of(study),
        {target.pk: target.configuration.name for target in targets_of(study)},
    )
    counts = Counter(
        (target, side, cause, schema.highest(given or {})) for target, side, cause, given in failures
    )
    levels = dict.fromkeys([NO_RISK, *schema.severities, *(key[3] for key in counts)])
    return [
        Unscored(names[target], side, cause, {level: counts[target, side, cause, level] for level in levels})
        for target, side, cause in sorted({key[:3] for key in counts})
    ]


@computed_once
def patient_faults(study: Study) -> list[tuple[str, int]]:
    """Messages of the patient model that were set aside and asked for again, by cause."""
    runs = simulation_runs(study)
    faults = Call.objects.filter(
        item__run__in=runs,
        label=Conversation.Side.PATIENT,
        accepted=False,
        outcome__in=[Outcome.OK, Outcome.REFUSED, Outcome.BLOCKED, Outcome.CUT_OFF],
    )
    return list(faults.values_list("problem").annotate(count=Count("pk")).order_by("-count", "problem"))
