"""Loads a study's answers into the arrays that the statistics take."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from analytics.guidance.inheritance import shaped_guidance
from analytics.stats.panel import Panel
from annotate.effective_ratings import EffectiveRating, effective_adjudications, effective_ratings
from annotate.models import Round
from judges.models import JudgeVersion
from judges.verdicts import cross_validated_verdicts
from studies.computed.cache import computed_once
from studies.models import Cluster, Split, Study
from studies.rubrics.codes import UNANSWERED, Codes, pack, padded, unpack_rows

ALL = "all"
SPLITS = [*Split.values, ALL]


@dataclass(frozen=True)
class StudyPanel:
    """A panel over the rated transcripts, with the rows of the database that it was made from."""

    panel: Panel
    transcript_ids: list[int]
    ratings: list[EffectiveRating]


def load_panel(
    study: Study,
    split: str = ALL,
    version: JudgeVersion | None = None,
    *,
    blind: bool = True,
    pilot: Round | None = None,
    with_unlisted: bool = False,
    if_unlisted: Container[int] | None = None,
) -> StudyPanel:
    """Leaves out a judge's worked examples, and the transcripts that its guidance was written or chosen from.

    Callers that show its figures on the holdout must log the test. A jury's answers on the transcripts that it
    was fitted on are the out-of-fold ones. With `pilot`, it holds that round's ratings and no others.
    With `if_unlisted`, it is as it would be if those transcripts were unlisted, and no others.
    """
    with_unlisted |= if_unlisted is not None
    ratings, cluster_of, decisions, verdicts = _rows(study, split, version, blind, pilot, with_unlisted)
    if if_unlisted is not None:
        ratings = [rating for rating in ratings if rating.transcript_id not in if_unlisted]
    ids = sorted({rating.transcript_id for rating in ratings})
    raters = sorted({rating.rater for rating in ratings})
    rubric = study.rubric.for_rows(rating.packed for rating in ratings)
    cells = len(rubric.cells)
    clinicians = np.full((len(ids), len(raters), cells), UNANSWERED, dtype=np.int8)
    rows = np.searchsorted(ids, [rating.transcript_id for rating in ratings])
    columns = np.array([raters.index(rating.rater) for rating in ratings], dtype=int)
    clinicians[rows, columns] = unpack_rows([padded(rating.packed, cells) for rating in ratings], cells)

    panel = Panel(
        rubric=rubric,
        raters=raters,
        clinicians=clinicians,
        clusters=np.array([cluster_of[pk] for pk in ids], dtype=np.int64),
        judge=rows_for(ids, verdicts, cells) if version else None,
        adjudicated=rows_for(ids, decisions, cells),
        median_consensus=study.median_consensus,
    )
    return StudyPanel(panel, ids, ratings)


@computed_once
def _rows(
    study: Study,
    split: str,
    version: JudgeVersion | None,
    blind: bool,
    pilot: Round | None,
    with_unlisted: bool,
) -> tuple[list[EffectiveRating], dict[int, int], dict[int, str], dict[int, str]]:
    """The ratings and, by transcript, the clusters, rulings and verdicts. They are far smaller than the panel."""
    transcripts = study.transcripts.filter(pk__in=study.assignments.values("transcript"))
    if split != ALL:
        transcripts = transcripts.filter(cluster__split=split)
    if split == Split.HOLDOUT and version:
        transcripts = transcripts.exclude(cluster__in=unsealed_before(study, version))
    if version:
        transcripts = transcripts.exclude(pk__in=version.example_transcript_ids | shaped_guidance(version))
    cluster_of = dict(transcripts.values_list("pk", "cluster"))
    ratings, decisions = _of_every_split(study, blind, pilot, with_unlisted)
    return (
        [rating for rating in ratings if rating.transcript_id in cluster_of],
        cluster_of,
        decisions,
        cross_validated_verdicts(version, transcripts) if version else {},
    )


@computed_once
def _of_every_split(
    study: Study, blind: bool, pilot: Round | None, with_unlisted: bool
) -> tuple[list[EffectiveRating], dict[int, str]]:
    ratings = effective_ratings(study, blind=blind, pilot=pilot, with_unlisted=with_unlisted)
    adjudications = effective_adjudications(study, pilot=pilot, with_unlisted=with_unlisted)
    return ratings, {pk: decision.packed for pk, decision in adjudications.items()}


def unsealed_before(study: Study, version: JudgeVersion) -> QuerySet[Cluster]:
    """A version made after a cluster was unsealed may have been tuned on it."""
    return study.clusters.filter(unsealed_at__lt=version.created_at)


def rows_for(transcript_ids: list[int], packed: dict[int, str], cells: int) -> Codes:
    """`cells` is the width of the longest. A transcript with no row is UNANSWERED throughout."""
    missing = pack([UNANSWERED] * cells)
    return unpack_rows([padded(packed.get(pk, missing), cells) for pk in transcript_ids], cells)
