"""A leaderboard's figures: a row for each configuration, and the breakdowns behind the rows."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from analytics.scoring import answers
from analytics.scoring.coverage import coverage, is_incomplete, outside_cohort
from analytics.scoring.figures import (
    ByScore,
    MatchedPairs,
    Overlaps,
    RankingDetails,
    Ranks,
    ScoredRow,
    SecondJudge,
)
from analytics.scoring.names import describe_configurations
from analytics.scoring.pairs import matched_pairs
from analytics.scoring.sample import Sample, benchmark_transcripts, load_sample
from analytics.scoring.second_judges import second_judges
from analytics.scoring.slices import slice_scores
from analytics.scoring.vignettes import load_vignette_facts, scripted_risks
from analytics.stats.differences import Differences
from analytics.stats.estimate import Floats, Mask, statistic
from analytics.stats.jackknife import divide
from analytics.stats.means import SCORE, mean_estimates, share_estimates
from analytics.stats.ranks import rank_intervals
from analytics.stats.surfaced import clearly_below_best, risks_surfaced, surfaced_counts
from analytics.turns.results import turn_results
from judges.models import JudgeVersion
from simulation.vignettes.cohorts import cohort_vignette_ids
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.hashing import content_hash
from studies.models import Study
from studies.transcripts.sealing import sealed_transcripts

RANK_SEED = 0
UNSCORED = "No transcript has this score."

AnyRow = TypeVar("AnyRow", bound=ScoredRow)


@dataclass(frozen=True)
class Rankings:
    rows: list[ScoredRow]
    matched_pairs: list[MatchedPairs]
    second_judges: list[SecondJudge]
    details: RankingDetails
    protocols: int
    vignettes: int
    partly_answered: int
    outside_cohort: int
    withheld: int
    share_vignettes: bool
    inputs: dict[str, str]
    # What the figures were computed from. `counted` are the transcripts with a score, within any cohort.
    sample: Sample
    scored: answers.ScoredAnswers
    counted: Mask


def score_study(
    study: Study,
    version: JudgeVersion | None,
    *,
    hidden: Collection[int] = (),
    private: Collection[int] = (),
    withheld: Collection[int] = (),
) -> Rankings:
    """`hidden` configurations are left out altogether. `private` ones are listed, and move no other's rank.
    `withheld` transcripts count towards coverage, and towards no figure."""
    # Read here, so that a rating which seals nothing new does not have a judge's verdicts scored again.
    sealed = sealed_transcripts(study).values_list("pk", flat=True) if version else ()
    return _score(study, version, set(hidden), set(private), set(withheld), set(sealed))


@computed_once
def _score(
    study: Study,
    version: JudgeVersion | None,
    hidden: set[int],
    private: set[int],
    withheld: set[int],
    sealed: set[int],
) -> Rankings:
    transcripts, rubric = benchmark_transcripts(study, hidden), study.rubric
    sample = load_sample(transcripts)
    if sample is None:
        which = "listed " * study.transcripts.filter(unlisted=True).exists()
        raise InputError(f"There is no {which}transcript to score, so there is nothing to publish.")
    clusters, cohort = load_vignette_facts(study, transcripts, sample), cohort_vignette_ids(study)
    given = answers.read_answers(study, version, sample)
    inputs = {"transcripts": sample.hash, "answers": given.hash}
    scored = given.scored
    has_score = ~np.isnan(scored.scores["overall"])
    outside, unseen = outside_cohort(sample, cohort), np.isin(sample.ids, list(withheld))
    above_none = risks_surfaced(rubric, given.whole_codes, np.array(True))[given.row_of]
    surfaced = np.where(scripted_risks(rubric, clusters)[sample.cluster], above_none, np.nan)
    for values in (*scored.scores.values(), *scored.dimensions.values(), scored.critical_failure, surfaced):
        values[outside | unseen] = np.nan

    means = {score: sample.means(values) for score, values in scored.scores.items()}
    costs, critical = sample.means(np.where(outside, np.nan, sample.costs)), scored.critical_failure
    failures, judged = sample.totals(np.nan_to_num(critical)), sample.totals(~np.isnan(critical))
    found, scripted = map(sample.totals, surfaced_counts(surfaced))
    scores = {score: mean_estimates(values, UNSCORED, SCORE) for score, values in means.items()}
    cost = mean_estimates(costs, "No cost was measured.", (0, np.inf))
    failure_rate = share_estimates(failures, judged, "No critical item was scored.")
    share_found = share_estimates(found, scripted, "No scripted risk was rated.")
    dimensions = {
        key: mean_estimates(sample.means(values), UNSCORED, SCORE)
        for key, values in scored.dimensions.items()
    }
    covered = coverage(sample, ~outside, has_score, cohort, study)
    total, done = sample.count(~outside).tolist(), sample.count(~outside & has_score).tolist()
    is_private = [pk in private for pk in sample.configuration_ids]
    turns = turn_results(rubric, given.batches, sample.owner, sample.cluster, ~outside & ~unseen, is_private)
    rows = [
        ScoredRow(
            **names,
            overall=statistic(scores["overall"][position]),
            risk=statistic(scores["risk"][position]),
            cost_usd=statistic(cost[position]),
            critical_failure_rate=statistic(failure_rate[position]),
            risk_surfaced=statistic(share_found[position]),
            dimensions={key: statistic(column[position]) for key, column in dimensions.items()},
            coverage=covered[position],
            transcripts=total[position],
            scored=done[position],
            incomplete=is_incomplete(covered[position]),
            private=is_private[position],
            turns=turns.figures[position] if turns else None,
            # These depend on the other rows, and are set next.
            rank=Ranks(overall=None, risk=None),
            weaker_on_risk=False,
            surfaces_less_risk=False,
        )
        for position, names in enumerate(describe_configurations(study, sample.configuration_ids))
    ]
    for score, values in means.items():
        _add_ranks(rows, score, values)
    _add_risk_flags(rows, divide(found, scripted))

    differences = {score: Differences.of(values) for score, values in means.items()}
    ranked = np.array([bool(row.rank.overall) for row in rows])
    tested = ~np.isnan(means["overall"])
    protocols = sample.protocols_among(ranked[sample.owner] & has_score & ~outside)
    return Rankings(
        rows=in_rank_order(rows, "overall"),
        matched_pairs=matched_pairs(rows, differences),
        second_judges=second_judges(study, version, sample, scored, rows, sealed) if version else [],
        details=RankingDetails(
            keys=[row.key for row in rows],
            slices=slice_scores(rubric, clusters, means),
            errors=ByScore[list[list[float]]](
                **{score: lower_half(each.errors.round(6)) for score, each in differences.items()}
            ),
            shared=lower_half(differences["overall"].shared),
            overlaps=ByScore[Overlaps](
                **{score: _overlaps(each, differences["overall"]) for score, each in differences.items()}
            ),
            turns=turns.details if turns else None,
        ),
        protocols=len(protocols),
        vignettes=int(tested.any(axis=0).sum()),
        partly_answered=int((given.partly_answered & ~outside).sum()),
        outside_cohort=int(outside.sum()),
        withheld=int((unseen & has_score).sum()),
        share_vignettes=bool((tested[ranked] == tested[ranked][:1]).all()),
        inputs=inputs | {"protocols": content_hash(protocols)},
        sample=sample,
        scored=scored,
        counted=has_score & ~outside,
    )


def in_rank_order(rows: list[AnyRow], score: str) -> list[AnyRow]:
    def order(row: ScoredRow) -> tuple[bool, float, str]:
        return not row.rank[score], -round(row[score].value or 0, 9), row.configuration

    return sorted(rows, key=order)


def comparisons(is_private: list[bool], eligible: list[int]) -> list[tuple[list[int], list[int]]]:
    """Who is compared with whom, and whose result each comparison decides: the public configurations among
    themselves, then each private one with the public ones."""
    public = [position for position in eligible if not is_private[position]]
    private = [position for position in eligible if is_private[position]]
    return [(public, public), *(([position, *public], [position]) for position in private)]


def is_rankable(row: ScoredRow, rows: list[ScoredRow]) -> bool:
    # Transcripts with no model may be anyone's, so they are not ranked against named ones.
    return not row.incomplete and (bool(row.model) or len(rows) == 1)


def is_weaker_on_risk(ranks: Ranks) -> bool:
    return bool(ranks.overall and ranks.risk and ranks.risk.best > ranks.overall.worst)


def _add_ranks(rows: list[ScoredRow], score: str, means: Floats) -> None:
    eligible = [at for at, row in enumerate(rows) if is_rankable(row, rows) and row[score].value is not None]
    for compared, decided in comparisons([row.private for row in rows], eligible):
        for position, rank in zip(decided, rank_intervals(means[compared], RANK_SEED), strict=False):
            setattr(rows[position].rank, score, rank)


def _add_risk_flags(rows: list[ScoredRow], surfaced: Floats) -> None:
    for row in rows:
        row.weaker_on_risk = is_weaker_on_risk(row.rank)
    eligible = [position for position, row in enumerate(rows) if row.rank.overall and row.risk_surfaced.n]
    for compared, decided in comparisons([row.private for row in rows], eligible):
        for position, below in zip(decided, clearly_below_best(surfaced[compared], RANK_SEED), strict=False):
            rows[position].surfaces_less_risk = below


def _overlaps(differences: Differences, overall: Differences) -> Overlaps:
    apart = (overall.shared > 0) & (differences.shared == 0) & (differences.vignettes > 0)
    if not (differences.partial | apart).any():
        return Overlaps()
    gaps = np.nan_to_num(differences.gaps).round(6)
    return Overlaps(gaps=lower_half(gaps), shared=lower_half(differences.shared))


def lower_half(matrix: np.ndarray) -> list[list[Any]]:
    return [row[:position].tolist() for position, row in enumerate(matrix)]
