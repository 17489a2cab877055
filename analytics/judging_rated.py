"""Runs a judge on some transcripts, such as the rated ones, so that trying it does not cost a whole benchmark."""

from typing import Any

from django.db.models import QuerySet

from analytics.panels import load_panel
from analytics.stats.estimate import Json
from judges.estimates import estimate_judging
from judges.launch import launch, to_judge
from judges.models import Judge
from runs.models import Run
from studies.accounts.models import User
from studies.errors import InputError
from studies.transcripts.configurations import find_configuration
from studies.transcripts.models import Purpose, Transcript

MOST_IN_A_SAMPLE = 10_000_000


def offer_to_judge(judge: Judge, split: str) -> Json | None:
    """What is left to judge in a split, and its likely cost. None if Calibrant has nothing to run."""
    if not judge.version.called:
        return None
    left = _unjudged(judge, split)
    if not (count := left.count()):
        return None
    return {"judge": judge, "split": split, "count": count, "estimate": estimate_judging(judge.version, left)}


def judge_rated(judge: Judge, split: str, actor: User | None) -> Run | None:
    return launch(judge.study, judge, actor, transcripts=_unjudged(judge, split))


def _unjudged(judge: Judge, split: str) -> QuerySet[Transcript]:
    return to_judge(judge.version, chosen_transcripts(judge, rated=split))


def chosen_transcripts(
    judge: Judge,
    *,
    rated: str | None = None,
    configuration: str | None = None,
    sample: int | None = None,
    split: str | None = None,
) -> QuerySet[Transcript] | None:
    """Those that meet every condition, judged or not. None, for the whole benchmark, if there is no condition.

    The sample is drawn last, in the study's fixed random order: it repeats, and a larger one contains it.
    """
    if (rated, configuration, sample, split) == (None,) * 4:
        return None
    study = judge.study
    chosen = study.transcripts.filter(purpose=Purpose.BENCHMARK)
    if rated is not None:
        chosen = study.transcripts.filter(pk__in=load_panel(study, rated, judge.version).transcript_ids)
    if split is not None:
        chosen = chosen.filter(cluster__split=split)
    if configuration is not None:
        chosen = chosen.filter(configuration=find_configuration(study, configuration))
    if sample is None:
        return chosen
    if not 1 <= sample <= MOST_IN_A_SAMPLE:
        raise InputError(f"A sample has from 1 to {MOST_IN_A_SAMPLE:,} transcripts, not {sample}.")
    first = chosen.filter(erased_at=None).order_by("shuffle", "pk")[:sample]
    return study.transcripts.filter(pk__in=first.values("pk"))


def required_transcripts(judge: Judge, **choice: Any) -> QuerySet[Transcript] | None:
    """As `chosen_transcripts`, but an empty choice is refused, or a script would take it for finished work."""
    chosen = chosen_transcripts(judge, **choice)
    if chosen is not None and not chosen.exists():
        raise InputError("No transcript of the study meets those conditions, so there is nothing to judge.")
    return chosen
