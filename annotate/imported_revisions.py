"""What sheets from files do to each rater's rating of each transcript. Working that out only reads."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotate.models import Answer, Assignment, Rating
from annotate.rating_writers import NewRating, RatingWriter
from studies.bulk import batches_of, insert_rows
from studies.importing import ImportResult
from studies.models import Study
from studies.rubrics.codes import pack
from studies.transcripts.answer_files import Sheet, overlay
from studies.transcripts.turns import rubrics_for

_AT_ONCE = 500
# A transcript and a rater.
Pair = tuple[int, int]


class Standing(NamedTuple):
    """An assignment, and what the study has of it."""

    assignment_id: int
    highest_revision: int = 0
    # The last revision that answers today's questions.
    rating_id: int | None = None
    note: str = ""
    flagged: bool = False


@dataclass
class Revision:
    answers: dict[str, str]
    # As JSON, by cell.
    evidence: dict[str, str]
    packed: str
    blind: bool
    # Once it is written.
    id: int = 0


@dataclass
class Change:
    """What one rater's sheets on one transcript add to `standing`, which is None if there is no assignment."""

    sheets: list[Sheet]
    standing: Standing | None
    revisions: list[Revision] = field(default_factory=list)
    counts: ImportResult = field(default_factory=ImportResult)

    @property
    def key(self) -> tuple[int, str]:
        return self.sheets[0].transcript_id, self.sheets[0].rater

    def ratings(self, assignment_id: int, is_exposed: bool) -> Iterator[tuple[Revision, NewRating]]:
        was, source = self.standing or Standing(assignment_id), Rating.Source.FILE.value
        for number, each in enumerate(self.revisions, start=was.highest_revision + 1):
            blind = each.blind and not is_exposed
            yield each, NewRating(assignment_id, number, was.note, was.flagged, 0, blind, source, each.packed)


def in_batches(ids: Collection[int]) -> Iterator[Sequence[int]]:
    return batches_of(sorted(ids), _AT_ONCE)


def standings(study: Study, pairs: Collection[Pair], *, lock: bool = False) -> dict[Pair, Standing]:
    """With `lock`, a save that is under way ends first, and a later one waits."""
    found: dict[int, Standing] = {}
    pair_of: dict[int, Pair] = {}
    for transcripts in in_batches({transcript for transcript, _ in pairs}):
        assigned = Assignment.objects.filter(transcript__in=transcripts)
        rows = (assigned.select_for_update() if lock else assigned).order_by("pk")
        for pk, transcript, rater in rows.values_list("pk", "transcript", "rater"):
            if (transcript, rater) in pairs:
                found[pk], pair_of[pk] = Standing(pk), (transcript, rater)
        submitted = Rating.objects.filter(assignment__in=assigned, revision__isnull=False).order_by(
            "revision"
        )
        for pk, version, revision, *last in submitted.values_list(
            "assignment", "rubric_version", "revision", "pk", "note", "flagged"
        ):
            if pk in found and revision:
                found[pk] = Standing(
                    pk, revision, *(last if version == study.rated_version_id else found[pk][2:])
                )
    return {pair_of[pk]: standing for pk, standing in found.items()}


def work_out(study: Study, changes: Sequence[Change], revise: bool, unnamed: str = "") -> None:
    """Fills in their revisions, or refuses a sheet. `unnamed` is the rater of sheets that name none."""
    for start in range(0, len(changes), _AT_ONCE):
        batch = changes[start : start + _AT_ONCE]
        rubrics = rubrics_for(study.rubric, (each.sheets[0].transcript_id for each in batch))
        given, cited = _answers_in([each.standing.rating_id for each in batch if each.standing])
        for change in batch:
            last = change.standing.rating_id if change.standing else None
            stored, rubric = given[last] if last else None, rubrics[change.sheets[0].transcript_id]
            for sheet in change.sheets:
                if (change.standing or change.revisions) and sheet.answers.items() <= (stored or {}).items():
                    change.counts.unchanged += 1
                    continue
                # By the file's name for them, so as not to say which random name an anonymised rater has.
                answers = overlay(sheet, stored or {}, revise=revise, whose=sheet.rater or unnamed)
                change.counts.count(stored, answers)
                packed = pack(rubric.resolve(rubric.encode(answers)))
                change.revisions.append(Revision(answers, cited[last] if last else {}, packed, sheet.blind))
                stored = answers


def _answers_in(ratings: list[int | None]) -> tuple[dict[int, dict[str, str]], dict[int, dict[str, str]]]:
    given: dict[int, dict[str, str]] = defaultdict(dict)
    cited: dict[int, dict[str, str]] = defaultdict(dict)
    answers = Answer.objects.filter(rating__in=list(filter(None, ratings)))
    for rating, cell, value in answers.exclude(value="").values_list("rating", "cell", "value"):
        given[rating][cell] = value
    for rating, cell, evidence in answers.exclude(evidence=[]).values_list("rating", "cell", "evidence"):
        cited[rating][cell] = json.dumps(evidence)
    return given, cited


def write_revisions(writer: RatingWriter, ratings: Sequence[tuple[Revision, NewRating]]) -> None:
    for (revision, _), pk in zip(ratings, writer.add([rating for _, rating in ratings]), strict=True):
        revision.id = pk
    writer.write([revision for revision, _ in ratings], _insert_answers)


def _insert_answers(revisions: Sequence[Revision]) -> None:
    rows: Iterator[tuple[Any, ...]] = (
        (each.id, cell, value, each.evidence.get(cell, "[]"))
        for each in revisions
        for cell, value in each.answers.items()
    )
    insert_rows(Answer._meta.db_table, ["rating_id", "cell", "value", "evidence"], rows)
