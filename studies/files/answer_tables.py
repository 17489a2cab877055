"""The rows of a table of answers: long, with a row per answer, or wide, with a column per cell."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from studies.errors import InputError
from studies.files.cells import read_id, read_name, read_whole_number
from studies.files.headings import ID_HEADINGS, fold
from studies.files.notes import add_note, listed, quoted
from studies.files.sides import Side, read_side
from studies.files.survey_exports import DOMAIN_HEADINGS, RATER_HEADINGS, Export
from studies.files.tables import Table, cell_at
from studies.files.turn_answers import TurnColumn
from studies.files.vocabulary import Vocabulary
from studies.rubrics.codes import FAILED, NOT_APPLICABLE, STATE_NAMES, state_name
from studies.rubrics.definition import NOT_APPLICABLE_KEY
from studies.spaces import plain_spaces

_ITEM_HEADINGS = ("item", "itemkey", "itemid", "cell", "question", "criterion")
_ANSWER_HEADINGS = ("answer", "rating", "value", "response", "label", "score")
_ANSWERED = state_name(0)
_STATES = {fold(name): name for name in (_ANSWERED, *STATE_NAMES.values())}
_BLIND = {"": True, "yes": True, "true": True, "no": False, "false": False}

# The answers in a row, as cell key and option key, and whether the row records a failure.
_Read = Callable[[list[str], str], tuple[list[tuple[str, str]], bool]]


@dataclass(frozen=True, slots=True)
class AnswerRow:
    where: str
    transcript: str
    rater: str
    revision: int
    blind: bool
    answers: list[tuple[str, str]]
    failed: bool
    side: Side
    erased: bool | None
    text_hash: str = ""
    is_task_number: bool = False
    review: bool | None = None


def is_header(cells: list[str], vocabulary: Vocabulary) -> bool:
    has_id = any(fold(cell) in ID_HEADINGS for cell in cells)
    return has_id and (_is_long(cells, vocabulary) or any(map(vocabulary.names_cell, cells)))


def rows_in(table: Table, vocabulary: Vocabulary, notes: list[str], *, judges: bool) -> Iterator[AnswerRow]:
    id_at = table.take(*ID_HEADINGS)
    is_long = _is_long(table.headings, vocabulary)
    turns = TurnColumn(table, vocabulary.rubric, notes)
    read = _long(table, vocabulary, turns) if is_long else _wide(table, vocabulary, turns, notes)
    rater_at = table.take(*(("judge", *RATER_HEADINGS) if judges else RATER_HEADINGS))
    revision_at, version_at = table.take("revision"), table.take("rubricversion")
    blind_at, erased_at = table.take("blind"), table.take("erased")
    review_at = table.take("reviewqueue")
    split_at, unsealed_at = table.take("split"), table.take("unsealed")
    # A study works these out for itself, so there is nothing to report in leaving them.
    cluster_at, _ = table.take("cluster"), table.take("judgeversion")
    is_from_version_1 = erased_at is None and None not in (cluster_at, split_at, version_at)
    table.note_ignored(notes)
    versions = set()
    for where, cells in table.rows:
        revision = cell_at(cells, revision_at).strip()
        versions.add(cell_at(cells, version_at).strip())
        yield AnswerRow(
            where,
            read_id(cell_at(cells, id_at), where),
            plain_spaces(read_name(cell_at(cells, rater_at), "the rater's name", where)),
            read_whole_number(revision, "the revision", where) if revision else 1,
            _read_blind(cell_at(cells, blind_at), where),
            *read(cells, where),
            side=read_side(cell_at(cells, split_at), cell_at(cells, unsealed_at), notes),
            erased=None if is_from_version_1 else fold(cell_at(cells, erased_at)) in ("yes", "true"),
            review=_read_review(cell_at(cells, review_at), where),
        )
    hashes = (version for version in sorted(versions) if re.fullmatch("[0-9a-f]{8,}", version))
    if others := [version for version in hashes if not vocabulary.rubric.hash.startswith(version)]:
        add_note(notes, f"{table.name}: some answers were given under another rubric: {listed(others)}.")


def _is_long(headings: list[str], vocabulary: Vocabulary) -> bool:
    names = {fold(heading) for heading in headings}
    if {"item", "answer"} <= names:
        return True
    # A wide table may have columns such as `question` and `response` too.
    if any(map(vocabulary.names_cell, headings)):
        return False
    return bool(names.intersection(_ITEM_HEADINGS) and names.intersection(_ANSWER_HEADINGS))


def _long(table: Table, vocabulary: Vocabulary, turns: TurnColumn) -> _Read:
    item_at, domain_at = table.take(*_ITEM_HEADINGS), table.take(*DOMAIN_HEADINGS)
    answer_at, state_at = table.take(*_ANSWER_HEADINGS), table.take("state")
    codes = table.codes.get(answer_at or 0) if isinstance(table, Export) else None

    def read(cells: list[str], where: str) -> tuple[list[tuple[str, str]], bool]:
        item, text = cell_at(cells, item_at), cell_at(cells, answer_at).strip()
        state = _read_state(cell_at(cells, state_at), where)
        if state == state_name(NOT_APPLICABLE):
            text = text or NOT_APPLICABLE_KEY
        answers = []
        if item.strip() or text:
            question = vocabulary.question(item, cell_at(cells, domain_at), where)
            if text and turns.text(cells) and not question.cells[0].item.per_turn:
                raise InputError(
                    f"{where}: {quoted(item)} is asked of the whole transcript, and takes no turn."
                )
            if text and (given := vocabulary.read(question, text, where, codes)):
                answers = [(turns.key(cell, cells, where), answer) for cell, answer in given]
            elif text:
                return [], False
        _check_state(state, answers[0][1] if answers else "", where)
        return answers, state == state_name(FAILED)

    return read


def _read_blind(text: str, where: str) -> bool:
    if fold(text) not in _BLIND:
        raise InputError(f"{where}: `blind` is {quoted(text)}, and must be yes or no.")
    return _BLIND[fold(text)]


def _read_review(text: str, where: str) -> bool | None:
    if fold(text) not in _BLIND:
        raise InputError(f"{where}: `review_queue` is {quoted(text)}, and must be yes or no.")
    return _BLIND[fold(text)] if fold(text) else None


def _read_state(text: str, where: str) -> str:
    if text.strip() and fold(text) not in _STATES:
        raise InputError(f"{where}: the state {quoted(text)} is not one of {listed(_STATES.values())}.")
    return _STATES.get(fold(text), "")


def _check_state(state: str, answer: str, where: str) -> None:
    if state == state_name(NOT_APPLICABLE):
        agrees = answer == NOT_APPLICABLE_KEY
    else:
        agrees = not state or (state == _ANSWERED) == bool(answer)
    if not agrees:
        given = quoted(answer) if answer else "empty"
        raise InputError(f"{where}: the state is {quoted(state)}, but the answer is {given}.")


def _wide(table: Table, vocabulary: Vocabulary, turns: TurnColumn, notes: list[str]) -> _Read:
    columns = [(position, name) for position, name in table.untaken() if vocabulary.names_cell(name)]
    for position, _ in columns:
        table.take_at(position)
    by_row = {name for _, name in columns if vocabulary.is_per_domain(name)}
    domain_at = table.take(*DOMAIN_HEADINGS) if by_row else None
    fixed = {
        name: vocabulary.question(name, "", f"{table.name}, column {quoted(name)}")
        for _, name in columns
        if domain_at is None or name not in by_row
    }
    codes = table.codes if isinstance(table, Export) else {}
    # Only in an export of verdicts. Anyone else's `state` may be a place.
    state_at = table.take("state") if "judge_version" in table.headings else None
    present = {cell.key for question in fixed.values() for cell in question.cells}
    if domain_at is None and (absent := [key for key in vocabulary.rubric.cell if key not in present]):
        add_note(notes, f"{table.name}: there is no column for {listed(absent)}.")

    def read(cells: list[str], where: str) -> tuple[list[tuple[str, str]], bool]:
        answers = []
        for position, name in columns:
            if text := cells[position].strip():
                question = fixed.get(name) or vocabulary.question(name, cell_at(cells, domain_at), where)
                for cell, answer in vocabulary.read(question, text, where, codes.get(position)):
                    # A row for the whole transcript may fill its per-turn columns with N/A.
                    if not cell.item.per_turn or turns.text(cells) or answer != NOT_APPLICABLE_KEY:
                        answers.append((turns.key(cell, cells, where), answer))
        return answers, not answers and cell_at(cells, state_at) == state_name(FAILED)

    return read
