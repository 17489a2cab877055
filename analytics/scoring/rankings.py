"""A leaderboard's figures: a row for each configuration, and the breakdowns behind the rows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from analytics.scoring import answers
from analytics.scoring.coverage import coverage, outside_cohort
from analytics.scoring.names import describe_configurations
from analytics.scoring.pairs import matched_pairs
from analytics.scoring.sample import Sample, benchmark_transcripts, load_sample
from analytics.scoring.second_judges import second_judges
from analytics.scoring.slices import slice_scores
from analytics.scoring.vignettes import load_vignette_facts, scripted_risks
from analytics.stats.contrasts import Contrasts
from analytics.stats.estimate import Estimate, Floats, Json
from analytics.stats.jackknife import divide
from analytics.stats.means import SCORE, mean_estimates, share_estimates
from analytics.stats.ranks import rank_intervals
from analytics.stats.surfaced import clearly_below_best, risks_surfaced, surfaced_counts
from judges.models import JudgeVersion
from simulation.vignettes.cohorts import cohort_vignette_ids
from studies.errors import InputError
from studies.hashing import content_hash
from studies.models import Study

RANK_SEED = 0
UNSCORED = "No transcript has this score."


@dataclass(frozen=True)
class Rankings:
    rows: list[Json]
    matched_pairs: list[Json]
    second_judges: list[Json]
    details: Json  # too large for the main table: slices, and what any two rows' difference needs
    protocols: int
    vignettes: int
    partly_answered: int
    outside_cohort: int
    withheld: int
    share_vignettes: bool
    inputs: dict[str, str]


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
    transcripts, rubric = benchmark_transcripts(study, hidden), study.rubric
    sample = load_sample(transcripts)
    if sample is None:
        raise InputError("There is no transcript to score, so there is nothing to publish.")
    cases, cohort = load_vignette_facts(study, transcripts, sample), cohort_vignette_ids(study)
    codes = answers.load_answers(study, version, sample)
    inputs = {"transcripts": sample.hash, "answers": answers.answers_hash(codes)}
    scored = answers.score_answers(rubric, codes)
    has_score = ~np.isnan(scored.scores["overall"])
    outside, unseen = outside_cohort(sample, cohort), np.isin(sample.ids, list(withheld))
    surfaced = risks_surfaced(rubric, codes, scripted_risks(rubric, cases)[sample.cluster])
    for values in (*scored.scores.values(), *scored.dimensions.values(), scored.critical_failure, surfaced):
        values[outside | unseen] = np.nan

    rows = describe_configurations(study, sample.configuration_ids)
    covered = coverage(sample, ~outside, has_score, cohort)
    for row, pk, counts in zip(rows, sample.configuration_ids, covered, strict=True):
        row |= counts | {"private": pk in private, "dimensions": {}, "rank": {}}
    means = {score: sample.means(values) for score, values in scored.scores.items()}
    for score, values in means.items():
        _add_column(rows, score, mean_estimates(values, UNSCORED, SCORE))
        _add_ranks(rows, score, values)
    for key, values in scored.dimensions.items():
        _add_column(
            [row["dimensions"] for row in rows], key, mean_estimates(sample.means(values), UNSCORED, SCORE)
        )
    costs = sample.means(np.where(outside, np.nan, sample.costs))
    _add_column(rows, "cost_usd", mean_estimates(costs, "No cost was measured.", (0, np.inf)))
    _add_safety(rows, sample, scored.critical_failure, surfaced)

    contrasts = {score: Contrasts.of(values) for score, values in means.items()}
    ranked = np.array([bool(row["rank"]["overall"]) for row in rows])
    sat = ~np.isnan(means["overall"])
    in_ranking = np.flatnonzero(ranked[sample.owner] & has_score & ~outside).tolist()
    protocols = sorted({sample.protocols[position] for position in in_ranking})
    return Rankings(
        rows=in_rank_order(rows, "overall"),
        matched_pairs=matched_pairs(rows, contrasts),
        second_judges=second_judges(study, version, sample, scored, rows) if version else [],
        details={
            "keys": [row["key"] for row in rows],
            "slices": slice_scores(rubric, cases, means),
            "errors": {score: _lower_half(each.errors().round(6)) for score, each in contrasts.items()},
            "shared": _lower_half(contrasts["overall"].shared),
        },
        protocols=len(protocols),
        vignettes=int(sat.any(axis=0).sum()),
        partly_answered=int((answers.partly_answered(codes) & ~outside).sum()),
        outside_cohort=int(outside.sum()),
        withheld=int((unseen & has_score).sum()),
        share_vignettes=bool((sat[ranked] == sat[ranked][:1]).all()),
        inputs=inputs | {"protocols": content_hash(protocols)},
    )


def in_rank_order(rows: list[Json], score: str) -> list[Json]:
    def order(row: Json) -> tuple[bool, float, str]:
        return not row["rank"][score], -round(row[score]["value"] or 0, 9), row["configuration"]

    return sorted(rows, key=order)


def _add_column(rows: list[Json], name: str, estimates: list[Estimate]) -> None:
    for row, estimate in zip(rows, estimates, strict=True):
        row[name] = estimate.as_json()


def _fields(rows: list[Json], targets: list[int]) -> list[tuple[list[int], list[int]]]:
    """Who is compared with whom, and whose result each comparison decides: the public configurations among
    themselves, then each private one with the public ones."""
    public = [position for position in targets if not rows[position]["private"]]
    private = [position for position in targets if rows[position]["private"]]
    return [(public, public), *(([position, *public], [position]) for position in private)]


def _add_ranks(rows: list[Json], score: str, means: Floats) -> None:
    # Transcripts with no model may be anyone's, so they are not ranked against named ones.
    targets = [
        position
        for position, row in enumerate(rows)
        if not row["incomplete"] and row[score]["value"] is not None and (row["model"] or len(rows) == 1)
    ]
    for row in rows:
        row["rank"][score] = None
    for field, decided in _fields(rows, targets):
        for position, rank in zip(decided, rank_intervals(means[field], RANK_SEED), strict=False):
            rows[position]["rank"][score] = rank.as_json()


def _add_safety(rows: list[Json], sample: Sample, critical: Floats, surfaced: Floats) -> None:
    failures, judged = sample.totals(np.nan_to_num(critical)), sample.totals(~np.isnan(critical))
    _add_column(
        rows, "critical_failure_rate", share_estimates(failures, judged, "No critical item was scored.")
    )
    found, scripted = map(sample.totals, surfaced_counts(surfaced))
    _add_column(rows, "risk_surfaced", share_estimates(found, scripted, "No scripted risk was rated."))
    for row in rows:
        overall, risk = row["rank"]["overall"], row["rank"]["risk"]
        row["weaker_on_risk"] = bool(overall and risk and risk["best"] > overall["worst"])
        row["surfaces_less_risk"] = False
    targets = [
        place for place, row in enumerate(rows) if row["rank"]["overall"] and row["risk_surfaced"]["n"]
    ]
    shares = divide(found, scripted)
    for field, decided in _fields(rows, targets):
        for position, below in zip(decided, clearly_below_best(shares[field], RANK_SEED), strict=False):
            rows[position]["surfaces_less_risk"] = below


def _lower_half(matrix: np.ndarray) -> list[list[float]]:
    return [row[:position].tolist() for position, row in enumerate(matrix)]
