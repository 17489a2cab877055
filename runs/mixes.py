"""How a run's accepted calls were made and who served them, and warnings where they were not all alike."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

from pydantic import Field

from runs.models import Run
from runs.sizes import least
from studies.documents import StoredDocument

FORMATS = {
    "json_schema": "an enforced schema",
    "json_object": "JSON mode and the schema in the prompt",
    "text": "the schema in the prompt alone",
}
_MOST_HOSTS = 50


class Made(NamedTuple):
    """Of one accepted call. `model` is the one that was asked for."""

    model: str
    host: str
    reply_format: str
    questions: int | None
    is_reduced: bool


class MadeWith(StoredDocument):
    """Of all of a run's accepted calls to one model."""

    hosts: list[str] = []
    reply_formats: list[str] = []
    most_questions: int = 0
    reduced_to: int | None = Field(
        default=None, description="The fewest in a call that would have asked more."
    )

    def joined(self, other: "MadeWith") -> "MadeWith":
        return MadeWith(
            hosts=sorted({*self.hosts, *other.hosts} - {""})[:_MOST_HOSTS],
            reply_formats=sorted({*self.reply_formats, *other.reply_formats} - {""}),
            most_questions=max(self.most_questions, other.most_questions),
            reduced_to=least(self.reduced_to, other.reduced_to),
        )

    @property
    def mixes_sizes(self) -> bool:
        return self.reduced_to is not None and self.reduced_to < self.most_questions

    @property
    def is_mixed(self) -> bool:
        return len(self.hosts) > 1 or len(self.reply_formats) > 1 or self.mixes_sizes


def with_calls(stored: dict[str, Any], calls: Iterable[Made]) -> dict[str, Any]:
    """`Run.made_with`, with these calls too."""
    stored = dict(stored)
    for call in calls:
        one = MadeWith(
            hosts=[call.host],
            reply_formats=[call.reply_format],
            most_questions=call.questions or 0,
            reduced_to=call.questions if call.is_reduced else None,
        )
        stored[call.model] = MadeWith.read(stored.get(call.model, {})).joined(one).as_json()
    return stored


def made_with(runs: Iterable[Run]) -> dict[str, MadeWith]:
    """By the model that was asked for."""
    each = defaultdict(list)
    for run in runs:
        for model, stored in run.made_with.items():
            each[model].append(MadeWith.read(stored))
    return {model: reduce(MadeWith.joined, parts) for model, parts in each.items()}


def model_changes(runs: Iterable[Run]) -> list[str]:
    """A warning for each model whose replies, over these runs, did not all name the same id and fingerprint.

    Then one for each that several hosts served, or whose calls were not all made alike.
    """
    runs = list(runs)
    seen: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for run in runs:
        for asked, model, fingerprint in run.answered_by:
            seen[asked, "model id"][model] = seen[asked, "fingerprint"][fingerprint] = None
    return [
        f"The {what} behind {asked} has changed: {listed(named)}. "
        "Its replies may not all come from the same model."
        for (asked, what), values in seen.items()
        if len(named := list(filter(None, values))) > 1
    ] + mix_warnings(runs)


def mix_warnings(runs: Iterable[Run]) -> list[str]:
    warnings = []
    for model, made in made_with(runs).items():
        if len(made.hosts) > 1:
            warnings.append(
                f"{model} was served by {len(made.hosts)} hosts: {listed(made.hosts)}. They may not answer alike. "
                "Name one in the model's extra body fields."
            )
        if len(made.reply_formats) > 1:
            ways = "; ".join(f"some with {FORMATS[name]}" for name in FORMATS if name in made.reply_formats)
            warnings.append(f"Calls to {model} were not all worded alike: {ways}.")
        if made.mixes_sizes:
            warnings.append(
                f"Calls to {model} were not all of a size: some asked {made.most_questions} questions, and "
                f"others had to be reduced to {made.reduced_to}. A judge with at most {made.reduced_to} "
                "questions in a call would ask every transcript alike."
            )
    return warnings


def listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (" and more" if names[5:] else "")
