"""What each clinician and the judge said about some cells of a tuning transcript."""

from collections.abc import Iterable

from analytics.panels import StudyPanel
from analytics.stats.consensus import DOES_NOT_APPLY, TIED, TOO_FEW_RATERS, consensus
from analytics.stats.estimate import Json, Mask
from analytics.stats.panel import responded
from annotate.models import Answer, Rating
from judges.models import JudgeVersion
from judges.reasons import Reason, reasons_of
from studies.computed.cache import computed_once
from studies.rubrics.codes import FAILED, GATED_OFF, NOT_APPLICABLE, UNANSWERED
from studies.rubrics.rubric import Cell
from studies.transcripts.models import Transcript

_NO_ANSWER = {
    NOT_APPLICABLE: "Not applicable",
    GATED_OFF: "Not asked",
    UNANSWERED: "No answer",
    FAILED: "The judge failed",
    TOO_FEW_RATERS: "Too few raters",
    DOES_NOT_APPLY: "Does not apply",
    TIED: "Tied",
}


def describe_disagreements(
    loaded: StudyPanel, version: JudgeVersion | None, rows: Iterable[int], cells: Mask
) -> list[Json]:
    """For each row of the panel: the transcript, the raters' notes, and the answers to its chosen cells."""
    panel, ids = loaded.panel, {row: loaded.transcript_ids[row] for row in rows}
    outcomes, rated = consensus(panel), panel.rated
    keys = dict(Transcript.objects.filter(pk__in=ids.values()).values_list("pk", "key"))
    notes = _notes(loaded, set(ids.values()))
    cited = _cited_turns(loaded, set(ids.values()))
    reasons = _reasons(version, list(ids.values())) if version else {}

    def question(row: int, cell: Cell) -> Json:
        at = cell.index
        return {
            "cell": cell,
            "consensus": _title(cell, outcomes[row, at]),
            "adjudicated": panel.adjudicated is not None and bool(responded(panel.adjudicated[row, at])),
            "clinicians": [
                (
                    rater,
                    _title(cell, panel.clinicians[row, column, at]),
                    cited.get((ids[row], rater, cell.key)),
                )
                for column, rater in enumerate(panel.raters)
                if rated[row, column]
            ],
            "judge": _title(cell, panel.verdicts[row, at]) if version else None,
            "reason": reasons.get(ids[row], {}).get(cell.key),
            "teachable": outcomes[row, at] >= 0,
        }

    return [
        {
            "id": pk,
            "key": keys[pk],
            "notes": notes.get(pk, []),
            "questions": [question(row, cell) for cell in panel.rubric.cells if cells[row, cell.index]],
        }
        for row, pk in ids.items()
    ]


def _title(cell: Cell, code: int) -> str:
    return cell.scale.options[code].title if code >= 0 else _NO_ANSWER[code]


def _notes(loaded: StudyPanel, transcript_ids: set[int]) -> dict[int, list[tuple[str, str]]]:
    ratings = {rating.id: rating for rating in loaded.ratings if rating.transcript_id in transcript_ids}
    notes: dict[int, list[tuple[str, str]]] = {}
    for pk, note in Rating.objects.filter(pk__in=ratings).exclude(note="").values_list("pk", "note"):
        notes.setdefault(ratings[pk].transcript_id, []).append((ratings[pk].rater, note))
    return notes


def _cited_turns(loaded: StudyPanel, transcript_ids: set[int]) -> dict[tuple[int, str, str], list[int]]:
    ratings = {rating.id: rating for rating in loaded.ratings if rating.transcript_id in transcript_ids}
    answers = Answer.objects.filter(rating__in=ratings).exclude(evidence=[])
    return {
        (ratings[pk].transcript_id, ratings[pk].rater, cell): sorted({each["turn"] for each in evidence})
        for pk, cell, evidence in answers.values_list("rating", "cell", "evidence")
    }


@computed_once
def _reasons(version: JudgeVersion, transcript_ids: list[int]) -> dict[int, dict[str, Reason]]:
    verdicts = version.verdicts.filter(counts=True, transcript__in=transcript_ids)
    verdicts = verdicts.select_related("transcript__configuration")
    return {verdict.transcript_id: reasons_of(verdict) for verdict in verdicts}
