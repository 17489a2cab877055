"""Publishing: scores go out as validated only when nothing objects to their scorer."""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from analytics.calibration import calibrate, current_calibration
from analytics.correction.rankings import CorrectedRankings, correct
from analytics.scoring import Rankings, score_study
from analytics.thresholds import record_thresholds
from analytics.turns.figures import measures_of
from judges.models import Judge
from judges.versions import require_current_rubric
from leaderboard.assembling import assemble, objections_to
from leaderboard.content import (
    JudgeScorer,
)
from leaderboard.corrected_validation import corrected_validation, nothing_to_correct
from leaderboard.models import Correction, Snapshot
from leaderboard.partners import hidden_from, owners
from leaderboard.statements import public_text
from leaderboard.validation import (
    Validation,
    clinician_validation,
    count_holdout_tests,
    holdout_log,
    judge_validation,
)
from studies.accounts.models import User
from studies.advice import Advice, prefixed
from studies.committed_imports import finish_import, has_import_since
from studies.computed.cache import afresh, computed_once
from studies.errors import InputError, Refusal
from studies.holdout import log_holdout_test
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.sealing import sealed_transcripts

CORRECTED_ROUTE = "publishing corrected scores"
UNSCORED = Advice(
    "The rubric scores nothing, so there is no ranking to publish.",
    "Its results are under Explore > Turn by turn.",
    command="`calibrant turns` shows its turn-by-turn results.",
)


@afresh()
def publish(
    study: Study,
    judge: Judge | None,
    provisional_reason: str | None = None,
    actor: User | None = None,
    partner: User | None = None,
    *,
    rankings: Rankings | None = None,
    corrected: bool = False,
    random_sample: bool = False,
) -> Snapshot:
    """Publishes the judge's scores, or with no judge the clinicians': to everyone, or to one partner.

    `corrected` corrects the judge's by a random sample of ratings: Calibrant's own draws or, with `random_sample`,
    the imported ratings, which the study thereby declares to be one.

    A caller that has looked at `rankings_for` first passes them on, so that what it saw is what goes out.
    """
    if provisional_reason is not None:
        provisional_reason = public_text(
            provisional_reason, "A provisional leaderboard needs a written reason."
        )
    if not rankings:
        study.import_committed_at = finish_import(study)
    rankings = rankings or rankings_for(
        study, judge, partner, corrected=corrected, random_sample=random_sample
    )
    if judge and isinstance(rankings, CorrectedRankings):
        return _publish_corrected(study, judge, rankings, provisional_reason, actor, partner)
    if judge:
        calibration = current_calibration(study, judge) or calibrate(study, judge, actor)
        validation = judge_validation(study, judge, calibration, partner)
    else:
        validation = clinician_validation(study)
    _refuse_unless_provisional(study, rankings, validation, provisional_reason)
    return _save(
        study, assemble(study, rankings, validation, partner, provisional_reason), provisional_reason, actor
    )


def _publish_corrected(
    study: Study,
    judge: Judge,
    rankings: CorrectedRankings,
    reason: str | None,
    actor: User | None,
    partner: User | None,
) -> Snapshot:
    if problem := nothing_to_correct(rankings):
        raise Refusal(prefixed("Publishing is refused. ", problem))
    validation = corrected_validation(study, judge, rankings, partner)
    _refuse_unless_provisional(study, rankings, validation, reason)
    with locked(study):
        record_thresholds(study, actor)
        log_holdout_test(study, actor, judge=judge.name, version=judge.version.hash, route=CORRECTED_ROUTE)
    assert isinstance(validation.scorer, JudgeScorer)
    validation.scorer.holdout_log = log = holdout_log(study)
    validation.scorer.holdout_looks = count_holdout_tests(log)
    snapshot = assemble(study, rankings, validation, partner, reason)
    with transaction.atomic():
        Correction.objects.create(
            snapshot=_save(study, snapshot, reason, actor),
            judge_version=judge.version,
            evidence=rankings.evidence.as_json(),
            transcript_ids=rankings.evidence_transcript_ids,
        )
    return snapshot


def _refuse_unless_provisional(
    study: Study, rankings: Rankings, validation: Validation, reason: str | None
) -> None:
    if (objections := objections_to(study, rankings, validation)) and not reason:
        raise Refusal(
            f"Publishing is refused. {' '.join(objections)} With a written reason, it can go out as provisional."
        )


def _save(study: Study, snapshot: Snapshot, reason: str | None, actor: User | None) -> Snapshot:
    if has_import_since(study, study.import_committed_at):
        raise Refusal("Publishing is refused. Transcripts were imported while it was scoring, so try again.")
    snapshot.status = Snapshot.Status.PROVISIONAL if reason else Snapshot.Status.VALIDATED
    snapshot.published_by = actor
    snapshot.save()
    return snapshot


def draft(
    study: Study,
    judge: Judge | None,
    partner: User | None = None,
    *,
    corrected: bool = False,
    random_sample: bool = False,
) -> Snapshot:
    """What publishing would give, unsaved. It makes no holdout test: unless there is a current calibration, whose
    test is in the log already, it has no figure of the gate and none from a sealed transcript. It has corrected
    scores only if these very ones have been published."""
    check_choices(judge, corrected, random_sample)
    snapshot = _draft(study, judge, partner, corrected, random_sample)
    snapshot.published_at = timezone.now()
    return snapshot


@computed_once
def _draft(
    study: Study, judge: Judge | None, partner: User | None, corrected: bool, random_sample: bool
) -> Snapshot:
    if judge is None:
        return assemble(study, rankings_for(study, None, partner), clinician_validation(study), partner)
    calibration = current_calibration(study, judge)
    sealed = [] if calibration else list(sealed_transcripts(study).values_list("pk", flat=True))
    if corrected:
        shown = _published_before(study, judge, partner, random_sample) or correct(
            study,
            judge.version,
            rankings_for(study, judge, partner, sealed),
            declared=random_sample,
            withhold=True,
        )
        return assemble(study, shown, corrected_validation(study, judge, shown, partner), partner)
    rankings = rankings_for(study, judge, partner, sealed)
    return assemble(study, rankings, judge_validation(study, judge, calibration, partner), partner)


def _published_before(
    study: Study, judge: Judge, partner: User | None, declared: bool
) -> CorrectedRankings | None:
    earlier = study.snapshots.filter(correction__judge_version=judge.version)
    if not (published := list(earlier.values_list("content__inputs", flat=True))):
        return None
    rankings = correct(study, judge.version, rankings_for(study, judge, partner), declared=declared)
    return rankings if rankings.inputs in published else None


def rankings_for(
    study: Study,
    judge: Judge | None,
    partner: User | None,
    withheld: Collection[int] = (),
    *,
    corrected: bool = False,
    random_sample: bool = False,
) -> Rankings:
    check_choices(judge, corrected, random_sample)
    if judge:
        require_current_rubric(study, judge)
    if not study.rubric.is_scored and measures_of(study.rubric):
        raise InputError(UNSCORED)
    hidden = hidden_from(study, partner)
    private = owners(study).keys() - hidden
    if partner and not private:
        raise InputError(
            f"No configuration is private to {partner.username}, so there is nothing to show them."
        )
    version = judge.version if judge else None
    rankings = score_study(study, version, hidden=hidden, private=private, withheld=withheld)
    if not any(row.scored for row in rankings.rows):
        scorer = f"The judge {judge.name!r} has" if judge else "Clinicians have"
        raise InputError(f"{scorer} scored no transcript yet, so there is nothing to publish.")
    return correct(study, version, rankings, declared=random_sample) if version and corrected else rankings


def check_choices(judge: Judge | None, corrected: bool, random_sample: bool) -> None:
    if corrected and not judge:
        raise InputError(
            Advice("Only a judge's scores can be corrected.", "Choose a judge.", command="Give --judge.")
        )
    if random_sample and not corrected:
        raise InputError(
            Advice(
                "A random sample is declared only for corrected scores.",
                "Tick both boxes, or neither.",
                command="Add --corrected, or leave out --random-sample.",
            )
        )
