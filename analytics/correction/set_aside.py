"""Warnings that fitting a judge on drawn transcripts costs it part of the random sample."""

from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from annotate.models import RandomDraw
from judges.models import JudgeVersion
from studies.models import Split, Study


def warning_before(study: Study, training: Collection[int], new_judge: str) -> str:
    """For a version yet to be shown, fitted or tuned on `training`. Empty if it would lose none."""
    lost = _lost(RandomDraw.objects.filter(round__study=study), training)
    return lost and (
        f"A random sample is drawn for corrected scores. {new_judge} would lose that sample’s tuning side, "
        f"{lost}, and need more ratings to make that up. Existing versions keep what they have."
    )


def warning_about(version: JudgeVersion) -> str:
    earlier = RandomDraw.objects.filter(round__study=version.study_id, at__lt=version.created_at)
    lost = _lost(earlier, version.training_transcript_ids)
    return lost and (
        "This version was shown, fitted or tuned on part of the random sample for corrected scores, so it loses "
        f"that sample’s tuning side, {lost}. Draw again for it to make that up. Earlier versions keep what "
        "they have."
    )


def _lost(draws: QuerySet[RandomDraw], training: Iterable[int]) -> str:
    """As `random_sample` sets them aside: all of a draw's tuning side, if any of it is in the training."""
    drawn, lost, trained = set[int](), set[int](), set(training)
    for draw in draws.select_related("round"):
        splits = dict(draw.round.transcripts.values_list("pk", "cluster__split"))
        drawn.update(splits)
        if not trained.isdisjoint(splits):
            lost.update(pk for pk, split in splits.items() if split == Split.TUNING)
    return f"{len(lost):,} of {len(drawn):,} drawn transcripts" if lost else ""
