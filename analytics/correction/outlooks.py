"""What the ratings so far say about each configuration's corrected scores. No sealed verdict is read."""

from dataclasses import dataclass

import numpy as np

from analytics.correction.population import Population
from analytics.correction.random_sample import ClinicianScores
from analytics.scoring.answers import SCORES, read_answers
from analytics.stats.estimate import Floats
from analytics.stats.jackknife import divide
from analytics.stats.sample_size import (
    ASSUMED_SPREAD,
    MIN_EVIDENCE,
    Outlook,
    levels,
    unexplained_shares,
    variances,
)
from analytics.stats.scores import mean_of_known
from judges.models import JudgeVersion
from studies.models import Study
from studies.transcripts.sealing import sealed_transcripts


@dataclass(frozen=True, eq=False)
class Outlooks:
    by_configuration: list[dict[str, Outlook]]  # by score
    judge_scores: Floats  # each configuration's overall one, for choosing contenders
    assumptions: list[str]


def outlooks_of(
    study: Study, version: JudgeVersion, population: Population, rated: ClinicianScores
) -> Outlooks:
    board, sealed = population.board, population.among(sealed_transcripts(study).values_list("pk", flat=True))
    scored = read_answers(study, version, board).scored
    judge = {name: np.where(sealed | ~population.drawable, np.nan, scored.scores[name]) for name in SCORES}
    vignettes = np.bincount(board.owner[population.order], minlength=len(board.configuration_ids)).tolist()
    found: list[dict[str, Outlook]] = [{} for _ in vignettes]
    assumptions = []
    for name in SCORES if study.rubric.risk_dimensions else SCORES[:1]:
        y, f = rated.scores[name], judge[name]
        # Even on an unsealed holdout, the judge against the clinicians would be a holdout test.
        both = population.tuning & ~np.isnan(y) & ~np.isnan(f)
        spread = variances(board.means(y))
        unexplained = unexplained_shares(*(board.means(np.where(both, each, np.nan)) for each in (y, f)))
        if spread is None:
            spread = np.full(len(found), ASSUMED_SPREAD**2)
            assumptions.append(
                f"There are too few ratings to say how much {name} scores vary, so the plan assumes a standard "
                f"deviation of {ASSUMED_SPREAD:.0f} points. Plan again once the sample is rated."
            )
        elif unexplained is None:
            assumptions.append(
                f"Too few rated tuning transcripts, outside the judge's own training, have its {name} score. So "
                "the plan assumes that the judge saves no ratings."
            )
        applies = np.fmin(
            _applies(population, y, rated.scores["overall"]), _applies(population, f, judge["overall"])
        )
        for at, (own, level) in enumerate(zip(found, levels(board.means(y)), strict=True)):
            left = 1.0 if unexplained is None else float(unexplained[at])
            own[name] = Outlook(vignettes[at], float(spread[at]), left, float(applies[at]), *level)
    return Outlooks(found, mean_of_known(board.means(judge["overall"]), axis=1), assumptions)


def _applies(population: Population, scores: Floats, overall: Floats) -> Floats:
    """For each configuration, the share of its scored transcripts that have this score, drawn towards the study's."""
    have, scored = (population.board.count(~np.isnan(each)) for each in (scores, overall))
    pooled = have.sum() / scored.sum() if scored.sum() >= MIN_EVIDENCE else 1.0
    return divide(have + MIN_EVIDENCE * pooled, scored + MIN_EVIDENCE)
