"""Why a judge answered as it did, read back from the call log."""

from dataclasses import dataclass

from judges.examples import turns_for
from judges.models import Verdict
from judges.parsing import cited_turns, read_answers
from judges.stages import next_cells
from runs.engine.ledger import accepted_replies
from studies.rubrics.codes import UNANSWERED


@dataclass(frozen=True)
class Reason:
    # Numbers of turns in the blind view. Any that the transcript lacks are left out.
    turns: list[int]
    quote: str
    reason: str
    # Whether the turns exist and hold the quotation.
    verified: bool


def reasons_of(verdict: Verdict) -> dict[str, Reason]:
    """By cell key, for the cells that were asked. A failed, imported or erased verdict has none."""
    if verdict.failed or verdict.run_id is None:
        return {}
    rubric = verdict.version.rubric_version.rubric
    turns = turns_for(verdict.version, verdict.transcript)
    codes, reasons = [UNANSWERED] * len(rubric.cells), {}
    for reply in accepted_replies(verdict.run_id, verdict.transcript_id):
        if not reply.content:
            return {}
        asked = next_cells(rubric, codes, verdict.version.spec.get("max_questions"))
        for cell, answer in read_answers(reply.content, asked, verdict.parser_version).items():
            codes[cell.index] = answer.code
            verified = cell.key not in verdict.unverified_citations
            reasons[cell.key] = Reason(cited_turns(answer, turns), answer.quote, answer.reason, verified)
    return reasons
