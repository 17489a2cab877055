"""What the next edition of a study gets from each table. A test fails if a table is in neither list.

Every field of a copied row is kept, and its links follow the copy. A row that needs one which was left is left too.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from analytics.guidance.models import Candidate, Proposal
from analytics.guidance.stored import Parts
from analytics.models import AnchorSet, Calibration, CalibrationDetail, DriftCheck
from analytics.reviews.models import Claim, Review
from annotate.decisions import Basis
from annotate.models import Adjudication, Answer, Assignment, PanelRules, RandomDraw, Rater, Rating, Round
from audits.models import Audit, Case
from calibrant.uploads.models import ExportPart, Part, Upload, WaitingExport
from judges.models import Judge, JudgeRun, JudgeVersion, Seat, Verdict
from leaderboard import models as published
from runs.batches.models import Batch, BatchQueue, BatchRequest
from runs.models import Call, Lease, Run, WorkItem
from simulation import models as simulated
from studies.activity.models import Entry
from studies.holdings import Table
from studies.models import Cluster, HoldoutEvent, Invitation, Membership, RaterName, Study
from studies.transcripts.models import (
    Configuration,
    Exposure,
    NameCount,
    NameList,
    NameSearch,
    Omission,
    Transcript,
    Vignette,
)


@dataclass
class Copy:
    source: Study
    keep_cohort: bool
    # The transcripts that ratings and judges rest on.
    needed: set[int]
    # For each table that has been copied, the new id by the old.
    ids: dict[Table, dict[int, int]] = field(default_factory=dict)

    def follow(self, table: Table, old: list[int]) -> list[int]:
        return [self.ids[table][pk] for pk in old if pk in self.ids[table]]


@dataclass(frozen=True)
class Rule:
    keeps: Callable[[Copy], Q] = lambda copy: Q()
    # Ids that are kept in JSON must be followed here, into tables that `follows` has copied first.
    amend: Callable[[Any, Copy], None] = lambda row, copy: None
    follows: tuple[Table, ...] = ()


def _setting(**values: Any) -> Callable[[Any, Copy], None]:
    return lambda row, copy: vars(row).update(values)


def _with_the_cohort(copy: Copy) -> Q:
    return Q() if copy.keep_cohort else Q(pk__in=[])


def _outside_the_cohort(copy: Copy) -> Q:
    """The members that a carried transcript plays are kept, and `playable` lets no cohort draw them."""
    played = copy.source.transcripts.exclude(vignette=None).values_list("pk", "vignette")
    members = simulated.CohortMember.objects.filter(
        cohort__study=copy.source, cohort__frozen_at__isnull=False
    )
    spent = set(members.values_list("vignette", flat=True)) - {
        each for pk, each in played if pk in copy.needed
    }
    return Q() if copy.keep_cohort else ~Q(pk__in=spent)


def _in_use(copy: Copy) -> Q:
    used = {
        each for pk, each in copy.source.transcripts.values_list("pk", "configuration") if pk in copy.needed
    }
    return Q(pk__in=used - {None}) | Q(privacy__isnull=False)


def _sampling_any(copy: Copy) -> Q:
    sampled = copy.source.rounds.values_list("pk", "transcripts")
    return Q(pk__in={pk for pk, transcript in sampled if transcript in copy.needed})


def _still_drifted(copy: Copy) -> Q:
    """A copy does not clear a drifted judge. A steady check is no baseline without its runs, so it is left."""
    steady = DriftCheck.objects.filter(
        anchor_set=OuterRef("anchor_set"), pk__gt=OuterRef("pk"), drifted=False
    )
    return Q(~Exists(steady), drifted=True)


def _inherit(transcript: Transcript, copy: Copy) -> None:
    transcript.from_edition, transcript.adopted_at = transcript.from_edition or copy.source.edition, None


def _take_back(assignment: Assignment, copy: Copy) -> None:
    """Open work is finished where it was begun. Its row is kept, because it seals the transcript."""
    if assignment.state == Assignment.State.OPEN:
        assignment.state = Assignment.State.WITHDRAWN


def _stop_rule(review: Review, copy: Copy) -> None:
    """Its filters may name an import or a configuration of the earlier edition."""
    if review.is_standing:
        review.stopped_at = timezone.now()


def _follow_ratings(decision: Adjudication, copy: Copy) -> None:
    decision.rating_ids = copy.follow(Rating, decision.rating_ids)
    if decision.basis:
        basis = Basis.read(decision.basis)
        weighed = {copy.ids[Assignment][pk]: each for pk, each in basis.by_assignment.items()}
        decision.basis = basis.model_copy(update={"by_assignment": weighed}).as_json()


def _follow_anchors(anchors: AnchorSet, copy: Copy) -> None:
    anchors.transcript_ids, anchors.every_days = copy.follow(Transcript, anchors.transcript_ids), None


def _follow_parts(proposal: Proposal, copy: Copy) -> None:
    """They say what a judge's guidance was written from, which its figures must go on leaving out."""
    for name, table in (("clusters", Cluster), ("transcripts", Transcript)):
        parts = Parts.read(getattr(proposal, name))
        followed = {
            part: copy.follow(table, getattr(parts, part)) for part in ("reading", "screening", "trial")
        }
        setattr(proposal, name, Parts.model_validate(followed).as_json())
    proposal.tried = []
    if proposal.stage not in (Proposal.Stage.ACCEPTED, Proposal.Stage.NOT_OFFERED, Proposal.Stage.STOPPED):
        proposal.stage, proposal.reason = Proposal.Stage.STOPPED, "It belongs to an earlier edition."


WHOLE = Rule()
COPIED: dict[Table, Rule] = {
    **dict.fromkeys([Membership, RaterName, Rater, Cluster, HoldoutEvent, NameList, Exposure, Answer], WHOLE),
    **dict.fromkeys(
        [Judge, JudgeVersion, Seat, published.Declaration, published.PrivateConfiguration], WHOLE
    ),
    **dict.fromkeys([simulated.SchemaFile, simulated.Generation, simulated.VignetteExposure], WHOLE),
    simulated.Cohort: Rule(_with_the_cohort),
    simulated.CohortMember: WHOLE,
    Omission: WHOLE,
    Review: Rule(amend=_stop_rule),
    Claim: WHOLE,
    Vignette: Rule(_outside_the_cohort),
    Configuration: Rule(_in_use),
    Transcript: Rule(amend=_inherit),
    PanelRules: Rule(amend=_setting(closed_at=None)),
    Round: Rule(_sampling_any),
    Assignment: Rule(amend=_take_back),
    Rating: Rule(lambda copy: Q(revision__isnull=False)),
    Adjudication: Rule(amend=_follow_ratings, follows=(Assignment, Rating)),
    Verdict: Rule(lambda copy: Q(repeat=False)),
    AnchorSet: Rule(amend=_follow_anchors, follows=(Transcript,)),
    DriftCheck: Rule(_still_drifted),
    Proposal: Rule(amend=_follow_parts, follows=(Cluster, Transcript)),
    Candidate: Rule(amend=_setting(waits=False)),
}
LEFT: dict[str, list[Table]] = {
    "Each edition takes the gate, is audited and publishes for itself": [
        *(Calibration, CalibrationDetail, Audit, Case, simulated.RealismCheck, simulated.RealismTask),
        *(published.Snapshot, published.Correction, published.Withdrawal, published.Notice),
    ],
    "A draw is random only among the transcripts that it was drawn from": [RandomDraw],
    "The patient and the grid are what a new edition changes": [
        *(simulated.Protocol, simulated.Target, simulated.Conversation)
    ],
    "Calls are paid for once": [Run, Lease, WorkItem, Call, JudgeRun, BatchQueue, Batch, BatchRequest],
    "A secret opens one study": [Invitation, published.Token],
    "They record what was done to that study": [Entry, Upload, Part, WaitingExport, ExportPart],
    "They are made again from the transcripts": [NameSearch, NameCount],
}
