"""Worked examples: tuning transcripts with the right answers, shown to a judge before it rates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from judges.models import JudgeVersion
from judges.prompt import with_examples
from runs.replies import storable
from studies.errors import InputError
from studies.models import Split, Study
from studies.rubrics.codes import GATED_OFF
from studies.rubrics.rubric import Rubric
from studies.transcripts.blinding import Turn, view_with
from studies.transcripts.models import Transcript
from studies.transcripts.names import Names, names_of
from studies.transcripts.turns import roles_of, rubric_for


@dataclass(frozen=True)
class Example:
    """`answers` and `reasons` are by cell key. They need cover only the cells that the example is about."""

    transcript_id: int
    answers: Mapping[str, str]
    reasons: Mapping[str, str] = field(default_factory=dict)


def frozen_examples(study: Study, rubric: Rubric, examples: Sequence[Example]) -> list[dict[str, Any]]:
    """As a version's spec holds them: by key and hash, so that the spec has no transcript's text in it.

    Examples on one transcript are merged, and the later answer to a cell wins.
    """
    transcripts = study.transcripts.select_related("cluster").defer("messages", "metadata")
    frozen: dict[int, dict[str, Any]] = {}
    for example in examples:
        transcript = transcripts.filter(pk=example.transcript_id).first()
        if transcript is None:
            raise InputError("A worked example must be one of the study's own transcripts.")
        if transcript.erased_at:
            raise InputError(f"The text of {transcript.key!r} was erased, so it cannot be a worked example.")
        if transcript.cluster.split == Split.HOLDOUT:
            raise InputError(f"{transcript.key!r} is in the holdout, so it cannot be a worked example.")
        # One that was an example before it was unlisted stays, so that its judge can still be revised.
        if transcript.unlisted and not JudgeVersion.objects.filter(examples=transcript).exists():
            raise InputError(f"{transcript.key!r} is unlisted, so it cannot be a worked example.")
        blank = {"transcript": transcript.key, "hash": transcript.hash, "answers": {}}
        answers = frozen.setdefault(transcript.pk, blank)["answers"]
        asked = rubric_for(rubric, transcript.pk)
        answers |= _entries(asked, example)
        codes = asked.resolve(asked.encode({key: entry["answer"] for key, entry in answers.items()}))
        if ruled_out := [key for key in answers if codes[asked.cell[key].index] == GATED_OFF]:
            raise InputError(f"The example answers {ruled_out[0]}, which its other answers rule out.")
    return list(frozen.values())


def _entries(rubric: Rubric, example: Example) -> dict[str, dict[str, str]]:
    if not example.answers:
        raise InputError("A worked example needs at least one answer.")
    if unanswered := example.reasons.keys() - example.answers.keys():
        raise InputError(f"The example gives a reason for {min(unanswered)}, but no answer.")
    for key, answer in example.answers.items():
        if key not in rubric.cell:
            where = " for this transcript's turns" if rubric.has_turns else ""
            raise InputError(f"The rubric has no question {key!r}{where}.")
        if answer not in rubric.cell[key].choices:
            raise InputError(f"{answer!r} is no answer to {key} ({', '.join(rubric.cell[key].choices)}).")
    return {
        key: {"reason": storable(example.reasons.get(key, "").strip()), "answer": answer}
        for key, answer in example.answers.items()
    }


def examples_of(version: JudgeVersion) -> list[Example]:
    ids = dict(version.examples.values_list("key", "pk"))
    return [
        Example(
            ids[example["transcript"]],
            {key: entry["answer"] for key, entry in example["answers"].items()},
            {key: entry["reason"] for key, entry in example["answers"].items()},
        )
        for example in version.spec.get("examples", [])
    ]


def system_prompt(version: JudgeVersion) -> str:
    transcripts = version.examples.select_related("configuration").in_bulk()
    rubric = version.rubric_version.rubric
    # PostgreSQL does not keep the order of a stored object's keys, and the reason must come first.
    shown = [
        (
            turns_for(version, transcripts[example.transcript_id]),
            {
                cell.key: {"reason": example.reasons[cell.key], "answer": example.answers[cell.key]}
                for cell in rubric.for_turns(roles_of(transcripts[example.transcript_id])).cells
                if cell.key in example.answers
            },
        )
        for example in examples_of(version)
    ]
    return with_examples(version.spec["prompt"], shown)


def turns_for(version: JudgeVersion, transcript: Transcript) -> list[Turn]:
    """The transcript as this judge is shown it."""
    return view_with(transcript, vars(version).get("names") or load_names(version))


def load_names(version: JudgeVersion) -> Names:
    """`turns_for` goes on using them for this object, so a batch takes one query and a job's steps take none."""
    names = vars(version)["names"] = names_of(version.study_id)
    return names
