"""What the rating page sends, checked before anything is stored."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from studies.errors import InputError
from studies.rubrics.rubric import Rubric
from studies.transcripts.blinding import Turn

MAX_NOTE = 10_000
MAX_CITATIONS = 50

Count = Annotated[int, Field(ge=0, lt=2**31)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Citation(_Strict):
    """A whole turn, or part of one as code points of its blind view."""

    turn: Count
    start: Count | None = None
    end: Count | None = None
    view: Count | None = Field(default=None, exclude=True, description="The view that the page was showing.")


class CellChange(_Strict):
    value: str = ""
    evidence: list[Citation] | None = Field(default=None, max_length=MAX_CITATIONS)


class Changes(_Strict):
    """Everything that one tab has not yet had confirmed, so sending it twice does no harm."""

    tab: Annotated[str, StringConstraints(pattern=r"^[\w-]{0,40}$")] = ""
    sequence: Count = 0
    base: Count = Field(description="The count of edits that this tab last knew.")
    rubric: Count = Field(description="The rubric version that it was showing.")
    answers: dict[str, CellChange] = {}
    note: Annotated[str, StringConstraints(max_length=MAX_NOTE)] | None = None
    flagged: bool | None = None
    seconds: Count = 0
    submit: bool = False
    overrule: bool = Field(default=False, description="The rater has seen the conflict, and wants these.")


def parse_changes(content: bytes | dict[str, Any]) -> Changes:
    try:
        return (
            Changes.model_validate_json(content)
            if isinstance(content, bytes)
            else Changes.model_validate(content)
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.") from None


def check_answers(answers: dict[str, CellChange], rubric: Rubric) -> None:
    for key, change in answers.items():
        if key not in rubric.cell:
            raise InputError(f"The rubric has no question {key!r}.")
        if change.value and change.value not in rubric.cell[key].choices:
            raise InputError(f"{change.value!r} is not an answer to {key}.")


def check_citation(citation: Citation, turns: list[Turn]) -> None:
    if not 1 <= citation.turn <= len(turns):
        raise InputError(f"The transcript has no turn {citation.turn}.")
    start, end = citation.start, citation.end
    if (start, end) != (None, None) and not (
        start is not None and end is not None and start < end <= len(turns[citation.turn - 1].text)
    ):
        raise InputError(f"The highlight lies outside turn {citation.turn}.")


def quotation(citation: dict[str, int], turns: list[Turn]) -> str:
    """Only offsets are stored, so that a transcript's text lives in one place."""
    return (
        turns[citation["turn"] - 1].text[citation["start"] : citation["end"]] if "start" in citation else ""
    )
