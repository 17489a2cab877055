"""From YAML text to a checked document, or to a message that gives the line and the cause."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from studies.errors import InputError
from studies.spaces import plain_spaces

Location = tuple[str | int, ...]
Problem = tuple[Location, str]
Shape = TypeVar("Shape", bound=BaseModel)

MAX_PROBLEMS_SHOWN = 10
# Aliases let a small file stand for a vast one.
MAX_VALUES = 200_000
_MERGE_KEY = "<<"
_JSON_LITERAL = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_SPACES = r"[^\S\n]*+"
_KEY = rf"[\w\"'./-]++{_SPACES}:{_SPACES}"
# A line's indent, dashes and key; a key or an entry inside brackets; and the spaces before a comment or an ending.
_LAYOUT = re.compile(
    rf"^(?:[^\S\n]|-(?=\s))*+(?:{_KEY})?|[{{\[,]{_SPACES}(?:{_KEY})?|(?<!\s){_SPACES}(?=[#}}\]]|$)",
    re.MULTILINE,
)


def read_document(
    text: str,
    name: str,
    shape: type[Shape],
    find_problems: Callable[[Shape], Iterable[Problem]],
    outline: str,
    json_keys: Collection[str] = (),
) -> Shape:
    """`outline` says what the file should be, for one that is not a mapping at all.

    Under any of `json_keys`, an unquoted number, `true`, `false` or `null` is what it would be in JSON.
    """
    try:
        return read_as_written(text, name, shape, find_problems, outline, json_keys)
    except InputError:
        # Only now, so that a document that could always be read keeps its text, and so its hash.
        if (mended := with_plain_layout(text)) == text:
            raise
    return read_as_written(mended, name, shape, find_problems, outline, json_keys)


def with_plain_layout(text: str) -> str:
    """Word processors and web pages leave no-break spaces where YAML needs plain ones. Those in prose stay."""
    return _LAYOUT.sub(lambda found: plain_spaces(found[0]), text)


def read_as_written(
    text: str,
    name: str,
    shape: type[Shape],
    find_problems: Callable[[Shape], Iterable[Problem]],
    outline: str,
    json_keys: Collection[str] = (),
) -> Shape:
    try:
        root = _compose(text, name, outline)
        content = _TextReader(name, json_keys).read(root)
    except RecursionError:
        raise InputError(f"{name}: the YAML is nested too deeply.") from None

    try:
        document = shape.model_validate(content)
    except ValidationError as error:
        raise _report(name, root, _shape_problems(error.errors())) from None
    if problems := list(find_problems(document)):
        raise _report(name, root, problems)
    return document


# Parsing is slow, and a study's vignette schema is read for each of its pages. Nothing changes the nodes.
@lru_cache(maxsize=8)
def _compose(text: str, name: str, outline: str) -> MappingNode:
    if "\0" in text:
        raise InputError(f"{name}: this is not a text file.")
    try:
        root = YAML(typ="base", pure=True).compose(text)
    except MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(f"{name}{where}: not valid YAML: {cause}.") from None
    # ruamel.yaml raises the built-in errors for an unknown %YAML version and for an escape beyond Unicode.
    except (YAMLError, AssertionError, OverflowError, ValueError) as error:
        raise InputError(f"{name}: not valid YAML: {error}") from None
    if not isinstance(root, MappingNode):
        raise InputError(f"{name}: {outline}.")
    return root


class _TextReader:
    """Reads every scalar as text, so that `yes`, `no` and `1` mean what they say."""

    def __init__(self, name: str, json_keys: Collection[str]) -> None:
        self.name, self.json_keys = name, json_keys
        self.values_left = MAX_VALUES

    def read(self, node: Node, as_json: bool = False) -> Any:
        self.values_left -= 1
        if self.values_left < 0:
            raise InputError(f"{self.name}: the file expands to more than {MAX_VALUES:,} values.")
        if isinstance(node, SequenceNode):
            return [self.read(child, as_json) for child in node.value]
        if isinstance(node, MappingNode):
            return self._read_mapping(node, as_json)
        if "\0" in node.value:
            raise self._error(node, "text cannot hold the escape \\0")
        is_plain = isinstance(node, ScalarNode) and not node.style
        if as_json and is_plain and (_JSON_LITERAL.fullmatch(node.value) or not node.value):
            return json.loads(node.value or "null")
        return node.value

    def _error(self, node: Node, cause: str) -> InputError:
        return InputError(f"{self.name}, line {node.start_mark.line + 1}: {cause}.")

    def _read_mapping(self, node: MappingNode, as_json: bool) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, ScalarNode):
                raise self._error(key_node, "a key must be text; quote text that starts with a bracket")
            key = key_node.value
            if key in mapping:
                raise self._error(key_node, f"`{key}` is given twice")
            # Inside braces a comma ends the text, and what follows it reads as a key with no value.
            if node.flow_style and value_node.value == "" and not value_node.style:
                raise self._error(key_node, f"`{key}` has no value; inside braces, quote text with commas")
            mapping[key] = self.read(value_node, as_json or key in self.json_keys)
        if isinstance(mapping.get(_MERGE_KEY), dict):
            mapping = mapping.pop(_MERGE_KEY) | mapping
        return {key: value for key, value in mapping.items() if value != "" or as_json}


def _shape_problems(errors: list[ErrorDetails]) -> Iterable[Problem]:
    parents = {error["loc"][:depth] for error in errors for depth in range(len(error["loc"]))}
    for error in errors:
        location = error["loc"]
        # A list whose entries were refused is also reported as too short, which would mislead.
        if location in parents:
            continue
        causes = {
            "missing": "this is required",
            "extra_forbidden": "this is not a known setting; check its spelling, and quote text with commas",
            "string_type": "this must be text; quote it if it starts with a bracket",
            "too_short": f"this list needs {error.get('ctx', {}).get('min_length')} or more entries",
            "tuple_type": "this must be a list",
            "model_type": "this must be a mapping, such as {key: ...}",
            "dict_type": "this must be a mapping",
        }
        yield location, causes.get(error["type"], error["msg"].removeprefix("Value error, "))


def _report(name: str, root: Node, problems: Iterable[Problem]) -> InputError:
    found = list(problems)
    lines = [
        f"{name}, line {_line_of(root, location)}: {_describe(location)}: {cause}."
        for location, cause in found[:MAX_PROBLEMS_SHOWN]
    ]
    if len(found) > MAX_PROBLEMS_SHOWN:
        lines.append(f"...and {len(found) - MAX_PROBLEMS_SHOWN} more.")
    return InputError("\n".join(lines))


def _describe(location: Location) -> str:
    return " > ".join(f"#{step + 1}" if isinstance(step, int) else step for step in location)


def _line_of(node: Node, location: Location) -> int:
    # A nested block starts on the line after its key, and the key's line is the one to show.
    shown = node
    for step in location:
        if isinstance(node, SequenceNode) and isinstance(step, int):
            shown = node = node.value[step]
        elif isinstance(node, MappingNode):
            shown, node = next((pair for pair in node.value if pair[0].value == step), (shown, node))
    return int(shown.start_mark.line) + 1
