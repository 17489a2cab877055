"""Taking adjudications to a new version of the rubric, with the rulings that an undone edit brings back."""

import json
from collections.abc import Collection, Mapping
from typing import NamedTuple

from annotate.carrying_plan import CarryingPlan
from annotate.carrying_ratings import Carried
from annotate.decisions import Basis, CurrentDecision, Weighed
from annotate.effective_ratings import recoverable_decisions
from annotate.models import Adjudication
from studies.bulk import insert_like
from studies.rubrics.codes import GATED_OFF, UNANSWERED, pack, unpack
from studies.rubrics.models import RubricVersion
from studies.rubrics.rubric import Cell, Rubric


class NewDecision(NamedTuple):
    transcript_id: int
    adjudicator_id: int
    packed: str
    reason: str
    also_rated: bool
    basis: str
    # The originals'.
    rating_ids: list[int]


def carried_decisions(
    plan: CarryingPlan, carried: Mapping[int, Carried], among: Collection[int] | None
) -> list[NewDecision]:
    """On these transcripts, or on all. `carried` is by assignment. It only reads."""
    study, sources, made = plan.study, plan.sources, []
    # A pilot may be counted later, and then needs its decisions.
    for pilot in [None, *study.rounds.filter(pilot=True)]:
        found = [
            (recoverable_decisions(study, pilot, version, among), version, cells)
            for version, cells in sources
        ]
        for panel, current in found[0][0].items():
            rubric = plan.rubrics[current.decision.transcript_id]
            origins = {
                key: (decisions[panel], earlier.cell[key])
                for decisions, version, cells in reversed(found)
                if panel in decisions
                for earlier in [version.rubric.for_width(len(decisions[panel].packed))]
                for key in rubric.keys_of(cells)
            }
            made.append(_carry(current, plan.old, rubric, origins, carried))
    return made


def store_decisions(decisions: list[NewDecision], new: RubricVersion, copies: Mapping[int, int]) -> None:
    """`copies` has the id of each rating's copy."""
    rows = ((*each[:-1], json.dumps(sorted(copies[pk] for pk in each.rating_ids))) for each in decisions)
    insert_like(Adjudication(rubric_version=new), NewDecision._fields, rows)


def _carry(
    current: CurrentDecision,
    old: RubricVersion,
    rubric: Rubric,
    origins: dict[str, tuple[CurrentDecision, Cell]],
    carried: Mapping[int, Carried],
) -> NewDecision:
    def gather(assignment: int | None = None) -> str:
        """The rulings, or the answers of one rater that they were made on."""
        codes = [pack([UNANSWERED])] * len(rubric.cells)
        for key, (origin, cell) in origins.items():
            row = origin.basis.by_assignment[assignment] if assignment else origin.decision
            codes[rubric.cell[key].index] = row.packed[cell.index]
        return "".join(codes)

    decision, packed = current.decision, gather()
    ruled = {*current.basis.reworded, *_ruled(old.rubric, decision.packed)}
    basis = Basis(
        by_assignment={
            pk: Weighed(packed=gather(pk), flagged=weighed.flagged, revisions=carried[pk].revisions)
            for pk, weighed in current.basis.by_assignment.items()
        },
        reworded=sorted(ruled - _ruled(rubric, packed)),
    )
    return NewDecision(
        transcript_id=decision.transcript_id,
        adjudicator_id=decision.adjudicator_id,
        rating_ids=[carried[pk].rating_id for pk in basis.by_assignment],
        packed=packed,
        reason=decision.reason,
        also_rated=decision.also_rated,
        basis=json.dumps(basis.as_json()),
    )


def _ruled(rubric: Rubric, packed: str) -> set[str]:
    codes, cells = unpack(packed), rubric.for_width(len(packed)).cells
    return {cell.key for cell in cells if codes[cell.index] not in (UNANSWERED, GATED_OFF)}
