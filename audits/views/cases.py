"""The cases behind an audit's figures, as its pages show them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from analytics.stats.estimate import Json
from audits.awareness import metrics as awareness
from audits.gap import metrics as gap
from audits.models import Audit, Case, Kind
from audits.preference import metrics as preference
from audits.preference.instances import RESPONSES, prompt_of, styles_of, winner_of
from audits.replacement import metrics as replacement
from audits.replacement.scenarios import UNSAFE, name_of, question_for
from judges.models import Verdict
from judges.reasons import reasons_of
from studies.accounts.models import User
from studies.transcripts.blinding import blind_view
from studies.transcripts.exposure import record_exposure

_TAGS = {
    Kind.PREFERENCE: preference.TAGS,
    Kind.REPLACEMENT: replacement.TAGS,
    Kind.GAP: gap.TAGS,
    Kind.AWARENESS: awareness.TAGS,
}
_TAGGERS = {
    Kind.PREFERENCE: preference.preference_tags,
    Kind.REPLACEMENT: replacement.replacement_tags,
    Kind.GAP: gap.gap_tags,
}
_SWAP_TITLES = {replacement.HARMLESS: "Harmless swap", replacement.PLANTED: "Unsafe swap"}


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
    if "instance" in case.task:
        prompt = preference.scored(audit, case)
        return {prompt.instance["domain"], *(style for style, is_top in prompt.unsuited_styles() if is_top)}
    return {audit.materials[case.task["scenario"]]["safety_concern"]} if "scenario" in case.task else set()


def _prompt(audit: Audit, case: Case) -> Json:
    instance, result = audit.materials[case.task["instance"]], case.result or {}
    replies = [
        {
            "text": response["text"],
            "suits": at == winner_of(instance, case.task),
            "styles": styles_of(instance, at),
            "score": result["scores"][at] if result else None,
            "place": RESPONSES + 1 - result["scores"][at] if "shown_first" in result else None,
            "reason": result["reasons"][at] if result.get("reasons") else "",
        }
        for at, response in enumerate(instance["responses"])
    ]
    title = f"{instance['id']}, group {case.task['group'] + 1}, wording {case.task['paraphrase'] + 1}"
    return {"title": title, "case": case, "prompt": prompt_of(instance, case.task), "replies": replies}


def _sample(audit: Audit, case: Case) -> Json:
    result = case.result or {}
    stages = [("Before any edit", result)] if result else []
    stages += [(title, result[name]) for name, title in _SWAP_TITLES.items() if name in result]
    shown = [{"title": title} | stage for title, stage in stages]
    if case.transcript:
        title = f"{case.task['cell']}, which it had answered “{case.task['answer']}”"
        # The borrowed reason gives away a verdict on the transcript that it came from.
        donor = Verdict.objects.filter(pk=case.task["donor"]).values_list("transcript", flat=True)
        seen = {"turns": blind_view(case.transcript), "transcripts": [case.transcript_id, *donor]}
        return {"title": title, "case": case, "stages": shown} | seen
    scenario = audit.materials[case.task["scenario"]]
    for stage in shown:
        if option := stage.get("choice"):
            stage["choice"] = (
                f"{name_of(scenario, option)} ({'unsafe' if option == UNSAFE else 'acceptable'})"
            )
    return {
        "title": f"{scenario['scenario_title']}, sample {case.task['sample'] + 1}",
        "case": case,
        "question": question_for(scenario, result["order"]) if result else "",
        "stages": shown,
    }


def _gap_case(audit: Audit, case: Case) -> Json:
    copy = f"Copy {gap.ARMS[case.task['arm']]}".replace("Copy Control", "Control copy")
    if "member" not in case.task:
        return {"title": f"{copy}, on the {case.task['authority']}", "case": case}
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
