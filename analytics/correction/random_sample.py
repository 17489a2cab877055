"""Which ratings count as a random sample, and how much of that sample has been rated."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.correction.population import Population, load_population
from analytics.panels import load_panel
from analytics.scoring.answers import ScoredAnswers, score_answers
from analytics.scoring.sample import Sample
from analytics.severities import MissingAtSeverity, SeverityScale, transcript_levels
from analytics.stats.estimate import Floats, Integers, Mask
from annotate.effective_ratings import fully_rated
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
    """An entry for each transcript of a board. One that is `partly_rated` has no score, and no raters."""

    scores: dict[str, Floats]
    critical_failure: Floats
    raters: Integers
    partly_rated: Mask


def random_sample(
    study: Study, version: JudgeVersion, board: Sample, *, declared: bool = False
) -> RandomSample:
    """The one rule for which transcripts' ratings count. It never asks what the ratings or the verdicts say.

    These are what Calibrant's draws picked, however they came to be rated. With `declared`, they are instead those
    with an imported rating, unless that was for a balanced round or a review.
    """
    population = load_population(study, version, board, declared=declared)
    if declared:
        return _declared_sample(study, version, population)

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


def _declared_sample(study: Study, version: JudgeVersion, population: Population) -> RandomSample:
    """The study's word holds, except where Calibrant knows better."""
    balanced = study.rounds.filter(seed__isnull=False, random_draw=None)
    imported = (
        Rating.objects.filter(assignment__study=study, source=Rating.Source.FILE, revision=1)
        .exclude(assignment__round__in=balanced)
        .exclude(assignment__round__pilot=True)
        .exclude(assignment__round__is_review=True)
    )
    draws = RandomDraw.objects.filter(round__study=study)
    given, earlier, picked = (
        population.among(ids)
        for ids in (
            imported.values_list("assignment__transcript", flat=True),
            imported.filter(submitted_at__lt=version.created_at).values_list(
                "assignment__transcript", flat=True
            ),
            study.transcripts.filter(rounds__random_draw__in=draws).values_list("pk", flat=True),
        )
    )
    # Ratings that lie wholly within Calibrant's draw answer it, and declaring them must not hide what was left.
    board = population.board
    answers_draw = (board.count(given) > 0) & (board.count(given & ~picked) == 0)
    given = given | (picked & answers_draw[board.owner])
    # As with a draw, tuning on some of the sample leaves only its holdout side random.
    spoiled = population.tuning if (earlier & population.training).any() else False
    set_aside = given & (population.training | spoiled)
    return RandomSample(
        population, given & population.drawable & ~set_aside, np.zeros_like(given), set_aside, 0
    )


def clinician_scores(study: Study, board: Sample) -> ClinicianScores:
    rated = load_panel(study, blind=False)
    ids = np.array(rated.transcript_ids, dtype=int)
    wanted = np.isin(ids, board.ids) & np.isin(ids, list(fully_rated(study)))
    positions, raters = np.searchsorted(board.ids, ids[wanted]), np.zeros(len(board.ids), dtype=int)
    raters[positions] = rated.panel.rated[wanted].sum(axis=1)

    def placed(values: Floats) -> Floats:
        whole = np.full(len(board.ids), np.nan)
        whole[positions] = values
        return whole

    scored = score_answers(study.rubric, rated.panel.clinicians[wanted])
    scores = {name: placed(values) for name, values in by_name(scored).items()}
    partly_rated = np.isin(board.ids, ids[~wanted])
    return ClinicianScores(scores, placed(scored.critical_failure), raters, partly_rated)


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
