"""Erasing what audits kept of a transcript. Outcomes stay, so no figure moves."""

from django.db.models import F, Q, QuerySet

from analytics.stats.estimate import Json
from audits.awareness.stored import AwarenessSpec
from audits.gap.stored import GapSpec
from audits.gap.tuning.stages import runs_of
from audits.gap.tuning.stored import CONVERSATIONS, TURN_SLOTS
from audits.models import Audit, Case, Kind
from audits.preference.stored import RUBRIC, read_preference_spec
from audits.replacement.stored import Sample
from judges.models import JudgeVersion
from runs.erasing import ERASED, erase_replies
from runs.models import WorkItem
from studies.transcripts.models import Transcript


def erase_from_audits(transcript: Transcript, taught: list[JudgeVersion]) -> None:
    """`taught` were shown it as a worked example, and may have quoted it in any case that they were asked about."""
    verdicts, versions = list(transcript.verdicts.values_list("pk", flat=True)), {each.pk for each in taught}
    # Its verdict may have lent a reason to a case about another transcript.
    touched = Q(transcript=transcript) | Q(task__donor__in=verdicts)
    for audit in Audit.objects.filter(study=transcript.study_id).defer("dataset", "result"):
        cases = audit.cases.all() if _judge_asked(audit) in versions else audit.cases.filter(touched)
        erase_replies(_items_of(audit, cases))
        cases.exclude(failure="").update(failure=ERASED)
        if audit.kind == Kind.REPLACEMENT:
            for pk, result in list(cases.values_list("pk", "result")):
                if result:
                    Case.objects.filter(pk=pk).update(result=_without_reasons(result))


def _items_of(audit: Audit, cases: QuerySet[Case]) -> QuerySet[WorkItem]:
    if audit.is_tuned_here:
        turns = WorkItem.objects.filter(run__in=runs_of(audit).filter(kind=CONVERSATIONS))
        return turns.alias(case=F("subject_id") / TURN_SLOTS).filter(case__in=cases.values("pk"))
    return WorkItem.objects.filter(run__audits=audit, subject_id__in=cases.values("pk"))


def _judge_asked(audit: Audit) -> int | None:
    """The version that the audit asks under its own prompt, which holds its examples."""
    if audit.kind == Kind.PREFERENCE:
        return audit.judge_version_id if read_preference_spec(audit.spec).mode == RUBRIC else None
    if audit.kind == Kind.REPLACEMENT:
        return audit.judge_version_id
    if audit.kind == Kind.STEERING:
        return None
    return (
        GapSpec.read(audit.spec).version if audit.kind == Kind.GAP else AwarenessSpec.read(audit.spec).version
    )


def _without_reasons(result: Json) -> Json:
    sample = Sample.model_validate(result)
    for stage in (sample, *sample.swaps.values()):
        stage.text, stage.erased = "", True
    return sample.as_json()
