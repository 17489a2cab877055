"""How much of an adjudication still holds.

Any new rating or correction ends it. A change to the rubric does not: it is carried over with a record of the
answers that it weighed, and each ruling holds while the raters' top-ups leave those answers as they were.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel

from annotate.models import Adjudication
from annotate.rulings import parents_of, settle, too_few_asked
from studies.documents import StoredDocument
from studies.rubrics.codes import GATED_OFF, NO_TURN, UNANSWERED, pack, unpack
from studies.rubrics.rubric import Rubric

_NO_ANSWER = pack([UNANSWERED, GATED_OFF, NO_TURN])


class EffectiveRating(NamedTuple):
    id: int
    transcript_id: int
    rater: str
    revision: int
    packed: str
    flagged: bool
    assignment_id: int


class Weighed(BaseModel):
    """One rater's part in a decision."""

    packed: str
    flagged: bool
    # The revision that was carried over and, if one was asked for, its top-up.
    revisions: list[int] = []


class Basis(StoredDocument):
    by_assignment: dict[int, Weighed]
    # The cells whose ruling was on another wording.
    reworded: list[str] = []


@dataclass(frozen=True)
class CurrentDecision:
    decision: Adjudication
    basis: Basis
    # The rulings that hold now, and whether any other is out of date.
    packed: str
    lost_rulings: bool = False
    newly_flagged: bool = False
    is_rated: bool = True


def holds_answers(packed: str) -> bool:
    """False of a rating from which a change to the rubric took every answer, until its top-up."""
    return bool(packed.strip(_NO_ANSWER))


def current_decision(
    decision: Adjudication, latest: Sequence[EffectiveRating], rubric: Rubric, *, median: bool
) -> CurrentDecision | None:
    """`latest` is each rater's last revision on the transcript, even one that holds no answers."""
    if decision.basis is None:
        counted = [rating for rating in latest if holds_answers(rating.packed)]
        if not counted or [rating.id for rating in counted] != decision.rating_ids:
            return None
        weighed = {each.assignment_id: Weighed(packed=each.packed, flagged=each.flagged) for each in counted}
        return CurrentDecision(decision, Basis(by_assignment=weighed), decision.packed)

    basis, rubric = Basis.read(decision.basis), rubric.for_width(len(decision.packed))
    then = basis.by_assignment
    now = {r.assignment_id: r for r in latest if r.assignment_id in then or holds_answers(r.packed)}
    if now.keys() != then.keys() or any(now[pk].revision not in then[pk].revisions for pk in now):
        return None
    rows = [unpack(now[pk].packed) for pk in now]
    codes, lost = _rulings_left(decision, basis, rubric, [unpack(then[pk].packed) for pk in now], rows)
    if any(now[pk].revision != then[pk].revisions[0] for pk in now):
        # A ruling also closes the questions under it that were asked afresh.
        closed = settle(rubric, rows, codes, median=median).codes
        codes = [GATED_OFF if new == GATED_OFF else old for old, new in zip(codes, closed, strict=True)]
    return CurrentDecision(
        decision,
        basis,
        pack(codes),
        lost_rulings=any(codes[index] == UNANSWERED for index in lost),
        newly_flagged=any(now[pk].flagged and not then[pk].flagged for pk in now),
        is_rated=any(holds_answers(rating.packed) for rating in now.values()),
    )


def _rulings_left(
    decision: Adjudication, basis: Basis, rubric: Rubric, before: list[list[int]], after: list[list[int]]
) -> tuple[list[int], set[int]]:
    codes = unpack(decision.packed)
    lost = {rubric.cell[key].index for key in basis.reworded if key in rubric.cell}
    for cell in rubric.cells:
        at = cell.index
        if codes[at] == UNANSWERED:
            continue
        # An answer is held back, and not changed, while the question above it awaits its top-up.
        changed = any(new[at] not in (old[at], UNANSWERED) for old, new in zip(before, after, strict=True))
        hangs_on_parent = codes[at] == GATED_OFF or too_few_asked(cell, [row[at] for row in before])
        if changed or (hangs_on_parent and not lost.isdisjoint(parents_of(cell.rule))):
            codes[at] = UNANSWERED
            lost.add(at)
    return codes, lost
