"""Publishing: scores go out as validated only when nothing objects to their scorer."""

from collections.abc import Collection

from django.conf import settings
from django.utils import timezone

from analytics.calibration import calibrate, current_calibration
from analytics.scoring import Rankings, score_study
from analytics.scoring.rankings import RANK_SEED
from annotate.panel_summary import describe_panel
from audits.publishing import aggregates_for
from judges.models import Judge
from judges.versions import require_current_rubric
from leaderboard.content import (
    JudgeScorer,
    PublishedAudit,
    PublishedDeclaration,
    PublishedDimension,
    PublishedPanel,
    PublishedRubric,
    Row,
    SnapshotContent,
)
from leaderboard.limitations import limitations_of
from leaderboard.models import Snapshot
from leaderboard.partners import hidden_from, owners
from leaderboard.statements import declaration_of, public_text
from leaderboard.validation import Validation, clinician_validation, judge_validation
from studies.accounts.models import User
from studies.errors import InputError, Refusal
from studies.models import Study
from studies.transcripts.sealing import sealed_transcripts


def publish(
    study: Study,
    judge: Judge | None,
    provisional_reason: str | None = None,
    actor: User | None = None,
    partner: User | None = None,
    *,
    rankings: Rankings | None = None,
) -> Snapshot:
    """Publishes the judge's scores, or with no judge the clinicians': to everyone, or to one partner.

    A caller that has looked at `rankings_for` first passes them on, so that what it saw is what goes out.
    """
    if provisional_reason is not None:
        provisional_reason = public_text(
            provisional_reason, "A provisional leaderboard needs a written reason."
        )
    rankings = rankings or rankings_for(study, judge, partner)
    if judge:
        calibration = current_calibration(study, judge) or calibrate(study, judge, actor)
        validation = judge_validation(study, judge, calibration, partner)
    else:
        validation = clinician_validation(study)
    if (objections := _objections(rankings, validation)) and not provisional_reason:
        raise Refusal(
            f"Publishing is refused. {' '.join(objections)} With a written reason, it can go out as provisional."
        )
    snapshot = _assemble(study, rankings, validation, partner, provisional_reason)
    snapshot.status = Snapshot.Status.PROVISIONAL if provisional_reason else Snapshot.Status.VALIDATED
    snapshot.published_by = actor
    snapshot.save()
    return snapshot


def draft(study: Study, judge: Judge | None, partner: User | None = None) -> Snapshot:
    """What publishing would give, unsaved. It makes no holdout test: unless there is a current calibration, whose
    test is in the log already, it has no figure of the gate and none from a sealed transcript."""
    if judge is None:
        return _assemble(study, rankings_for(study, None, partner), clinician_validation(study), partner)
    calibration = current_calibration(study, judge)
    sealed = [] if calibration else list(sealed_transcripts(study).values_list("pk", flat=True))
    rankings = rankings_for(study, judge, partner, sealed)
    return _assemble(study, rankings, judge_validation(study, judge, calibration, partner), partner)


def rankings_for(
    study: Study, judge: Judge | None, partner: User | None, withheld: Collection[int] = ()
) -> Rankings:
    if judge:
        require_current_rubric(study, judge)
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
    return rankings


def _objections(rankings: Rankings, validation: Validation) -> list[str]:
    objections = list(validation.objections)
    if rankings.protocols > 1:
        objections.append(
            f"The conversations were made under {rankings.protocols} different protocols, such as different "
            "simulated patients, so the configurations did not take the same test."
        )
    return objections


def _assemble(
    study: Study, rankings: Rankings, validation: Validation, partner: User | None, reason: str | None = None
) -> Snapshot:
    audits, scorer = aggregates_for(study), validation.scorer
    of_judge = audits.judges.get(scorer.version, []) if isinstance(scorer, JudgeScorer) else []
    content = SnapshotContent(
        provisional_reason=reason,
        objections=_objections(rankings, validation),
        scorer=scorer,
        panel=PublishedPanel(**describe_panel(study)),
        rubric=_describe_rubric(study),
        vignettes=rankings.vignettes,
        limits=limitations_of(rankings, validation),
        declaration=PublishedDeclaration(**declaration_of(study)),
        inputs=rankings.inputs | (validation.calibration.inputs if validation.calibration else {}),
        code_version=settings.VERSION,
        seed=RANK_SEED,
        rows=[
            Row(
                **dict(row),
                audits=[PublishedAudit(**each) for each in audits.configurations.get(row.key, [])],
            )
            for row in rankings.rows
        ],
        matched_pairs=rankings.matched_pairs,
        paired_on_shared=True,
        second_judges=rankings.second_judges,
        judge_audits=[PublishedAudit(**each) for each in of_judge],
    )
    return Snapshot(
        study=study,
        slug=study.slug,
        title=study.title,
        synthetic=study.synthetic,
        status=Snapshot.DRAFT,
        partner=partner,
        calibration=validation.calibration,
        published_at=timezone.now(),
        content=content.as_json(),
        details=rankings.details.as_json(),
    )


def _describe_rubric(study: Study) -> PublishedRubric:
    dimensions = [
        PublishedDimension(key=dimension.key, title=dimension.title or dimension.key, risk=dimension.risk)
        for dimension in study.rubric.dimensions
    ]
    return PublishedRubric(name=study.rubric.name, hash=study.rubric_version.hash, dimensions=dimensions)
