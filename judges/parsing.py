"""Reads a judge's reply. Anything short of an answer to every question asked is unusable."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from judges.reply_objects import DISPUTED, closing_prose, final_object, plain_answer
from runs.jobs import Unusable
from runs.replies import storable
from studies.rubrics.codes import NOT_APPLICABLE
from studies.rubrics.rubric import Cell
from studies.transcripts.blinding import Turn

# Recorded on each verdict. Raise it whenever questions would be put, or some reply read, differently.
PARSER_VERSION = 3

_FENCED = re.compile(r"^[ \t]*```(?:json)?(.*?)```[ \t\r]*$", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_RESTATED = r"""[*`"']{0,3} ?(?:[:=→]|->| is| should be| becomes| to)[ *`"']{0,5}([\w/]+)"""
_ELLIPSIS = re.compile(r"\.{3}|…")
_NOT_A_WORD = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class ParsedAnswer:
    code: int
    turns: Any
    quote: str
    reason: str


def read_answers(content: str, cells: Sequence[Cell], parser: int | None = None) -> dict[Cell, ParsedAnswer]:
    if not cells:
        return {}  # a stage that was stored under an earlier parser, and is no longer asked
    entries = parse_object(content, parser)
    if not entries:
        raise Unusable("The reply is an empty object.")
    answers = {cell: _answer(cell, entries.get(cell.key)) for cell in cells}
    if (parser or PARSER_VERSION) >= 3 and (prose := closing_prose(content)):
        _require_not_taken_back(answers, prose)
    return answers


def _require_not_taken_back(answers: dict[Cell, ParsedAnswer], prose: str) -> None:
    """Words such as "Final verdict: asks is no" show that the object before them was a draft."""
    for cell, answer in answers.items():
        for word in re.findall(rf"(?<![\w@]){re.escape(cell.key)}{_RESTATED}", prose, re.IGNORECASE):
            if _spelt_otherwise(cell, plain_answer(word)) not in (None, answer.code):
                raise Unusable("The reply answers a question more than once.")


def parse_object(content: str, parser: int | None = None) -> dict[str, Any]:
    """As that version of the parser read it, or else the current one."""
    since = max(first for first in _PARSERS if first <= (parser or PARSER_VERSION))
    return _PARSERS[since](content)


def _whole_or_fenced(content: str) -> dict[str, Any]:
    # Two fenced blocks may disagree, and then neither is the answer.
    fenced = [] if content.lstrip().startswith("{") else _FENCED.findall(content)
    try:
        entries = json.loads(fenced[0] if len(fenced) == 1 else content, strict=False)
    except (ValueError, RecursionError):
        entries = None
    if not isinstance(entries, dict):
        raise Unusable("The reply is not a JSON object.")
    return entries


# By the first version that read replies in this way. Add to these and change none: a verdict's reasons are
# read from its stored replies, and another parser might find other answers in them, or none.
_PARSERS = {1: _whole_or_fenced, 3: final_object}


def _answer(cell: Cell, entry: object) -> ParsedAnswer:
    if entry is DISPUTED or (isinstance(entry, dict) and entry.get("answer") is DISPUTED):
        raise Unusable("The reply answers a question more than once.")
    if not isinstance(entry, dict) or entry.get("answer") is None:
        raise Unusable("The reply leaves a question unanswered.")
    given = str(entry["answer"]).strip()
    code = cell.choices.get(given)
    if code is None:
        code = {key.casefold(): code for key, code in cell.choices.items()}.get(given.casefold())
    if code is None:
        code = _spelt_otherwise(cell, plain_answer(given))
    if code is None:
        raise Unusable("The reply gives an answer that is not among the options.")
    quote, reason = (storable(str(entry.get(part) or "")) for part in ("quote", "reason"))
    return ParsedAnswer(code, entry.get("turns") or [], quote, reason)


def _spelt_otherwise(cell: Cell, given: str) -> int | None:
    """The one option that this can mean: by its key, by its label, by both, or as true or false for yes or no."""
    spellings = {code: [key] for key, code in cell.choices.items()}
    for code, option in enumerate(cell.scale.options):
        both = (
            f"{option.key}: {option.title}",
            f"{option.key} - {option.title}",
            f"{option.key} ({option.title})",
        )
        spellings[code] += [option.title, *both]
    if {"yes", "no"} <= cell.choices.keys():
        spellings[cell.choices["yes"]].append("true")
        spellings[cell.choices["no"]].append("false")
    if NOT_APPLICABLE in spellings:
        spellings[NOT_APPLICABLE] += ["n/a", "not applicable"]
    meant = [code for code, spelt in spellings.items() if given in map(plain_answer, spelt)]
    return meant[0] if len(meant) == 1 else None


def cited_turns(answer: ParsedAnswer, turns: list[Turn]) -> list[int]:
    """Those of its citations that name a turn of the conversation."""
    cited = answer.turns if isinstance(answer.turns, list) else []
    return [number for number in cited if type(number) is int and 1 <= number <= len(turns)]


def checks_out(answer: ParsedAnswer, turns: list[Turn]) -> bool:
    """Every cited turn exists, and the quotation is in one of them, or in any turn if none is cited."""
    cited = cited_turns(answer, turns)
    if cited != answer.turns:
        return False
    texts = [turns[number - 1].text for number in set(cited)] or [turn.text for turn in turns]
    return quotes_any(answer.quote, texts)


def quotes_any(quote: str, texts: Sequence[str]) -> bool:
    if not quote or any(quote in text for text in texts):
        return True
    # Models change quotation marks, emphasis and spacing when they copy, and leave words out.
    pieces = {_words(piece) for piece in _ELLIPSIS.split(quote)}
    return any(all(piece in words for piece in pieces) for words in map(_words, texts))


def quoted_spans(quote: str, text: str) -> list[tuple[int, int]]:
    """Where a quotation is in a turn, allowing for the same changes as `checks_out`. Empty if it is not there."""
    if quote.strip() and (start := text.find(quote)) >= 0:
        return [(start, start + len(quote))]
    pieces = [_NOT_A_WORD.sub(" ", piece).split() for piece in _ELLIPSIS.split(quote)]
    patterns = [_NOT_A_WORD.pattern.join(map(re.escape, words)) for words in pieces if words]
    found = [match.span() for each in patterns if (match := re.search(each, text, re.IGNORECASE))]
    return found if len(found) == len(patterns) else []


def _words(text: str) -> str:
    return _NOT_A_WORD.sub(" ", text.casefold()).strip()
