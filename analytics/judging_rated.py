"""Runs a judge on the rated transcripts alone, so that trying a version does not cost a whole benchmark."""

from django.db.models import QuerySet

from analytics.panels import load_panel
from analytics.stats.estimate import Json
from judges.estimates import estimate_judging
from judges.launch import launch, to_judge
from judges.models import Judge
from runs.models import Run
from studies.accounts.models import User
from studies.transcripts.models import Transcript


def offer_to_judge(judge: Judge, split: str) -> Json | None:
    """What is left to judge in a split, and its likely cost. None if Calibrant has nothing to run."""
    if judge.version.run_elsewhere:
        return None
    left = _unjudged(judge, split)
    if not (count := left.count()):
        return None
    return {"judge": judge, "split": split, "count": count, "estimate": estimate_judging(judge.version, left)}


def judge_rated(judge: Judge, split: str, actor: User | None) -> Run | None:
    return launch(judge.study, judge, actor, transcripts=_unjudged(judge, split))


def _unjudged(judge: Judge, split: str) -> QuerySet[Transcript]:
    rated = load_panel(judge.study, split, judge.version).transcript_ids
    return to_judge(judge.version, Transcript.objects.filter(pk__in=rated))
