"""The verdicts that tuning compares, and the versions that it tries."""

import secrets
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
from django.db.models import Max, QuerySet
from django.utils import timezone

from analytics.guidance.inheritance import record_fitted_on
from analytics.guidance.models import Proposal
from analytics.panels import StudyPanel, load_panel, rows_for
from judges.models import Judge, JudgeVersion, Verdict
from judges.parsing import PARSER_VERSION
from judges.versions import revise_judge
from studies.models import Split, Study
from studies.rubrics.codes import Codes
from studies.transcripts.blinding import view_number
from studies.transcripts.models import Transcript
from studies.transcripts.names import names_of

# The model behind a name changes, and a candidate must not get the credit for that.
FRESH_FOR = timedelta(days=7)


def fresh_verdicts(version: JudgeVersion, ids: Collection[int], at: datetime) -> dict[int, Verdict]:
    """By transcript, the first that was made as a candidate's would be: lately, and from the same blind view."""
    verdicts = version.verdicts.filter(
        transcript__in=ids,
        failed=False,
        parser_version=PARSER_VERSION,
        blinding_version=view_number(names_of(version.study_id)),
        run__created_at__gt=at - FRESH_FOR,
    )
    return {verdict.transcript_id: verdict for verdict in verdicts.order_by("-pk")}


def same_as_now(study: Study) -> datetime:
    """A moment at which the same verdicts are fresh as now. It moves only when a run becomes too old."""
    old = study.runs.filter(created_at__lte=timezone.now() - FRESH_FOR).aggregate(last=Max("created_at"))[
        "last"
    ]
    return (old or datetime.min.replace(tzinfo=UTC)) + FRESH_FOR


def without_fresh_verdict(version: JudgeVersion, ids: Collection[int], at: datetime) -> QuerySet[Transcript]:
    missing = set(ids) - fresh_verdicts(version, ids, at).keys()
    return Transcript.objects.filter(pk__in=missing, erased_at=None)


def answers_of(proposal: Proposal, version: JudgeVersion, loaded: StudyPanel) -> Codes:
    ids = loaded.transcript_ids
    packed = {pk: each.packed for pk, each in fresh_verdicts(version, ids, proposal.created_at).items()}
    return rows_for(ids, packed, len(loaded.panel.rubric.cells))


def panel_of(proposal: Proposal, ids: Collection[int]) -> StudyPanel:
    """Those of these transcripts that are still rated and unerased, with the current judge's answers."""
    loaded = load_panel(proposal.study, Split.TUNING)
    unerased = Transcript.objects.filter(pk__in=ids, erased_at=None).values_list("pk", flat=True)
    kept = sorted(set(unerased).intersection(loaded.transcript_ids))
    panel = loaded.panel.take(np.isin(loaded.transcript_ids, kept))
    ratings = [rating for rating in loaded.ratings if rating.transcript_id in ids]
    answers = answers_of(proposal, proposal.version, StudyPanel(panel, kept, ratings))
    return StudyPanel(replace(panel, judge=answers), kept, ratings)


def version_with(proposal: Proposal, text: str) -> JudgeVersion:
    """The tuned version with this added to its guidance. No judge is left pointing to it."""
    guidance = "\n\n".join(filter(None, [proposal.version.spec.get("guidance"), text]))
    current = Judge(study=proposal.study, version=proposal.version)
    holder = revise_judge(current, name=secrets.token_hex(), guidance=guidance)
    holder.delete()
    record_fitted_on(holder.version, proposal)
    return holder.version
