"""Which ratings count as a random sample, and how much of that sample has been rated."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.correction.population import Population, load_population
from analytics.panels import load_panel
from analytics.scoring.answers import ScoredAnswers, score_answers
from analytics.scoring.sample import Sample
from analytics.severities import MissingAtSeverity, SeverityScale, transcript_levels
from analytics.stats.estimate import Floats, Integers, Mask
from annotate.models import RandomDraw, Rating
from judges.models import JudgeVersion
from studies.models import Study

MIN_RATED_SHARE = 0.9
DIMENSION = "dimensions/"


@dataclass(frozen=True, eq=False)
class RandomSample:
    """Masks have an entry for each transcript of the population's board."""

    population: Population
    drawn: Mask
    due: Mask  # a draw would have picked them, had they been there to pick
    set_aside: Mask  # drawn, and not counted because the judge was then fitted on some of the draw
    draws: int  # 0 for a sample that the study declares

    @property
    def members(self) -> Mask:
        return self.drawn | self.due


@dataclass(frozen=True, eq=False)
class ClinicianScores:
    """An entry for each transcript of a board."""

    scores: dict[str, Floats]
    critical_failure: Floats
    raters: Integers


def random_sample(
    study: Study, version: JudgeVersion, board: Sample, *, declared: bool = False
) -> RandomSample:
    """The one rule for which transcripts' ratings count. It never asks what the ratings or the verdicts say.

    These are what Calibrant's draws picked, however they came to be rated. With `declared`, they are instead those
    with an imported rating, unless that was for a balanced round.
    """
    population = load_population(study, version, board, declared=declared)
    if declared:
        imported = study.assignments.filter(ratings__source=Rating.Source.FILE, ratings__revision=1)
        balanced = study.rounds.filter(seed__isnull=False, random_draw=None)
        ids = (
            imported.exclude(round__in=balanced)
            .exclude(round__pilot=True)
            .values_list("transcript", flat=True)
        )
        given, nothing = population.among(ids), np.zeros_like(population.drawable)
        return RandomSample(population, given & population.drawable, nothing, given & population.training, 0)

    picked, set_aside, draws = (*np.zeros((2, len(board.ids)), dtype=bool), 0)
    for draw in RandomDraw.objects.filter(round__study=study).select_related("round"):
        own = population.among(draw.round.transcripts.values_list("pk", flat=True))
        picked |= own
        draws += bool(own.any())
        # A judge is tuned on its worst mistakes, so what it leaves of the tuning split is too kind to it. The split
        # is itself random, and so the draw's holdout side is a random sample still.
        if draw.at < version.created_at and (own & population.training).any():
            set_aside |= own & population.tuning
    is_left = board.totals(set_aside)[board.owner, board.cluster] == 0
    population = replace(population, order=population.order[is_left[population.order]])

    reach = np.full(len(board.configuration_ids), -1, dtype=np.int64)
    np.maximum.at(reach, board.owner[picked], population.place[picked])
    members = np.zeros_like(picked)
    members[population.order] = (population.place <= reach[board.owner])[population.order]
    return RandomSample(population, members & picked, members & ~picked, set_aside, draws)


def clinician_scores(study: Study, board: Sample) -> ClinicianScores:
    rated = load_panel(study, blind=False)
    ids = np.array(rated.transcript_ids, dtype=int)
    wanted = np.isin(ids, board.ids)
    positions, raters = np.searchsorted(board.ids, ids[wanted]), np.zeros(len(board.ids), dtype=int)
    raters[positions] = rated.panel.rated[wanted].sum(axis=1)

    def placed(values: Floats) -> Floats:
        whole = np.full(len(board.ids), np.nan)
        whole[positions] = values
        return whole

    scored = score_answers(study.rubric, rated.panel.clinicians[wanted])
    scores = {name: placed(values) for name, values in by_name(scored).items()}
    return ClinicianScores(scores, placed(scored.critical_failure), raters)


def by_name(scored: ScoredAnswers) -> dict[str, Floats]:
    """Every score that gets corrected. A dimension's key may be `overall` or `risk`, hence the prefix."""
    return scored.scores | {DIMENSION + key: values for key, values in scored.dimensions.items()}


def unrated_by_severity(study: Study, sample: RandomSample, rated: Mask) -> list[MissingAtSeverity]:
    """Raters opt out of the gravest conversations, so these say whether the gaps may flatter the scores."""
    ids = sample.population.board.ids
    levels = transcript_levels(study, study.transcripts.all())
    members, unrated = (
        ids[chosen].tolist() for chosen in (sample.members, sample.members & ~(sample.drawn & rated))
    )
    return SeverityScale.of(study.rubric).count(
        (levels[pk] for pk in members), (levels[pk] for pk in unrated)
    )
