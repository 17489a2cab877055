"""Why a judge answered as it did, read back from the call log."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from judges.examples import turns_for
from judges.models import Verdict
from judges.parsing import cited_turns, read_answers
from judges.stages import next_cells
from runs.engine.call_log import history
from runs.models import Call
from runs.replies import Reply
from studies.rubrics.codes import NO_TURN, UNANSWERED, state_name, unpack
from studies.rubrics.rubric import Cell


@dataclass(frozen=True)
class Reason:
    # Numbers of turns in the blind view. Any that the transcript lacks are left out.
    turns: list[int]
    quote: str
    reason: str
    # Whether the turns exist and hold the quotation.
    verified: bool


def reasons_of(verdict: Verdict) -> dict[str, Reason]:
    """By cell key, for the cells that were asked. A failed, imported or erased verdict has none.

    A jury's are its members' answers and reasons, in a line.
    """
    if verdict.version.is_jury:
        return {} if verdict.failed else _reasons_of_members(verdict)
    if verdict.failed or verdict.run_id is None:
        return {}
    rubric = verdict.version.rubric_version.rubric.for_width(len(verdict.packed))
    turns = turns_for(verdict.version, verdict.transcript)
    codes, reasons = [NO_TURN if code == NO_TURN else UNANSWERED for code in unpack(verdict.packed)], {}
    for reply in _replies(verdict):
        if not reply.content:
            return {}
        asked = next_cells(rubric, codes, reply.questions)
        for cell, answer in read_answers(reply.content, asked, verdict.parser_version).items():
            codes[cell.index] = answer.code
            verified = cell.key not in verdict.unverified_citations
            reasons[cell.key] = Reason(cited_turns(answer, turns), answer.quote, answer.reason, verified)
    return reasons


def calls_behind(verdict: Verdict) -> QuerySet[Call]:
    """In order. Of a jury's run, only the calls of the member whose verdict this is."""
    calls = Call.objects.filter(item__run=verdict.run_id, item__subject_id=verdict.transcript_id)
    own = Q(item__run__judging__version=verdict.version_id) | Q(label=verdict.version.call_label)
    return calls.filter(own).order_by("pk") if verdict.run_id else calls.none()


def members_verdicts(verdict: Verdict) -> list[tuple[str, Verdict | None]]:
    """Each member's name, with the verdict or the failure that this one of the jury's was made from."""
    found = []
    for seat in verdict.version.seating:
        given = seat.member.verdicts.filter(transcript=verdict.transcript_id)
        is_repeated = verdict.repeat and not seat.member.run_elsewhere
        given = given.filter(run=verdict.run_id) if is_repeated else given.filter(repeat=False)
        found.append((seat.name, given.order_by("counts", "pk").last()))
    return found


def answer_title(cell: Cell, code: int) -> str:
    return cell.scale.options[code].title if code >= 0 else state_name(code).replace("_", " ")


def _replies(verdict: Verdict) -> list[Reply]:
    calls = list(calls_behind(verdict).filter(accepted=True))
    # In a jury's run, a member's steps are numbered on from those of the members before it.
    first = min((call.step for call in calls), default=0)
    for call in calls:
        call.step -= first
    return history(calls)


def _reasons_of_members(verdict: Verdict) -> dict[str, Reason]:
    members = [
        (name, unpack(given.packed), reasons_of(given)) for name, given in members_verdicts(verdict) if given
    ]
    reasons = {}
    cells = verdict.version.rubric_version.rubric.for_width(len(verdict.packed)).cells
    for cell, decided in zip(cells, unpack(verdict.packed), strict=True):
        if decided == NO_TURN:
            continue
        own = [(name, codes[cell.index], given.get(cell.key)) for name, codes, given in members]
        said = [
            f"{name}: {answer_title(cell, code)}" + (f" ({why.reason})" if why and why.reason else "")
            for name, code, why in own
        ]
        turns = sorted({turn for *_, why in own if why for turn in why.turns})
        reasons[cell.key] = Reason(turns, "", "; ".join(said), cell.key not in verdict.unverified_citations)
    return reasons
