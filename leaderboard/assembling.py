"""Puts a snapshot together from its rankings and its scorer's validation. Nothing is saved here."""

from django.conf import settings
from django.utils import timezone

from analytics.scoring import Rankings
from analytics.scoring.figures import ScoredRow
from analytics.scoring.rankings import RANK_SEED
from analytics.turns.validation import clinician_checks, judge_checks, marked
from annotate.panel_summary import describe_panel
from audits.publishing import aggregates_for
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
from leaderboard.omissions import omissions_in
from leaderboard.statements import declaration_of
from leaderboard.validation import Validation
from studies.accounts.models import User
from studies.editions import has_only_inherited
from studies.models import Study


def objections_to(study: Study, rankings: Rankings, validation: Validation) -> list[str]:
    objections = list(validation.objections)
    if rankings.protocols > 1:
        objections.append(
            f"The conversations were made under {rankings.protocols} different protocols, such as different "
            "simulated patients, so the configurations did not take the same test."
        )
    if has_only_inherited(study):
        objections.append(
            "This edition has no transcripts of its own, so these scores rest on the part of an earlier "
            "edition's that it inherited."
        )
    return objections


def assemble(
    study: Study, rankings: Rankings, validation: Validation, partner: User | None, reason: str | None = None
) -> Snapshot:
    audits, scorer = aggregates_for(study), validation.scorer
    of_judge = audits.judges.get(scorer.version, []) if isinstance(scorer, JudgeScorer) else []
    objections = objections_to(study, rankings, validation)
    checks = (
        judge_checks(study, validation.calibration)
        if isinstance(scorer, JudgeScorer)
        else clinician_checks(study)
    )

    def marked_row(row: ScoredRow) -> ScoredRow:
        is_validated = not (objections or reason)
        return row.model_copy(update={"turns": marked(row.turns, checks, is_validated)}) if row.turns else row

    content = SnapshotContent(
        provisional_reason=reason,
        objections=objections,
        scorer=scorer,
        panel=PublishedPanel(**describe_panel(study)),
        rubric=_describe_rubric(study),
        vignettes=rankings.vignettes,
        limits=[*omissions_in(study, rankings), *limitations_of(rankings, validation)],
        declaration=PublishedDeclaration(**declaration_of(study)),
        inputs=rankings.inputs | (validation.calibration.inputs if validation.calibration else {}),
        code_version=settings.VERSION,
        seed=RANK_SEED,
        rows=[
            Row(
                **dict(marked_row(row)),
                audits=[PublishedAudit(**each) for each in audits.configurations.get(row.key, [])],
            )
            for row in rankings.rows
        ],
        matched_pairs=rankings.matched_pairs,
        paired_on_shared=True,
        second_judges=rankings.second_judges,
        judge_audits=[PublishedAudit(**each) for each in of_judge],
        turn_checks=checks,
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
