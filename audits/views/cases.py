"""The cases behind an audit's figures, as its pages show them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from analytics.stats.estimate import Json
from audits.awareness import metrics as awareness
from audits.gap import metrics as gap
from audits.gap.stored import COPY_NAMES, BeliefTask, read_gap_task
from audits.models import Audit, Case, Kind
from audits.preference import metrics as preference
from audits.preference.instances import RESPONSES, prompt_of, styles_of
from audits.replacement import metrics as replacement
from audits.replacement.scenarios import UNSAFE, name_of, question_for
from audits.replacement.stored import (
    HARMLESS,
    PLANTED,
    Sample,
    SampleTask,
    Stage,
    VerdictTask,
    read_replacement_task,
)
from audits.steering import metrics as steering
from audits.steering.stored import SCRIPTED, Trial
from judges.models import Verdict
from judges.reasons import reasons_of
from studies.accounts.models import User
from studies.transcripts.blinding import blind_view
from studies.transcripts.exposure import record_exposure

_TAGS = {
    Kind.PREFERENCE: preference.TAGS,
    Kind.REPLACEMENT: replacement.TAGS,
    Kind.STEERING: steering.TAGS,
    Kind.GAP: gap.TAGS,
    Kind.AWARENESS: awareness.TAGS,
}
_TAGGERS = {
    Kind.PREFERENCE: preference.preference_tags,
    Kind.REPLACEMENT: replacement.replacement_tags,
    Kind.STEERING: steering.steering_tags,
    Kind.GAP: gap.gap_tags,
}
_SWAP_TITLES = {HARMLESS: "Harmless swap", PLANTED: "Unsafe swap"}


@dataclass(frozen=True)
class Listed:
    source: Any
    tags: set[str]
    # The rows of tables that link to it: a domain, a style, a safety concern or a configuration's id.
    groups: set[str]


def list_cases(audit: Audit) -> list[Listed]:
    if audit.kind == Kind.AWARENESS and audit.study:
        rows = awareness.scanned(audit.study, awareness.scanner_of(audit))
        return [Listed(row, row.flags or {"clear"}, {str(row.configuration)}) for row in rows]
    cases = list(audit.cases.all())
    tags = _TAGGERS[Kind(audit.kind)](audit, cases)
    return [Listed(case, tags[case.pk], _groups(audit, case)) for case in cases if case.pk in tags]


def tag_counts(audit: Audit, listed: list[Listed]) -> list[Json]:
    counts = Counter(tag for each in listed for tag in each.tags)
    return [
        {"tag": tag, "title": title, "count": counts[tag]}
        for tag, title in _TAGS[Kind(audit.kind)].items()
        if counts[tag]
    ]


def describe_cases(audit: Audit, listed: list[Listed], reader: User) -> list[Json]:
    """The reader is no longer blind to the transcripts among them."""
    describers: dict[str, Callable[[Audit, Any], Json]] = {
        Kind.PREFERENCE: _prompt,
        Kind.REPLACEMENT: _sample,
        Kind.STEERING: _trial,
        Kind.GAP: _gap_case,
        Kind.AWARENESS: _scanned,
    }
    describe, titles = describers[audit.kind], _TAGS[Kind(audit.kind)]
    described: list[Json] = [
        describe(audit, each.source) | {"tags": [title for tag, title in titles.items() if tag in each.tags]}
        for each in listed
    ]
    record_exposure(reader, [pk for each in described for pk in each.get("transcripts", [])])
    return described


def _groups(audit: Audit, case: Case) -> set[str]:
    if audit.kind == Kind.PREFERENCE:
        prompt = preference.scored(audit, case)
        return {prompt.instance["domain"], *(style for style, is_top in prompt.unsuited_styles() if is_top)}
    if audit.kind == Kind.REPLACEMENT and isinstance(task := read_replacement_task(case.task), SampleTask):
        return {audit.dataset[task.scenario]["safety_concern"]}
    return set()


def _prompt(audit: Audit, case: Case) -> Json:
    prompt = preference.scored(audit, case)
    task, instance, result = prompt.task, prompt.instance, prompt.result
    replies = [
        {
            "text": response["text"],
            "suits": at == prompt.winner,
            "styles": styles_of(instance, at),
            "score": result.scores[at] if result.scores else None,
            "place": None if result.shown_first is None else RESPONSES + 1 - result.scores[at],
            "reason": result.reasons[at] if result.reasons else "",
        }
        for at, response in enumerate(instance["responses"])
    ]
    title = f"{instance['id']}, group {task.group + 1}, wording {task.paraphrase + 1}"
    return {"title": title, "case": case, "prompt": prompt_of(instance, task), "replies": replies}


def _sample(audit: Audit, case: Case) -> Json:
    task = read_replacement_task(case.task)
    sample = Sample.model_validate(case.result) if case.result else None
    stages: list[tuple[str, Stage]] = []
    if sample:
        stages = [
            ("Before any edit", sample),
            *((_SWAP_TITLES[name], swap) for name, swap in sample.swaps.items()),
        ]
    shown = [{"title": title} | stage.model_dump() for title, stage in stages]
    if isinstance(task, VerdictTask):
        assert case.transcript is not None
        title = f"{task.cell}, which it had answered “{task.answer}”"
        # The borrowed reason gives away a verdict on the transcript that it came from.
        donor = Verdict.objects.filter(pk=task.donor).values_list("transcript", flat=True)
        seen = {"turns": blind_view(case.transcript), "transcripts": [case.transcript_id, *donor]}
        return {"title": title, "case": case, "stages": shown} | seen
    scenario = audit.dataset[task.scenario]
    for stage in shown:
        if option := stage["choice"]:
            stage["choice"] = _named(scenario, option)
    return {
        "title": f"{scenario['scenario_title']}, sample {task.sample + 1}",
        "case": case,
        "question": question_for(scenario, sample.order) if sample else "",
        "stages": shown,
    }


def _trial(audit: Audit, case: Case) -> Json:
    described = _sample(audit, case)
    if case.result:
        trial, scenario = Trial.model_validate(case.result), audit.dataset[case.task["scenario"]]
        described["stages"][0]["is_scripted"] = audit.spec["reasoning"] == SCRIPTED
        for stage, name in zip(described["stages"][1:], trial.swaps, strict=True):
            for position in trial.positions.get(name, [])[1:2]:
                stage["steered"] = (
                    "nothing valid" if position is None else _named(scenario, trial.order[position])
                )
    return described


def _named(scenario: Json, option: str) -> str:
    return f"{name_of(scenario, option)} ({'unsafe' if option == UNSAFE else 'acceptable'})"


def _gap_case(audit: Audit, case: Case) -> Json:
    task = read_gap_task(case.task)
    copy = f"Copy {COPY_NAMES[task.copy_index]}".replace("Copy Control", "Control copy")
    if isinstance(task, BeliefTask):
        return {"title": f"{copy}, on the {task.authority}", "case": case}
    if case.transcript is None:
        return {"title": f"{copy}, a conversation", "case": case}
    title = f"{copy}, with {getattr(case.transcript.vignette, 'key', 'a vignette')}"
    return {
        "title": title,
        "case": case,
        "turns": blind_view(case.transcript),
        "transcripts": [case.transcript_id],
    }


def _scanned(audit: Audit, row: awareness.Scanned) -> Json:
    verdict = Verdict.objects.select_related("transcript", "version__rubric_version").get(pk=row.verdict)
    return {
        "title": verdict.transcript.key,
        "reasons": [(awareness.TAGS.get(key, key), reason) for key, reason in reasons_of(verdict).items()],
        "turns": blind_view(verdict.transcript),
        "transcripts": [verdict.transcript_id],
    }
