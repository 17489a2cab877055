"""Ties and flags: which transcripts need a decision, who may make it, and recording it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import QuerySet
from django.utils.translation import gettext, gettext_noop

from annotate.decisions import CurrentDecision, EffectiveRating
from annotate.effective_ratings import by_transcript, current_decisions, effective_ratings
from annotate.models import Adjudication, Assignment
from annotate.questions import title_of
from annotate.rules import rules_of
from annotate.rulings import Rulings, is_tied, settle
from annotate.unfinished import awaiting_a_rater, being_rated
from studies.accounts.models import User
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.codes import UNANSWERED, pack, unpack
from studies.rubrics.rubric import Cell
from studies.transcripts.turns import rubric_for

UNFINISHED = gettext_noop("A rater is still working on this transcript, so it cannot be decided yet.")


@dataclass(frozen=True)
class Dispute:
    transcript_id: int
    ratings: list[EffectiveRating]
    rating_ids: list[int]
    ties: list[Cell]
    flagged: bool
    current: CurrentDecision | None
    is_open: bool
    # False until its raters have finished, since the next rating may break the tie.
    is_ready: bool

    @property
    def decision(self) -> Adjudication | None:
        return self.current.decision if self.current else None


def disputes_for(
    study: Study, user: User | None = None, *, ready_only: bool = True, only: int | None = None
) -> dict[int, Dispute]:
    """By transcript, those that this person may decide. With no person, all of them. `only` names one transcript."""
    rules, decisions = rules_of(study), current_decisions(study, transcript_id=only)
    work = study.assignments.all() if only is None else study.assignments.filter(transcript=only)
    barred = set(work.exclude(transcript__erased_at=None).values_list("transcript", flat=True))
    if user and not rules.raters_may_adjudicate:
        barred |= _rated_by(work, user)
    blind = by_transcript(effective_ratings(study, transcript_id=only, with_unlisted=True))
    latest = by_transcript(effective_ratings(study, blind=False, transcript_id=only, with_unlisted=True))
    ties = {pk: _ties(study, blind[pk]) for pk in latest if pk not in barred}
    flagged = {pk for pk in ties if any(rating.flagged for rating in latest[pk] + blind[pk])}
    undecided = {pk for pk in ties if (ties[pk] or pk in flagged) and pk not in decisions}
    unfinished = (
        set() if rules.closed_at else being_rated(study, work) | awaiting_a_rater(study, undecided, user)
    )
    return {
        pk: Dispute(
            transcript_id=pk,
            ratings=blind[pk] or latest[pk],
            rating_ids=[rating.id for rating in latest[pk]],
            ties=ties[pk],
            flagged=pk in flagged,
            current=decisions.get(pk),
            is_open=pk in undecided or _is_reopened(study, decisions.get(pk), blind[pk], pk in flagged),
            is_ready=pk not in unfinished,
        )
        for pk in ties
        if not (ready_only and pk in unfinished)
    }


def decide(
    study: Study,
    user: User,
    transcript_id: int,
    seen: list[int],
    answers: Mapping[str, str],
    reason: str,
    *,
    replaces: int | None = None,
) -> Adjudication:
    """`seen` is the ratings that the adjudicator was shown, and `replaces` the decision, if there was one."""
    rubric = rubric_for(study.rubric, transcript_id)
    with locked(study):
        # If its questions changed while this waited, the ratings are no longer those that were seen.
        study.refresh_rubric()
        dispute = disputes_for(study, user, only=transcript_id).get(transcript_id)
        if dispute is None or dispute.rating_ids != seen:
            raise InputError(
                gettext("The ratings of this transcript have changed. Read them again before you decide.")
            )
        if dispute.decision and dispute.decision.pk != replaces:
            raise InputError(
                gettext(
                    "This dispute was decided while you had it open, so your decision is not recorded. "
                    "What you entered is still below. Record it again to replace that decision."
                )
            )
        for key, answer in answers.items():
            if key not in rubric.cell or answer not in rubric.cell[key].choices:
                raise InputError(f"{answer!r} is not an answer to {key}.")
        rulings = rulings_on(study, dispute, answers)
        if ties := [title_of(cell) for cell in rulings.undecided if cell in dispute.ties]:
            raise InputError("\n".join([gettext("Decide every tie. Still open:"), *ties]))
        if opened := [cell.title for cell in rulings.undecided if cell in rulings.opened]:
            raise InputError(
                gettext(
                    "Not recorded yet. Your ruling opens questions that too few raters were asked: %(count)d. "
                    "Answer them below, and record the decision again."
                )
                % {"count": len(opened)}
            )
        if not reason.strip():
            raise InputError(gettext("Give the reason for your decision."))
        return Adjudication.objects.create(
            transcript_id=transcript_id,
            adjudicator=user,
            rubric_version_id=study.rated_version_id,
            rating_ids=seen,
            packed=pack(rulings.codes),
            reason=reason.strip().replace("\0", ""),
            also_rated=bool(_rated_by(study.assignments.filter(transcript=transcript_id), user)),
        )


def rulings_on(study: Study, dispute: Dispute, answers: Mapping[str, str]) -> Rulings:
    rows = [unpack(rating.packed) for rating in dispute.ratings]
    cells = _cells(study, dispute.ratings)
    given = [cell.choices.get(answers.get(cell.key, ""), UNANSWERED) for cell in cells]
    return settle(study.rubric, rows, given, median=study.median_consensus)


def disputed_cells(study: Study, dispute: Dispute) -> list[Cell]:
    """Where the raters gave different answers. A question that only some were asked is no dispute."""
    columns = zip(*(unpack(rating.packed) for rating in dispute.ratings), strict=True)
    return [
        cell
        for cell, codes in zip(_cells(study, dispute.ratings), columns, strict=True)
        if len({code for code in codes if cell.answer_key(code)}) > 1
    ]


def _is_reopened(
    study: Study, current: CurrentDecision | None, blind: list[EffectiveRating], flagged: bool
) -> bool:
    """A decision that was carried over may leave something that it did not see."""
    if current is None or current.decision.basis is None:
        return False
    rows = [unpack(rating.packed) for rating in blind]
    rulings = settle(study.rubric, rows, unpack(current.packed), median=study.median_consensus)
    return bool(rulings.undecided) or current.newly_flagged or (flagged and current.lost_rulings)


def _rated_by(work: QuerySet[Assignment], user: User) -> set[int]:
    return set(work.filter(rater=user, ratings__revision__isnull=False).values_list("transcript", flat=True))


def _cells(study: Study, ratings: list[EffectiveRating]) -> list[Cell]:
    """The ratings are of one transcript, so their rows are of one length."""
    return study.rubric.for_width(len(ratings[0].packed)).cells if ratings else []


def _ties(study: Study, ratings: list[EffectiveRating]) -> list[Cell]:
    columns, median = zip(*(rating.packed for rating in ratings), strict=True), study.median_consensus
    return [
        cell
        for cell, column in zip(_cells(study, ratings), columns, strict=False)
        if column.count(column[0]) < len(column) and _is_tied(cell, column, median)
    ]


# A large panel gives each question the same few sets of answers again and again.
@lru_cache(maxsize=20_000)
def _is_tied(cell: Cell, packed: tuple[str, ...], median: bool) -> bool:
    return is_tied(cell, unpack("".join(packed)), median=median)
