"""What judging some transcripts is likely to take."""

import json
import math
from statistics import fmean

from django.db.models import QuerySet

from judges.examples import system_prompt, turns_for
from judges.jobs import endpoint_of
from judges.launch import require_runnable, to_judge
from judges.models import JudgeVersion
from judges.prompt import question_message, response_format
from judges.stages import MOST_CELLS, next_cells
from runs.estimates import CostEstimate, PlannedCalls, estimate, tokens_in
from studies.rubrics.codes import UNANSWERED, unpack
from studies.rubrics.rubric import Cell, Rubric
from studies.transcripts.models import Transcript

SAMPLE = 50
TOKENS_AN_ANSWER = 70


def estimate_judging(
    version: JudgeVersion, transcripts: QuerySet[Transcript], *, repeat: bool = False
) -> CostEstimate:
    """For a jury, the calls of each member on those of them that it lacks."""
    if not version.is_jury:
        return estimate([plan_for(version, transcripts)])
    require_runnable(version, repeat=repeat)
    return estimate(plan_for(each, to_judge(each, transcripts, repeat=repeat)) for each in version.called)


def plan_for(version: JudgeVersion, transcripts: QuerySet[Transcript]) -> PlannedCalls:
    sample = transcripts.select_related("configuration").order_by("shuffle")[:SAMPLE]
    sizes = [len(question_message(turns_for(version, transcript), [], {})) for transcript in sample]
    return plan_judging(version, transcripts.count(), fmean(sizes or [0]))


def plan_judging(version: JudgeVersion, count: int, characters: float) -> PlannedCalls:
    """For `count` transcripts of this mean length, which need not exist yet.

    Gated questions are taken to apply as often as in the version's verdicts so far, or else half of the time.
    """
    endpoint, rubric = endpoint_of(version), version.rubric_version.rubric
    verdicts = version.verdicts.filter(counts=True).values_list("packed", flat=True)[:SAMPLE]
    most = version.spec.get("max_questions") or MOST_CELLS
    courses = [_stages(rubric, unpack(packed), most) for packed in verdicts] or [
        _guessed_stages(rubric, most)
    ]
    fixed = len(system_prompt(version)) + characters
    sent = fmean(
        sum(fixed + len(json.dumps(response_format(cells))) for cells in stages) for stages in courses
    )
    return PlannedCalls(
        endpoint,
        version.model,
        round(count * fmean(map(len, courses))),
        tokens_in(count * sent),
        round(count * TOKENS_AN_ANSWER * fmean(sum(map(len, stages)) for stages in courses)),
    )


def _stages(rubric: Rubric, verdict: list[int], most: int) -> list[tuple[Cell, ...]]:
    codes, stages = [UNANSWERED] * len(verdict), []
    while cells := next_cells(rubric, codes, most):
        stages.append(cells)
        for cell in cells:
            codes[cell.index] = verdict[cell.index]
    return stages


def _guessed_stages(rubric: Rubric, most: int) -> list[tuple[Cell, ...]]:
    gated = [cell for cell in rubric.cells if cell.rule]
    groups = [[cell for cell in rubric.cells if not cell.rule], gated[: math.ceil(len(gated) / 2)]]
    return [tuple(group[at : at + most]) for group in groups for at in range(0, len(group), most)]
