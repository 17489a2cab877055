"""Ratings and adjudications as rows. What people wrote or quoted on a sealed transcript is left out."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from annotate.decisions import EffectiveRating
from annotate.effective_ratings import (
    effective_adjudications,
    effective_ratings,
    review_ratings,
    submitted_ratings,
)
from annotate.models import Rating
from annotate.panel_summary import describe_panel
from studies.accounts.rater_names import RaterNames
from studies.models import Study
from studies.rubrics.codes import UNANSWERED, unpack
from studies.transcripts.answer_files import (
    LAST_COLUMNS,
    LONG_COLUMNS,
    rows_by_cell,
    transcript_columns,
    turn_column,
)
from studies.transcripts.answer_rows import AnswerSet, long_rows_of
from studies.transcripts.blinding import blind_view
from studies.transcripts.sealing import sealed_transcripts

COLUMNS = ["transcript", "rater", *LONG_COLUMNS, "blind", *LAST_COLUMNS]
TEXT_COLUMNS = ["note", "quotations", "turns"]
ADJUDICATION_COLUMNS = [
    *("transcript", "adjudicator"),
    *(name for name in LONG_COLUMNS if name != "revision"),
    *LAST_COLUMNS,
]


def rating_columns(study: Study) -> list[str]:
    return (
        COLUMNS
        + turn_column([study.rubric])
        + ["review_queue"] * study.rounds.filter(is_review=True).exists()
    )


def rating_rows(study: Study, *, protected_text: bool = False) -> Iterator[dict[str, Any]]:
    return long_rows_of(rating_sets(study, protected_text=protected_text))


def rating_sets(study: Study, *, protected_text: bool = False) -> list[AnswerSet]:
    """The last revision of each rating that counts, and of each that only a review asked for."""
    reviews = set(_from_reviews(study))
    ratings = sorted([*effective_ratings(study, blind=False, with_unlisted=True), *reviews])
    blind = set(submitted_ratings(study).filter(blind=True).values_list("pk", flat=True))
    names = {user.username: name for user, name in RaterNames(study).in_files.items()}
    sealed, rubric = _sealed(study), study.rubric
    return [
        AnswerSet(
            rating.transcript_id,
            rubric,
            rating.packed,
            {
                "rater": names[rating.rater],
                "revision": rating.revision,
                "blind": "yes" if rating.id in blind else "no",
                "review_queue": "yes" if rating in reviews else "no",
            },
            partial(_texts, rating.id) if protected_text and rating.transcript_id not in sealed else None,
        )
        for rating in ratings
    ]


def adjudicated(study: Study) -> list[int]:
    return list(effective_adjudications(study, with_unlisted=True))


def adjudication_rows(study: Study) -> Iterator[dict[str, Any]]:
    """Each ruling that still holds, with the adjudicator's `reason`."""
    transcripts, sealed, names = transcript_columns(study), _sealed(study), RaterNames(study).in_files
    for pk, decision in sorted(effective_adjudications(study, with_unlisted=True).items()):
        shared = transcripts[pk] | {
            "pk": pk,
            "adjudicator": names.get(decision.adjudicator, decision.adjudicator.username),
            "reason": None if pk in sealed else decision.reason,
        }
        codes = unpack(decision.packed)
        for cell, row in rows_by_cell(study.rubric, codes):
            if codes[cell.index] != UNANSWERED:
                yield shared | row


def _from_reviews(study: Study) -> list[EffectiveRating]:
    """None on a transcript that has since been sealed, where the mark would tell what the judge found."""
    ratings = review_ratings(study)
    sealed = _sealed(study) if ratings else set()
    return [rating for rating in ratings if rating.transcript_id not in sealed]


def _sealed(study: Study) -> set[int]:
    return set(sealed_transcripts(study).values_list("pk", flat=True))


def _texts(rating_id: int) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The rater's note and, by cell, what they cited."""
    rating = Rating.objects.get(pk=rating_id)
    cited = dict(rating.answers.exclude(evidence=[]).values_list("cell", "evidence"))
    said = {turn.number: turn.text for turn in blind_view(rating.assignment.transcript)} if cited else {}
    return {"note": rating.note}, {
        cell: {
            "turns": sorted({each["turn"] for each in evidence}),
            "quotations": [
                said.get(each["turn"], "")[each["start"] : each["end"]]
                for each in evidence
                if "start" in each
            ],
        }
        for cell, evidence in cited.items()
    }


def rating_notes(study: Study) -> list[str]:
    """Where figures worked out from the file would differ from the study's, or the file holds less than was rated."""
    panel = describe_panel(study) | {"reviews": len(_from_reviews(study))}
    notes = {
        "reviews": "Ratings in the file that no figure counts, marked under `review_queue`",
        "excluded_raters": "Raters left out because they are excluded",
        "pilot_transcripts": "Transcripts whose ratings in a pilot are left out",
        "ratings_not_blind": "Ratings in the file that reliability does not use, because they were not made blind",
        "adjudicated_transcripts": "Transcripts with an adjudicator's decision, which the file does not hold",
    }
    return [f"{note}: {panel[key]:,}." for key, note in notes.items() if panel[key]]
