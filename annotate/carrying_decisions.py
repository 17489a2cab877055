"""Taking adjudications to a new version of the rubric, with the rulings that an undone edit brings back."""

from collections.abc import Mapping

from annotate.carrying_plan import CarryingPlan
from annotate.carrying_ratings import Carried
from annotate.decisions import Basis, CurrentDecision, Weighed
from annotate.effective_ratings import recoverable_decisions
from annotate.models import Adjudication
from studies.rubrics.codes import GATED_OFF, UNANSWERED, pack, unpack
from studies.rubrics.models import RubricVersion
from studies.rubrics.rubric import Cell, Rubric


def carry_decisions(plan: CarryingPlan, new: RubricVersion, carried: Mapping[int, Carried]) -> None:
    """`carried` is by assignment."""
    study, sources, made = plan.study, plan.sources, []
    # A pilot may be counted later, and then needs its decisions.
    for pilot in [None, *study.rounds.filter(pilot=True)]:
        found = [(recoverable_decisions(study, pilot, version), version, cells) for version, cells in sources]
        for panel, current in found[0][0].items():
            rubric = plan.rubrics[current.decision.transcript_id]
            origins = {
                key: (decisions[panel], earlier.cell[key])
                for decisions, version, cells in reversed(found)
                if panel in decisions
                for earlier in [version.rubric.for_width(len(decisions[panel].packed))]
                for key in rubric.keys_of(cells)
            }
            made.append(_carry(current, plan.old, new, rubric, origins, carried))
    Adjudication.objects.bulk_create(made)


def _carry(
    current: CurrentDecision,
    old: RubricVersion,
    new: RubricVersion,
    rubric: Rubric,
    origins: dict[str, tuple[CurrentDecision, Cell]],
    carried: Mapping[int, Carried],
) -> Adjudication:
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
    return Adjudication(
        transcript_id=decision.transcript_id,
        adjudicator_id=decision.adjudicator_id,
        rubric_version=new,
        rating_ids=sorted(carried[pk].rating_id for pk in basis.by_assignment),
        packed=packed,
        reason=decision.reason,
        also_rated=decision.also_rated,
        basis=basis.as_json(),
    )


def _ruled(rubric: Rubric, packed: str) -> set[str]:
    codes, cells = unpack(packed), rubric.for_width(len(packed)).cells
    return {cell.key for cell in cells if codes[cell.index] not in (UNANSWERED, GATED_OFF)}
