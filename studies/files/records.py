"""What the readers return."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from studies.files.sides import Side

Message = dict[str, str]

NAME_FIELDS = ("model", "provider", "prompt", "reasoning", "vignette", "protocol", "release")
# What R, pandas, spreadsheets and databases write where there is no value.
MISSING_VALUES = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"}


class Misreading(NamedTuple):
    """What version 1 made of the same file, so that a study that holds the result can be told so."""

    # Completes "An earlier version ...".
    fault: str
    id: str
    messages: list[Message]
    prompt: str = ""


@dataclass(slots=True)
class TranscriptRecord:
    id: str
    messages: list[Message]
    model: str = ""
    provider: str = ""
    prompt: str = ""
    reasoning: str = ""
    vignette: str = ""
    protocol: str = ""
    # None says that the risks are not known; {} says that there are none.
    risks: dict[str, str] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    where: str = field(default="", compare=False)
    # The study's doing, and no part of the transcript or of an id that is made from it.
    side: Side = field(default=Side.UNSTATED, compare=False)
    release: str = ""
    # The study's doing too.
    unlisted: bool = field(default=False, compare=False)
    misread: Misreading | None = field(default=None, compare=False)
    # Inspect's number for the sample, under which a study may already have its vignette.
    sample_number: str = field(default="", compare=False)


@dataclass(slots=True)
class AnswerRecord:
    """One rater's answers on one transcript, as cell key to option key or `N/A`."""

    transcript: str
    rater: str
    answers: dict[str, str]
    where: str = field(default="", compare=False)
    failed: bool = False
    blind: bool = True
    side: Side = field(default=Side.UNSTATED, compare=False)
    # Whether the transcript's text was erased. None in version 1's exports, which do not say.
    erased: bool | None = field(default=False, compare=False)
    # Of the conversation, where the file holds that as well as a number for it.
    text_hash: str = field(default="", compare=False)
    # The number is another tool's, so only the conversation says which transcript was rated.
    is_task_number: bool = field(default=False, compare=False)
    # Whether it was rated for a review, and so not as part of a sample. None if the file does not say.
    review: bool | None = field(default=None, compare=False)
