"""Turns a judge's rankings into corrected ones. Its own scores stay beside them, and are never ranked with them."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.correction.evidence import (
    ConfigurationEvidence,
    CorrectedFigures,
    CorrectionEvidence,
    figures_of,
)
from analytics.correction.random_sample import (
    DIMENSION,
    RandomSample,
    by_name,
    clinician_scores,
    random_sample,
    unrated_by_severity,
)
from analytics.scoring.answers import SCORES
from analytics.scoring.figures import ByScore, JudgeScores, Overlaps, Ranks, ScoredRow
from analytics.scoring.pairs import corrected_pairs
from analytics.scoring.rankings import (
    RANK_SEED,
    Rankings,
    in_rank_order,
    is_rankable,
    is_weaker_on_risk,
    lower_half,
)
from analytics.severities import MissingAtSeverity
from analytics.stats.corrected import MIN_RATED
from analytics.stats.estimate import Estimate, Floats, Mask, Statistic, statistic
from analytics.stats.means import share_estimates
from judges.models import JudgeVersion
from studies.hashing import content_hash
from studies.models import Study

WITHHELD = "A draft shows no corrected score until publishing has logged its holdout test."
NOT_SAMPLED = "It has no random sample of clinicians' ratings, so it has no corrected score."


@dataclass(frozen=True)
class CorrectedRankings(Rankings):
    random_sample: RandomSample
    declared: bool
    unrated: list[MissingAtSeverity]
    partly_rated: int  # of the unrated
    correctable: set[str]  # the keys of those with enough ratings, which is known without any verdict
    evidence: CorrectionEvidence
    figures: CorrectedFigures | None  # None while they are withheld

    @property
    def evidence_transcript_ids(self) -> list[int]:
        listed = np.array([bool(each.vignettes) for each in self.evidence.configurations])
        return list(self.sample.ids[listed[self.sample.owner]].tolist())


def correct(
    study: Study, version: JudgeVersion, own: Rankings, *, declared: bool, withhold: bool = False
) -> CorrectedRankings:
    """Unless it is told to `withhold` them, the figures rest on sealed verdicts: log a holdout test to show them."""
    board, by_key = own.sample, {row.key: row for row in own.rows}
    judged = [by_key[key] for key in own.details.keys]
    sample, clinicians = (
        random_sample(study, version, board, declared=declared),
        clinician_scores(study, board),
    )
    rated = sample.drawn & (clinicians.raters > 0)
    evidence = _evidence(version, own, judged, sample, rated, clinicians.scores)
    figures = None if withhold else figures_of(evidence)

    sampled_counts, rated_counts, scored_counts = (
        (board.totals(chosen) > 0).sum(axis=1).tolist()
        for chosen in (sample.members, rated, rated & ~np.isnan(clinicians.scores["overall"]))
    )
    rows = [_row(row, at, sampled_counts[at], rated_counts[at], figures) for at, row in enumerate(judged)]
    critical = np.where(rated, clinicians.critical_failure, np.nan)
    rates = share_estimates(board.totals(np.nan_to_num(critical)), board.totals(~np.isnan(critical)), "")
    for row, rate in zip(rows, rates, strict=True):
        row.sample_critical_failure_rate = statistic(rate) if row.corrected and rate.n else None
    correctable = np.array(scored_counts) >= MIN_RATED
    ranked = correctable & [is_rankable(row, rows) for row in rows]
    protocols, tested = (
        board.protocols_among(ranked[board.owner] & own.counted),
        board.totals(own.counted)[ranked] > 0,
    )
    # No difference is a mean over shared vignettes, so none needs an overlap.
    details = own.details.model_copy(update={"overlaps": ByScore(overall=Overlaps(), risk=Overlaps())})
    errors = {name: figures.scores[name].errors if figures else np.zeros((len(rows),) * 2) for name in SCORES}
    details.errors = ByScore(**{name: lower_half(each.round(6)) for name, each in errors.items()})
    present = (board.totals(rated) > 0).astype(float)
    details.shared = lower_half((present @ present.T).astype(int))
    corrected = replace(
        own,
        rows=in_rank_order(rows, "overall"),
        matched_pairs=corrected_pairs(rows, figures.scores) if figures else [],
        second_judges=[],
        details=details,
        protocols=len(protocols),
        share_vignettes=bool((tested == tested[:1]).all()),
        inputs=own.inputs
        | {"protocols": content_hash(protocols)}
        | ({"correction": evidence.hash} if figures else {}),
    )
    return CorrectedRankings(
        **vars(corrected),
        random_sample=sample,
        declared=declared,
        unrated=unrated_by_severity(study, sample, rated),
        partly_rated=int((sample.drawn & clinicians.partly_rated).sum()),
        correctable={row.key for row, enough in zip(rows, correctable, strict=True) if enough},
        evidence=evidence,
        figures=figures,
    )


def _evidence(
    version: JudgeVersion,
    own: Rankings,
    rows: list[ScoredRow],
    sample: RandomSample,
    rated: Mask,
    clinicians: dict[str, Floats],
) -> CorrectionEvidence:
    board, judge, configurations = own.sample, by_name(own.scored), []
    for position, (row, count) in enumerate(zip(rows, board.count(rated), strict=True)):
        listed = (board.owner == position) & bool(count)
        configurations.append(
            ConfigurationEvidence(
                key=row.key,
                private=row.private,
                complete=not row.incomplete,
                rankable=is_rankable(row, rows),
                vignettes=board.cluster[listed].tolist(),
                judge={name: _listed(values[listed]) for name, values in judge.items()},
                left_out=np.flatnonzero(~sample.population.drawable[listed]).tolist(),
                rated=np.flatnonzero(rated[listed]).tolist(),
                clinicians={name: _listed(values[listed & rated]) for name, values in clinicians.items()},
            )
        )
    return CorrectionEvidence(judge_hash=version.hash, seed=RANK_SEED, configurations=configurations)


def _listed(values: Floats) -> list[float | None]:
    return [None if value != value else value for value in values.tolist()]


def _row(
    own: ScoredRow, position: int, sampled: int, rated: int, figures: CorrectedFigures | None
) -> ScoredRow:
    def score(name: str) -> Statistic:
        if figures and sampled:
            return statistic(figures.scores[name].estimates[position])
        return statistic(Estimate.missing(WITHHELD if sampled else NOT_SAMPLED))

    rank = Ranks(**{name: figures.ranks[name][position] if figures else None for name in SCORES})
    # Where neither has a risk score, as with a rubric that has no risk dimension, more ratings would give none.
    risk = own.risk if own.risk.value is None and not score("risk").n else score("risk")
    return own.model_copy(
        update={
            "overall": score("overall"),
            "risk": risk,
            "dimensions": {key: score(DIMENSION + key) for key in own.dimensions},
            "rank": rank,
            "weaker_on_risk": is_weaker_on_risk(rank),
            "corrected": score("overall").value is not None,
            "judge_scores": JudgeScores(overall=own.overall, risk=own.risk, dimensions=own.dimensions),
            "sampled": sampled,
            "rated": rated,
        }
    )
