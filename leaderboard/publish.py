"""Publishing: scores go out as validated only when the evidence for their scorer allows it."""

from collections.abc import Collection

from django.conf import settings
from django.utils import timezone

from analytics.calibration import calibrate, current_calibration
from analytics.scoring import Rankings, score_study
from analytics.scoring.rankings import RANK_SEED
from analytics.stats.estimate import Json
from annotate.panel_summary import describe_panel
from audits.publishing import aggregates_for
from judges.models import Judge
from judges.versions import require_current_rubric
from leaderboard.limitations import limitations_of
from leaderboard.models import Snapshot
from leaderboard.partners import owners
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
) -> Snapshot:
    """Publishes the judge's scores, or with no judge the clinicians': to everyone, or to one partner."""
    if provisional_reason is not None:
        provisional_reason = public_text(
            provisional_reason, "A provisional leaderboard needs a written reason."
        )
    rankings = _score(study, judge, partner)
    if judge:
        calibration = current_calibration(study, judge) or calibrate(study, judge, actor)
        evidence = judge_validation(study, judge, calibration)
    else:
        evidence = clinician_validation(study)
    snapshot = _assemble(study, rankings, evidence, partner, provisional_reason)
    if (objections := snapshot.content["objections"]) and not provisional_reason:
        raise Refusal(
            f"Publishing is refused. {' '.join(objections)} With a written reason, it can go out as provisional."
        )
    snapshot.status = Snapshot.Status.PROVISIONAL if provisional_reason else Snapshot.Status.VALIDATED
    snapshot.published_by = actor
    snapshot.save()
    return snapshot


def draft(study: Study, judge: Judge | None, partner: User | None = None) -> Snapshot:
    """What publishing would give, unsaved. It takes no look at the holdout: unless a calibration stands, whose
    look is in the log already, it has no figure of the gate and none from a sealed transcript."""
    if judge is None:
        return _assemble(study, _score(study, None, partner), clinician_validation(study), partner)
    calibration = current_calibration(study, judge)
    sealed = [] if calibration else list(sealed_transcripts(study).values_list("pk", flat=True))
    rankings = _score(study, judge, partner, sealed)
    return _assemble(study, rankings, judge_validation(study, judge, calibration), partner)


def _score(
    study: Study, judge: Judge | None, partner: User | None, withheld: Collection[int] = ()
) -> Rankings:
    if judge:
        require_current_rubric(study, judge)
    owned = owners(study)
    private = {pk for pk, owner in owned.items() if partner and owner == partner.pk}
    if partner and not private:
        raise InputError(
            f"No configuration is private to {partner.username}, so there is nothing to show them."
        )
    version = judge.version if judge else None
    rankings = score_study(study, version, hidden=owned.keys() - private, private=private, withheld=withheld)
    if not any(row["scored"] for row in rankings.rows):
        scorer = f"The judge {judge.name!r} has" if judge else "Clinicians have"
        raise InputError(f"{scorer} scored no transcript yet, so there is nothing to publish.")
    return rankings


def _assemble(
    study: Study, rankings: Rankings, evidence: Validation, partner: User | None, reason: str | None = None
) -> Snapshot:
    objections = list(evidence.objections)
    if rankings.protocols > 1:
        objections.append(
            f"The conversations were made under {rankings.protocols} different protocols, such as different "
            "simulated patients, so the configurations did not sit the same test."
        )
    audits = aggregates_for(study)
    return Snapshot(
        study=study,
        slug=study.slug,
        title=study.title,
        synthetic=study.synthetic,
        status=Snapshot.DRAFT,
        partner=partner,
        calibration=evidence.calibration,
        published_at=timezone.now(),
        content={
            "provisional_reason": reason,
            "objections": objections,
            "scorer": evidence.scorer,
            "panel": describe_panel(study),
            "rubric": _describe_rubric(study),
            "vignettes": rankings.vignettes,
            "limits": limitations_of(rankings, evidence.scorer),
            "declaration": declaration_of(study),
            "inputs": rankings.inputs | (evidence.calibration.inputs if evidence.calibration else {}),
            "code_version": settings.VERSION,
            "seed": RANK_SEED,
            "rows": [row | {"audits": audits.configurations.get(row["key"], [])} for row in rankings.rows],
            "matched_pairs": rankings.matched_pairs,
            "second_judges": rankings.second_judges,
            "judge_audits": audits.judges.get(evidence.scorer.get("version", ""), []),
        },
        details=rankings.details,
    )


def _describe_rubric(study: Study) -> Json:
    dimensions = [
        {"key": dimension.key, "title": dimension.title or dimension.key, "risk": dimension.risk}
        for dimension in study.rubric.dimensions
    ]
    return {"name": study.rubric.name, "hash": study.rubric_version.hash, "dimensions": dimensions}
