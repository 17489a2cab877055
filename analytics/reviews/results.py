"""Which of a judge's findings the clinicians confirmed, as one admin may see it.

As in the explorer, what is sealed, or waiting for the reader's own rating, is in no row or count.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from analytics.explorer.catalogue import Catalogue, catalogue_of
from analytics.explorer.exploration import CLINICIANS, withheld_from
from analytics.explorer.rulings import rulings_of
from analytics.reviews.claims import title_of, votes_on
from analytics.reviews.models import Claim, Review
from analytics.reviews.outcomes import OUTCOMES, Finding, Result, Row
from annotate.effective_ratings import by_transcript, effective_ratings
from annotate.models import Assignment
from annotate.rules import working_raters
from studies.accounts.models import User
from studies.computed.cache import computed_once
from studies.holdout import thresholds_of
from studies.models import Study
from studies.rubrics.codes import UNANSWERED, Codes, unpack_rows
from studies.rubrics.comparison import unchanged_cells
from studies.rubrics.rubric import Rubric
from studies.transcripts.turns import rubric_for


def results_of(study: Study, reviews: Sequence[Review], reader: User | None = None) -> list[Result]:
    # Who can sign in is no input of a kept figure, so it is an argument.
    found = _with_every_row(study, list(reviews), [rater.user_id for rater in working_raters(study)])
    withheld = set.union(*withheld_from(study, reader))
    return [
        Result(review, _scorer(review), title, [row for row in rows if row.id not in withheld])
        for review, (title, rows) in zip(reviews, found, strict=True)
    ]


def result_of(study: Study, review: Review, reader: User | None = None) -> Result:
    return results_of(study, [review], reader)[0]


@computed_once
def _with_every_row(study: Study, reviews: list[Review], working: list[int]) -> list[tuple[str, list[Row]]]:
    """Each one's scorer and its rows, the sealed among them."""
    if not reviews or (catalogue := catalogue_of(study)) is None:
        return [(_scorer_title(review), []) for review in reviews]
    reader = _RowReader(study, catalogue, working)
    return [(_scorer_title(review), reader.rows(review)) for review in reviews]


class _RowReader:
    """Loads the panel's side once, for any number of a study's reviews."""

    def __init__(self, study: Study, catalogue: Catalogue, working: list[int]) -> None:
        self.study, self.catalogue, self.bar = study, catalogue, thresholds_of(study).failure_bar
        self.ratings = by_transcript(effective_ratings(study, with_unlisted=True, with_reviews=True))
        self.decisions = rulings_of(study)
        work = study.assignments.filter(rater__in=working).exclude(round__pilot=True)
        self.open, self.top_ups = (
            Counter(work.filter(state=state).values_list("transcript", flat=True))
            for state in (Assignment.State.OPEN, Assignment.State.TOP_UP)
        )
        self.sampled = set(study.rounds.in_use().values_list("transcripts", flat=True))
        self.erased = set(study.transcripts.exclude(erased_at=None).values_list("pk", flat=True))
        self._rubrics: dict[int, Rubric] = {}
        self._columns: dict[tuple[Rubric, Rubric], list[int]] = {}

    def rows(self, review: Review) -> list[Row]:
        catalogue, scorer, claims = self.catalogue, _scorer(review), defaultdict(list)
        for claim in review.claims.order_by("pk"):
            claims[claim.transcript_id].append(claim)
        members = catalogue.among(review.round.transcripts.values_list("pk", flat=True))
        names, rows = list(catalogue.configurations.values()), []
        for at in np.flatnonzero(members).tolist():
            pk = int(catalogue.sample.ids[at])
            ratings, findings = self.ratings[pk], [self._finding(claim) for claim in claims[pk]]
            outcomes = [each.outcome for each in findings] or [self._progress(pk)]
            takes_more = not (review.is_withdrawn or pk in self.sampled or pk in self.erased)
            rows.append(
                Row(
                    id=pk,
                    scorer=str(claims[pk][0].version_id) if claims[pk] else scorer,
                    transcript=catalogue.keys[at],
                    configuration=names[catalogue.sample.owner[at]],
                    outcome=min(outcomes, key=list(OUTCOMES).index),
                    findings=findings,
                    ratings=len(ratings),
                    flagged=any(rating.flagged for rating in ratings),
                    sampled=pk in self.sampled,
                    unfilled=max(0, review.round.raters_each - len(ratings) - self.open[pk]) * takes_more,
                )
            )
        rows.sort(key=lambda row: (not row.flagged, list(OUTCOMES).index(row.outcome)))
        return rows

    def _progress(self, pk: int) -> str:
        return "waiting" if self.open[pk] or self.top_ups[pk] else "rated" if self.ratings[pk] else "unrated"

    def _finding(self, claim: Claim) -> Finding:
        if claim.version_id not in self._rubrics:
            self._rubrics[claim.version_id] = claim.version.rubric_version.rubric
        pk = claim.transcript_id
        rubric, rated = (
            rubric_for(each, pk) for each in (self._rubrics[claim.version_id], self.study.rubric)
        )
        if (rubric, rated) not in self._columns:
            self._columns[rubric, rated] = _columns(rubric, rated)
        columns = self._columns[rubric, rated]
        votes = votes_on(claim, rubric, self._answers(pk, columns), self.bar) if self.ratings[pk] else []
        outcome = _outcome_of(votes) if votes and self._progress(pk) == "rated" else self._progress(pk)
        return Finding(title_of(claim, rubric), outcome, sum(votes), len(votes))

    def _answers(self, transcript_id: int, columns: list[int]) -> Codes:
        """Raters x the judge's cells, with any ruling in place of what they answered."""
        cells = len(self.ratings[transcript_id][0].packed)
        codes = unpack_rows([rating.packed for rating in self.ratings[transcript_id]], cells)
        if decision := self.decisions.get(transcript_id):
            ruled = unpack_rows([decision.packed], cells)
            codes = np.where(ruled == UNANSWERED, codes, ruled)
        return np.pad(codes, ((0, 0), (0, 1)), constant_values=UNANSWERED)[:, columns]


def _scorer(review: Review) -> str:
    return str(review.version_id or CLINICIANS)


def _scorer_title(review: Review) -> str:
    if review.judge:
        return review.judge.name
    return (
        ", ".join(review.version.judges.values_list("name", flat=True))
        if review.version
        else "the clinicians"
    )


def _columns(judged: Rubric, rated: Rubric) -> list[int]:
    """Where the clinicians answer each of the judge's questions: past the end, if it has since been changed."""
    same = unchanged_cells(judged, rated)
    places = {cell.key: cell.index for cell in rated.cells}
    return [places[cell.key] if cell.name in same else len(rated.cells) for cell in judged.cells]


def _outcome_of(votes: list[bool]) -> str:
    return "confirmed" if all(votes) else "split" if any(votes) else "not_confirmed"
