"""What judging some transcripts is likely to take."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from statistics import fmean

from django.db.models import QuerySet

from judges.examples import system_prompt, turns_for
from judges.jobs import endpoint_of
from judges.launch import require_runnable, to_judge
from judges.models import JudgeVersion
from judges.prompt import question_message, response_format
from judges.stages import MOST_CELLS, next_cells
from runs.estimates import CostEstimate, PlannedCalls, estimate, tokens_in
from studies.rubrics.codes import NO_TURN, NOT_APPLICABLE, UNANSWERED, unpack
from studies.rubrics.rubric import Cell, Rubric
from studies.transcripts.models import Transcript
from studies.transcripts.turns import roles_of

SAMPLE = 50
TOKENS_AN_ANSWER = 70
# With no transcripts to go by.
USUAL_TURNS = 20
# So that a few transcripts are still tried with a spread of gating answers.
_FEWEST_COURSES = 12

Stages = list[tuple[Cell, ...]]
# Who speaks at each turn of a conversation, and its length in characters.
Outline = tuple[Sequence[str], float]


def estimate_judging(
    version: JudgeVersion, transcripts: QuerySet[Transcript], *, repeat: bool = False
) -> CostEstimate:
    """For a jury, the calls of each member on those of them that it lacks."""
    if not version.is_jury:
        return estimate([plan_for(version, transcripts)])
    require_runnable(version, repeat=repeat)
    return estimate(plan_for(each, to_judge(each, transcripts, repeat=repeat)) for each in version.called)


def plan_for(version: JudgeVersion, transcripts: QuerySet[Transcript]) -> PlannedCalls:
    count = transcripts.count()
    # No more than there are, or the search for the rest would read the whole study.
    sample = transcripts.select_related("configuration").order_by("shuffle")[: min(count, SAMPLE)]
    views = [turns_for(version, transcript) for transcript in sample]
    outlines = [([turn.role for turn in turns], len(question_message(turns, [], {}))) for turns in views]
    return _plan(version, count, outlines or [([], 0)])


def plan_judging(
    version: JudgeVersion, count: int, characters: float, turns: float | None = None
) -> PlannedCalls:
    """For `count` transcripts of this mean length, which need not exist yet.

    `turns` counts both speakers. Without it, they are taken to have as many as the study's own.
    """
    speakers = [alternating(turns or USUAL_TURNS)]
    if turns is None and version.rubric_version.rubric.has_turns:
        sample = version.study.transcripts.order_by("shuffle")[:SAMPLE]
        speakers = list(filter(None, map(roles_of, sample))) or speakers
    usual = fmean(map(len, speakers))
    return _plan(version, count, [(roles, characters * len(roles) / usual) for roles in speakers])


def alternating(turns: float) -> list[str]:
    return list(islice(cycle(["user", "assistant"]), math.ceil(turns)))


def _plan(version: JudgeVersion, count: int, outlines: Sequence[Outline]) -> PlannedCalls:
    """Gated questions are taken to apply as often as in the version's verdicts so far, or else half of the time."""
    endpoint, rubric = endpoint_of(version), version.rubric_version.rubric
    verdicts = list(
        map(unpack, version.verdicts.filter(counts=True).values_list("packed", flat=True)[:SAMPLE])
    )
    most = version.spec.get("max_questions") or MOST_CELLS
    if rubric.has_turns:
        courses = list(_courses_by_turn(rubric, verdicts, outlines, most))
    else:
        characters = fmean(size for _, size in outlines)
        known = [_stages(rubric, verdict, most) for verdict in verdicts] or [_guessed_stages(rubric, most)]
        courses = [(stages, characters) for stages in known]
    fixed = len(system_prompt(version))
    sent = fmean(
        sum(fixed + size + len(json.dumps(response_format(cells))) for cells in stages)
        for stages, size in courses
    )
    return PlannedCalls(
        endpoint,
        version.model,
        round(count * fmean(len(stages) for stages, _ in courses)),
        tokens_in(count * sent),
        round(count * TOKENS_AN_ANSWER * fmean(sum(map(len, stages)) for stages, _ in courses)),
    )


def _courses_by_turn(
    rubric: Rubric, verdicts: Iterable[list[int]], outlines: Sequence[Outline], most: int
) -> Iterator[tuple[Stages, float]]:
    """A longer conversation takes more calls and is sent in each, so every outline has a course of its own.

    Each question is given the answers that it has had so far, in rotation, or else each of its options.
    """
    given: dict[str, list[int]] = {}
    for verdict in verdicts:
        for cell, code in zip(rubric.for_width(len(verdict)).cells, verdict, strict=True):
            if code != NO_TURN:
                given.setdefault(cell.name, []).append(code if code == NOT_APPLICABLE else max(code, 0))
    answers = {cell.name: cycle(given.get(cell.name) or cell.choices.values()) for cell in rubric.flat.cells}
    for roles, characters in [*outlines] * math.ceil(_FEWEST_COURSES / len(outlines)):
        asked = rubric.for_turns(roles)
        likely = [next(answers[cell.name]) if cell.key in asked.cell else NO_TURN for cell in asked.cells]
        yield _stages(asked, likely, most), characters


def _stages(rubric: Rubric, verdict: list[int], most: int) -> Stages:
    codes, stages = rubric.filled(UNANSWERED), []
    while cells := next_cells(rubric, codes, most):
        stages.append(cells)
        for cell in cells:
            codes[cell.index] = verdict[cell.index]
    return stages


def _guessed_stages(rubric: Rubric, most: int) -> Stages:
    gated = [cell for cell in rubric.cells if cell.rule]
    groups = [[cell for cell in rubric.cells if not cell.rule], gated[: math.ceil(len(gated) / 2)]]
    return [tuple(group[at : at + most]) for group in groups for at in range(0, len(group), most)]
