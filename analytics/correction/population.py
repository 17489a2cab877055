"""Which transcripts a random sample can be drawn from, and in what order."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Min

from analytics.scoring.coverage import outside_cohort
from analytics.scoring.sample import Sample
from analytics.stats.draw_order import draw_order, vignette_places
from analytics.stats.estimate import Integers, Mask
from annotate.models import RandomDraw
from judges.models import JudgeVersion
from simulation.vignettes.cohorts import cohort_vignette_ids
from studies.models import Split, Study


@dataclass(frozen=True, eq=False)
class Population:
    """Arrays have an entry for each transcript of `board`."""

    board: Sample
    drawable: Mask
    training: Mask  # left out, because the judge was shown them or fitted on them
    erased: Mask
    tuning: Mask
    place: Integers  # of its vignette, in the study's random order
    order: Integers  # positions: a transcript for each configuration and vignette, as draws take them

    def among(self, transcript_ids: Collection[int]) -> Mask:
        return np.isin(self.board.ids, list(transcript_ids))

    def order_of(self, configuration: int) -> Integers:
        return np.asarray(self.order[self.board.owner[self.order] == configuration])


def load_population(
    study: Study, version: JudgeVersion, board: Sample, *, declared: bool = False
) -> Population:
    """With `declared`, the sample was drawn elsewhere, at a time that is not known."""
    rows = study.transcripts.values_list("pk", "shuffle", "cluster__split", "erased_at")
    facts = {pk: rest for pk, *rest in rows}
    shuffle, splits, erased_at = zip(*(facts[pk] for pk in board.ids.tolist()), strict=True)
    keys = dict(study.clusters.values_list("pk", "key"))
    place = vignette_places(study.seed, (keys[pk] for pk in board.cluster_ids))[board.cluster]
    training = np.isin(board.ids, list(version.training_transcript_ids))
    drawable = drawable_transcripts(study, board, training, [] if declared else list(erased_at))
    return Population(
        board=board,
        drawable=drawable,
        training=training,
        erased=np.array([at is not None for at in erased_at]),
        tuning=np.array(splits) == Split.TUNING.value,
        place=place,
        order=draw_order(board.owner, place, np.array(shuffle), drawable),
    )


def drawable_transcripts(
    study: Study, board: Sample, training: Mask, erased_at: list[datetime | None]
) -> Mask:
    """The one rule for what can be drawn: all that the leaderboard scores, rated or not, less the judge's training.

    A transcript that was erased before its configuration's first draw is left out too, as nobody can rate it. One
    that was erased later stays, or erasing a poor one would bring a replacement.
    """
    draws = RandomDraw.objects.filter(round__study=study).values_list("round__transcripts__configuration")
    first_draw = {pk or 0: at for pk, at in draws.annotate(Min("at"))}
    drawable = ~training & ~outside_cohort(board, cohort_vignette_ids(study))
    for position, erased in enumerate(erased_at):
        if erased and erased <= first_draw.get(board.configuration_ids[board.owner[position]], erased):
            drawable[position] = False
    return drawable
