"""Taking adjudications to a new version of the rubric, with the rulings that an undone edit brings back."""

from collections.abc import Mapping

from annotate.decisions import Basis, CurrentDecision, Weighed
from annotate.effective_ratings import recoverable_decisions
from annotate.models import Adjudication, Assignment, Rating
from studies.models import Study
from studies.rubrics.codes import GATED_OFF, UNANSWERED, pack, unpack
from studies.rubrics.models import RubricVersion
from studies.rubrics.rubric import Cell, Rubric
from studies.transcripts.turns import rubric_for

# An earlier version, and the cells that the new one takes from it.
Source = tuple[RubricVersion, set[str]]


def carry_decisions(
    study: Study, new: RubricVersion, sources: list[Source], carried: Mapping[int, Rating]
) -> None:
    """The first source is the version being left. `carried` is each assignment's last revision in the new one."""
    # A pilot may be counted later, and then needs its decisions.
    for pilot in [None, *study.rounds.filter(pilot=True)]:
        found = [(recoverable_decisions(study, pilot, version), version, cells) for version, cells in sources]
        for panel, current in found[0][0].items():
            rubric = rubric_for(new.rubric, current.decision.transcript_id)
            origins = {
                key: (decisions[panel], earlier.cell[key])
                for decisions, version, cells in reversed(found)
                if panel in decisions
                for earlier in [version.rubric.for_width(len(decisions[panel].packed))]
                for key in rubric.keys_of(cells)
            }
            _carry(current, sources[0][0], new, rubric, origins, carried)


def _carry(
    current: CurrentDecision,
    old: RubricVersion,
    new: RubricVersion,
    rubric: Rubric,
    origins: dict[str, tuple[CurrentDecision, Cell]],
    carried: Mapping[int, Rating],
) -> None:
    def gather(assignment: int | None = None) -> str:
        """The rulings, or the answers of one rater that they were made on."""
        codes = [UNANSWERED] * len(rubric.cells)
        for key, (origin, cell) in origins.items():
            row = origin.basis.by_assignment[assignment] if assignment else origin.decision
            codes[rubric.cell[key].index] = unpack(row.packed[cell.index])[0]
        return pack(codes)

    decision, packed = current.decision, gather()
    ruled = {*current.basis.reworded, *_ruled(old.rubric, decision.packed)}
    basis = Basis(
        by_assignment={
            pk: Weighed(packed=gather(pk), flagged=weighed.flagged, revisions=_revisions(carried[pk]))
            for pk, weighed in current.basis.by_assignment.items()
        },
        reworded=sorted(ruled - _ruled(rubric, packed)),
    )
    Adjudication.objects.create(
        transcript_id=decision.transcript_id,
        adjudicator_id=decision.adjudicator_id,
        rubric_version=new,
        rating_ids=sorted(carried[pk].pk for pk in basis.by_assignment),
        packed=packed,
        reason=decision.reason,
        also_rated=decision.also_rated,
        basis=basis.as_json(),
    )


def _ruled(rubric: Rubric, packed: str) -> set[str]:
    codes, cells = unpack(packed), rubric.for_width(len(packed)).cells
    return {cell.key for cell in cells if codes[cell.index] not in (UNANSWERED, GATED_OFF)}


def _revisions(rating: Rating) -> list[int]:
    assert rating.revision
    awaits_top_up = rating.assignment.state == Assignment.State.TOP_UP
    return [rating.revision, rating.revision + 1] if awaits_top_up else [rating.revision]
