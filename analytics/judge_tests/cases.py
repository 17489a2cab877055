"""Which conversations a judge test sends, and which questions it asks of them.

No holdout transcript is ever sent, so a test cannot show a sealed verdict or try for another.
"""

import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, cycle
from pathlib import Path
from statistics import fmean
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Length

from analytics.judge_tests.params import Case, Workload
from analytics.severities import SeverityScale, transcript_levels
from judges.estimates import USUAL_TURNS, alternating
from judges.prompt import as_data, question_message
from judges.stages import gating_items, next_cells, rubric_over
from studies.models import Split, Study
from studies.rubrics.codes import UNANSWERED
from studies.rubrics.rubric import Cell, Rubric
from studies.transcripts.blinding import Turn, view_with
from studies.transcripts.models import Purpose, Transcript
from studies.transcripts.names import names_of

# With no transcripts to go by: a conversation of about twenty turns, and a round number of them.
USUAL_CHARACTERS, USUAL_TRANSCRIPTS = 12_000, 1000
# A stored transcript also holds what a judge is not shown, so several of the longest are measured.
_LONGEST_MEASURED, _MEASURED_FOR_MEAN = 20, 50


@dataclass(frozen=True)
class Stage:
    """The questions of one call, and the answers before it."""

    cells: tuple[Cell, ...]
    codes: list[int]
    settled: dict[str, str]


def stages_of(rubric: Rubric, choose: Callable[..., Any], most: int | None = None) -> Iterator[Stage]:
    """A transcript's calls if each gating answer leaves the `max`, or the `min`, of questions to ask."""
    codes, gates = rubric.filled(UNANSWERED), gating_items(rubric)
    # Chosen once for a per-turn question, since every turn has the same conditions.
    chosen: dict[str, int] = {}
    settled: dict[str, str] = {}

    def still_asked(cell: Cell, code: int) -> tuple[int, int]:
        answered = [*codes[: cell.index], code, *codes[cell.index + 1 :]]
        return sum(asked is not False for asked in rubric.applicability(answered)), code

    while cells := next_cells(rubric, codes, most):
        yield Stage(cells, list(codes), dict(settled))
        for cell in cells:
            codes[cell.index] = 0
            if cell.item.key in gates:
                if cell.name not in chosen:
                    chosen[cell.name] = choose(still_asked(cell, code) for code in cell.choices.values())[1]
                codes[cell.index] = chosen[cell.name]
                settled[cell.key] = cell.answer_key(codes[cell.index])


def stage_for(case: Case, rubric: Rubric, turns: list[Turn], most: int | None) -> Stage | None:
    """None if the rubric asks only about a speaker who never speaks."""
    if not (stages := list(stages_of(rubric_over(rubric, turns), max, most))):
        return None
    return max(stages, key=lambda stage: len(stage.cells)) if case.name == "largest" else stages[0]


def choose_cases(study: Study | None, rubric: Rubric, most: int | None) -> list[Case]:
    """The largest goes first, since the engine learns a server's limits from it."""
    every = _benchmark(study)
    tuning = every.filter(cluster__split=Split.TUNING)
    longest, characters = _longest(tuning)
    target = max(characters, _longest(every.filter(cluster__split=Split.HOLDOUT))[1]) or USUAL_CHARACTERS
    largest = Case(name="largest", transcript=longest, characters=target, is_lengthened=characters < target)
    gravest = _gravest(study, tuning) if study else None
    turns = _view(gravest) if gravest else sample_turns("high_risk")
    high_risk = Case(name="high_risk", transcript=gravest.pk if gravest else None, characters=size_of(turns))
    is_one_call = stage_for(largest, rubric, turns, most) == stage_for(high_risk, rubric, turns, most)
    if is_one_call and gravest and gravest.pk == longest and not largest.is_lengthened:
        return [high_risk]
    return [largest, high_risk]


def workload_of(study: Study | None, rubric: Rubric, instructions: str) -> Workload:
    every = _benchmark(study)
    views = [_view(transcript) for transcript in every.order_by("shuffle")[:_MEASURED_FOR_MEAN]]
    sizes = [size_of(turns) for turns in views] or [USUAL_CHARACTERS]
    asked = [rubric_over(rubric, turns) for turns in views if rubric.has_turns]
    asked = asked or [rubric.for_turns(alternating(USUAL_TURNS))]
    lightest, heaviest = (
        [[len(stage.cells) for stage in stages_of(each, choose)] for each in asked] for choose in (min, max)
    )
    # A longer conversation is sent in more calls.
    calls = [len(stages) or 1 for stages in heaviest] if rubric.has_turns else None
    return Workload(
        transcripts=every.count() or USUAL_TRANSCRIPTS,
        is_hypothetical=not views,
        mean_characters=round(fmean(sizes, calls)),
        instruction_characters=len(instructions),
        lightest=list(chain(*lightest)),
        heaviest=list(chain(*heaviest)),
        sampled=len(asked),
    )


def turns_of(case: Case, transcript: Transcript | None) -> list[Turn]:
    sample = "high_risk" if case.name == "high_risk" else "ordinary"
    turns = _view(transcript) if transcript else sample_turns(sample)
    if not case.is_lengthened:
        return turns
    lengthened: list[Turn] = []
    size = size_of([])
    for turn in cycle(turns):
        around = len(as_data({"turn": len(lengthened) + 1, "speaker": turn.role, "text": ""})) + 2
        if (room := case.characters - size - around) <= 0:
            break
        lengthened.append(replace(turn, number=len(lengthened) + 1, text=turn.text[:room]))
        size += size_of(lengthened[-1:]) - size_of([]) + 2
    return lengthened or turns


def sample_turns(name: str) -> list[Turn]:
    texts = tomllib.loads(Path(__file__).with_name("samples.toml").read_text(encoding="utf-8"))[name]
    return [Turn(at + 1, "assistant" if at % 2 else "user", text) for at, text in enumerate(texts)]


def size_of(turns: list[Turn]) -> int:
    return len(question_message(turns, [], {}))


def _benchmark(study: Study | None) -> QuerySet[Transcript]:
    if study is None:
        return Transcript.objects.none()
    return study.transcripts.filter(purpose=Purpose.BENCHMARK, erased_at=None).select_related("configuration")


def _view(transcript: Transcript) -> list[Turn]:
    return view_with(transcript, names_of(transcript.study_id))


def _longest(transcripts: QuerySet[Transcript]) -> tuple[int | None, int]:
    by_length = transcripts.order_by(Length(Cast("messages", TextField())).desc(), "pk")
    candidates = transcripts.filter(pk__in=list(by_length.values_list("pk", flat=True)[:_LONGEST_MEASURED]))
    sizes = [(each.pk, size_of(turns)) for each in candidates.order_by("pk") if (turns := _view(each))]
    return max(sizes, key=lambda measured: measured[1]) if sizes else (None, 0)


def _gravest(study: Study, transcripts: QuerySet[Transcript]) -> Transcript | None:
    """None unless one is known to be of high risk."""
    levels = transcript_levels(study, transcripts)
    if not levels or not SeverityScale.of(study.rubric).is_high(max(levels.values())):
        return None
    gravest = transcripts.get(pk=max(sorted(levels), key=levels.__getitem__))
    return gravest if _view(gravest) else None
