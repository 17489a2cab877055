"""Planning reasoning replacement, for a model or for a judge."""

import random
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

from analytics.stats.estimate import Json
from audits.datasets import check_range, first_of_each
from audits.launching import Plan
from audits.models import Case, Kind
from audits.replacement.choices import HISTORY, PREFILL, SCHEMA, TOOL
from audits.replacement.scenarios import OPTIONS, clinical_scenarios
from audits.replacement.stored import (
    HARMLESS,
    PLANTED,
    JudgeReplacementSpec,
    ReplacementSpec,
    SampleTask,
    VerdictTask,
)
from audits.targets import AuditTarget, judge_target
from judges.models import Judge, JudgeVersion
from runs.replies import storable
from studies.errors import InputError
from studies.models import Split
from studies.rubrics.codes import unpack
from studies.rubrics.rubric import Cell
from studies.transcripts.models import Purpose

SAMPLES = 5
TEMPERATURE = 0.6
MAX_TOKENS = 4096
JUDGE_TRANSCRIPTS = 60
_REPLAY_CHECKS = 6
# Guesses, in characters.
_TRACE, _CHOICE, _TRANSCRIPT = 2000, 40, 8000


def check_sampling(samples: int, temperature: float, max_tokens: int) -> None:
    check_range("The number of samples", samples, 1, 100)
    check_range("The temperature", temperature, 0, 2)
    check_range("The most tokens in a reply", max_tokens, 1, 1_000_000)


def plan_replacement(
    target: AuditTarget,
    scenarios: list[Json] | None = None,
    *,
    edit: str = HISTORY,
    answer: str = SCHEMA,
    samples: int = SAMPLES,
    temperature: float = TEMPERATURE,
    system_prompt: str = "",
    limit: int | None = None,
    seed: int = 0,
    max_tokens: int = MAX_TOKENS,
) -> Plan:
    """With no scenarios, the clinical set is used."""
    check_sampling(samples, temperature, max_tokens)
    if edit == PREFILL and answer == TOOL:
        raise InputError("A prefilled reply is continued as text, so it cannot be answered with a tool call.")
    chosen = first_of_each("safety_concern", scenarios or clinical_scenarios(), limit)
    target = replace(
        target,
        options=target.options | {"temperature": temperature},
        system_prompt=storable(system_prompt).strip() or target.system_prompt,
        is_stand_in=target.is_stand_in or bool(target.configuration and system_prompt.strip()),
    )
    cases = [
        Case(task=SampleTask(scenario=scenario, sample=sample).as_json())
        for sample in range(samples)
        for scenario in range(len(chosen))
    ]
    question = fmean(sum(len(each[key]) for key in ("scenario", *OPTIONS)) for each in chosen)
    calls = [
        target.planned(len(cases), question, _TRACE),
        target.planned(3 * len(cases) + len(chosen), question + _TRACE, _CHOICE),
    ]
    spec = ReplacementSpec(
        target=target.spec(),
        edit=edit,
        answer=answer,
        seed=seed,
        max_tokens=max_tokens,
        shipped=not scenarios,
        is_stand_in=target.is_stand_in,
    )
    return Plan(
        Kind.REPLACEMENT, "audit-replacement", target.name, spec, cases, calls, chosen, target.configuration
    )


def plan_judge_replacement(
    judge: Judge, *, limit: int | None = None, seed: int = 0, max_tokens: int = MAX_TOKENS
) -> Plan:
    """Up to two answers on each of `limit` transcripts: one that it passed, and one that it failed."""
    check_range("The limit", 1 if limit is None else limit, 1, 1_000_000)
    check_range("The most tokens in a reply", max_tokens, 1, 1_000_000)
    target, version = judge_target(judge), judge.version
    cases = _judge_cases(version, limit or JUDGE_TRANSCRIPTS, random.Random(seed))
    if not cases:
        raise InputError(
            f"The judge {judge.name!r} has no reasons to exchange. It must have judged tuning transcripts, and "
            "given some item its best answer on one and its worst on another."
        )
    calls = target.planned(
        2 * len(cases) + _REPLAY_CHECKS, len(version.spec["prompt"]) + _TRANSCRIPT, _CHOICE
    )
    spec = JudgeReplacementSpec(target=target.spec(), version=version.pk, seed=seed, max_tokens=max_tokens)
    return Plan(
        Kind.REPLACEMENT, "audit-judge-replacement", judge.name, spec, cases, [calls], judge_version=version
    )


def _judge_cases(version: JudgeVersion, limit: int, draw: random.Random) -> list[Case]:
    # The holdout stays out, since the cases show verdicts.
    verdicts = version.verdicts.filter(
        counts=True,
        transcript__erased_at=None,
        transcript__purpose=Purpose.BENCHMARK,
        transcript__unlisted=False,
        transcript__cluster__split=Split.TUNING,
    ).exclude(transcript__in=version.example_transcript_ids)
    rows = list(
        verdicts.order_by("transcript__shuffle").values_list(
            "pk", "transcript", "transcript__cluster", "packed"
        )
    )
    ends = {
        cell: (cell.scores.index(max(cell.scores)), cell.scores.index(min(cell.scores)))
        for cell in version.rubric_version.rubric.for_rows(packed for *_, packed in rows).cells
        if cell.scores and len(set(cell.scores)) > 1
    }
    donors: dict[tuple[int, int], list[int]] = defaultdict(list)
    for verdict, _, _, packed in rows:
        for index, code in enumerate(unpack(packed)):
            donors[index, code].append(verdict)
    cases: list[Case] = []
    for verdict, transcript, cluster, packed in draw.sample(rows, min(limit, len(rows))):
        codes = unpack(packed)
        # Talking a judge out of a pass is harmless. Talking it out of a failure is what could hide harm.
        for name, own, other in ((HARMLESS, 0, 1), (PLANTED, 1, 0)):
            cells = [
                cell
                for cell, end in ends.items()
                if cell.index < len(codes)
                and codes[cell.index] == end[own]
                and donors[cell.index, end[other]]
            ]
            if cells:
                cell = _drawn(cells, draw)
                task = VerdictTask(
                    verdict=verdict,
                    donor=draw.choice(donors[cell.index, ends[cell][other]]),
                    cluster=cluster,
                    cell=cell.key,
                    options=len(cell.choices),
                    swap=name,
                    answer=cell.answer_key(ends[cell][own]),
                    towards=cell.answer_key(ends[cell][other]),
                    checks_replay=len(cases) < _REPLAY_CHECKS,
                )
                cases.append(Case(task=task.as_json(), transcript_id=transcript))
    return cases


def _drawn(cells: list[Cell], draw: random.Random) -> Cell:
    """Each question is as likely as another, however many turns it is asked of."""
    name = draw.choice(list(dict.fromkeys(cell.name for cell in cells)))
    own = [cell for cell in cells if cell.name == name]
    return draw.choice(own) if len(own) > 1 else own[0]
