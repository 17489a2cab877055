"""Ties and flags: which transcripts need a decision, who may make it, and recording it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from annotate.effective_ratings import EffectiveRating, effective_adjudications, effective_ratings
from annotate.models import Adjudication, Assignment
from annotate.rules import rules_of, working_raters
from studies.accounts.models import User
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.codes import pack, unpack
from studies.rubrics.rubric import Cell


@dataclass(frozen=True)
class Dispute:
    transcript_id: int
    ratings: list[EffectiveRating]
    rating_ids: list[int]
    ties: list[Cell]
    flagged: bool
    decision: Adjudication | None

    @property
    def is_open(self) -> bool:
        return self.decision is None and (bool(self.ties) or self.flagged)


def disputes_for(study: Study, user: User | None = None) -> dict[int, Dispute]:
    """By transcript, those that this person may decide. With no person, all of them.

    A transcript waits until its raters have finished, since the next rating may break the tie.
    """
    rules, decisions = rules_of(study), effective_adjudications(study)
    held_back = set(study.transcripts.exclude(erased_at=None).values_list("pk", flat=True))
    if not rules.closed_at:
        unfinished = study.assignments.filter(
            state__in=[Assignment.State.OPEN, Assignment.State.TOP_UP],
            rater__in=[rater.user_id for rater in working_raters(study)],
        )
        held_back.update(unfinished.values_list("transcript", flat=True))
    if user and not rules.raters_may_adjudicate:
        held_back.update(_rated_by(study, user))
    blind, latest = (
        _by_transcript(effective_ratings(study)),
        _by_transcript(effective_ratings(study, blind=False)),
    )
    return {
        pk: Dispute(
            transcript_id=pk,
            ratings=blind[pk] or ratings,
            rating_ids=[rating.id for rating in ratings],
            ties=_ties(study, blind[pk]),
            flagged=any(rating.flagged for rating in ratings + blind[pk]),
            decision=decisions.get(pk),
        )
        for pk, ratings in latest.items()
        if pk not in held_back
    }


def decide(
    study: Study, user: User, transcript_id: int, seen: list[int], answers: Mapping[str, str], reason: str
) -> Adjudication:
    """`seen` is the ratings that the adjudicator was shown."""
    rubric = study.rubric
    with locked(study):
        dispute = disputes_for(study, user).get(transcript_id)
        if dispute is None or dispute.rating_ids != seen:
            raise InputError(
                "The ratings of this transcript have changed. Read them again before you decide."
            )
        for key, answer in answers.items():
            if key not in rubric.cell or answer not in rubric.cell[key].choices:
                raise InputError(f"{answer!r} is not an answer to {key}.")
        if undecided := [cell for cell in dispute.ties if cell.key not in answers]:
            raise InputError(f"Decide every tie. Still open: {', '.join(cell.key for cell in undecided)}.")
        if not reason.strip():
            raise InputError("Give the reason for your decision.")
        return Adjudication.objects.create(
            transcript_id=transcript_id,
            adjudicator=user,
            rubric_version=study.rubric_version,
            rating_ids=seen,
            packed=pack(rubric.encode(answers)),
            reason=reason.strip().replace("\0", ""),
            also_rated=transcript_id in _rated_by(study, user),
        )


def disputed_cells(study: Study, dispute: Dispute) -> list[Cell]:
    """Where the raters gave different answers. A question that only some were asked is no dispute."""
    columns = zip(*(unpack(rating.packed) for rating in dispute.ratings), strict=True)
    return [
        cell
        for cell, codes in zip(study.rubric.cells, columns, strict=True)
        if len({code for code in codes if cell.answer_key(code)}) > 1
    ]


def _rated_by(study: Study, user: User) -> set[int]:
    return set(
        study.assignments.filter(rater=user, ratings__revision__isnull=False).values_list(
            "transcript", flat=True
        )
    )


def _by_transcript(ratings: list[EffectiveRating]) -> dict[int, list[EffectiveRating]]:
    grouped = defaultdict(list)
    for rating in ratings:
        grouped[rating.transcript_id].append(rating)
    return grouped


def _ties(study: Study, ratings: list[EffectiveRating]) -> list[Cell]:
    rows = [unpack(rating.packed) for rating in ratings]
    return [
        cell
        for cell in study.rubric.cells
        if _is_tied(
            sorted(row[cell.index] for row in rows if row[cell.index] >= 0),
            by_median=study.median_consensus and cell.scale.level != "nominal",
        )
    ]


def _is_tied(codes: list[int], *, by_median: bool) -> bool:
    if len(set(codes)) < 2:
        return False
    if by_median:
        return codes[(len(codes) - 1) // 2] != codes[len(codes) // 2]
    (_, most), (_, next_most) = Counter(codes).most_common(2)
    return most == next_most
