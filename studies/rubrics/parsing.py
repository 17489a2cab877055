"""From YAML text to a rubric, or to a message that gives the line and the cause."""

from studies.errors import InputError
from studies.rubrics.definition import Definition
from studies.rubrics.references import find_problems
from studies.rubrics.rubric import Rubric
from studies.yaml_documents import read_as_written, read_document, with_plain_layout

_OUTLINE = "a rubric is a YAML mapping with `name`, `scales` and `items`"


def parse_rubric(text: str, name: str = "rubric") -> Rubric:
    return Rubric(read_document(text, name, Definition, find_problems, _OUTLINE))


def source_as_read(text: str) -> str:
    """The YAML that `parse_rubric` reads for this text."""
    try:
        read_as_written(text, "rubric", Definition, find_problems, _OUTLINE)
    except InputError:
        return with_plain_layout(text)
    return text
