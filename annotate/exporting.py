"""Ratings as long rows."""

from collections.abc import Iterator
from typing import Any

from annotate.effective_ratings import effective_ratings, submitted_ratings
from annotate.panel_summary import describe_panel
from studies.accounts.rater_names import RaterNames
from studies.models import Study
from studies.rubrics.codes import unpack
from studies.transcripts.answer_files import LAST_COLUMNS, LONG_COLUMNS, long_rows, transcript_columns

COLUMNS = ["transcript", "rater", *LONG_COLUMNS, "blind", *LAST_COLUMNS]


def rating_rows(study: Study) -> Iterator[dict[str, Any]]:
    """The last revision of each rating that counts."""
    transcripts = transcript_columns(study)
    blind = set(submitted_ratings(study).filter(blind=True).values_list("pk", flat=True))
    ratings = effective_ratings(study, blind=False)
    names = {user.username: name for user, name in RaterNames(study).in_files.items()}
    for rating in ratings:
        shared = transcripts[rating.transcript_id] | {
            "rater": names[rating.rater],
            "revision": rating.revision,
        }
        shared["blind"] = "yes" if rating.id in blind else "no"
        yield from (shared | row for row in long_rows(study.rubric, unpack(rating.packed)))


def rating_notes(study: Study) -> list[str]:
    """Where figures worked out from the file would differ from the study's, or the file holds less than was rated."""
    panel = describe_panel(study)
    notes = {
        "excluded_raters": "Raters left out because they are excluded",
        "pilot_transcripts": "Transcripts whose ratings in a pilot are left out",
        "ratings_not_blind": "Ratings in the file that reliability does not use, because they were not made blind",
        "adjudicated_transcripts": "Transcripts with an adjudicator's decision, which the file does not hold",
    }
    return [f"{note}: {panel[key]:,}." for key, note in notes.items() if panel[key]]
