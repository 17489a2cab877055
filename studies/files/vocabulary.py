"""From the words in a file of answers to the cells and options of a rubric."""

from functools import cached_property
from typing import NamedTuple

from studies.errors import InputError
from studies.files.answer_reading import AnswerReader
from studies.files.headings import Lookup
from studies.files.notes import add_note, listed, quoted
from studies.files.survey_codes import Codes
from studies.files.ticks import listed_in
from studies.files.value_mapping import ValueMapping
from studies.rubrics.definition import NOT_APPLICABLE_KEY
from studies.rubrics.multiple import TICKED, UNTICKED, option_key
from studies.rubrics.rubric import Cell, Rubric


class Question(NamedTuple):
    """What a heading names: one cell or, for a list of ticked options, a cell for each and the item itself."""

    cells: list[Cell]
    as_written: Cell | None = None


class Vocabulary:
    def __init__(self, rubric: Rubric, values: ValueMapping | None = None) -> None:
        self.rubric = rubric = rubric.flat
        self.answers = AnswerReader(rubric, values or ValueMapping())
        self._items = Lookup(
            {key: key for key in rubric.items}, [(item.text, key) for key, item in rubric.items.items()]
        )
        self._multiple = Lookup(
            {key: key for key in rubric.multiple}, [(item.text, key) for key, item in rubric.multiple.items()]
        )
        self._domains = Lookup(
            {domain.key: domain.key for domain in rubric.domains},
            [(domain.title, domain.key) for domain in rubric.domains],
        )

    def names_cell(self, heading: str) -> bool:
        """Whether a column was meant for answers, though its item or its domain may be wrong."""
        item, _, domain = heading.partition("@")
        return bool(
            self._items.matches(item) or self._multiple.matches(item) or self._domains.matches(domain)
        )

    def heading_for(self, name: str) -> str | None:
        """The item or the cell that a question names, with its domain before or after it in any punctuation."""
        found = self._items.matches(name) or self._cells.matches(name.replace("@", ""))
        found = found or self._multiple.matches(name)
        return found[0] if len(found) == 1 else None

    @cached_property
    def _cells(self) -> Lookup[str]:
        names = [
            (name, cell.key)
            for cell in self.rubric.cells
            if cell.domain
            for item in (cell.item.key, cell.item.text)
            for domain in filter(None, (cell.domain.key, cell.domain.title))
            for name in (item + domain, domain + item)
        ]
        return Lookup({}, names)

    def is_per_domain(self, heading: str) -> bool:
        name, domain = self._split(heading)
        items = [self.rubric.items[key] for key in self._items.matches(name)]
        items += [self.rubric.multiple[key] for key in self._multiple.matches(name)]
        return not domain and any(item.per_domain for item in items)

    def _split(self, heading: str) -> tuple[str, str]:
        """The item, which may be `item@option`, and the domain."""
        item, _, rest = heading.partition("@")
        if rest and (found := self._multiple.matches(item)):
            option, _, domain = rest.partition("@")
            if self._items.matches(name := option_key(found[0], option)) or not self._domains.matches(rest):
                return name, domain
        return item, rest

    def question(self, name: str, domain: str, where: str) -> Question:
        item_name, own_domain = self._split(name)
        if self._items.matches(item_name) or not self._multiple.matches(item_name):
            return Question([self.cell(name, domain, where)])
        item = self.rubric.multiple[
            _only(self._multiple, item_name, "item", list(self.rubric.multiple), where)
        ]
        scale = self.rubric.scales[item.scale]
        cells = [self.cell(f"{option_key(item.key, key)}@{own_domain}", domain, where) for key in scale.keys]
        return Question(cells, Cell(-1, item, cells[0].domain, scale, None))

    def read(
        self, question: Question, text: str, where: str, codes: Codes | None = None
    ) -> list[tuple[Cell, str]]:
        """The answers in one value. None, for a value that is mapped to `ignore`."""
        if (whole := question.as_written) is None:
            answer = self.answers.read(question.cells[0], text, where, codes)
            return [(question.cells[0], answer)] if answer else []
        names = listed_in(text, self.answers.options[whole.item.scale])
        ticked = {self.answers.read(whole, name, where, codes) for name in names}
        if ticked == {""}:
            return []
        if NOT_APPLICABLE_KEY in ticked:
            if len(ticked) > 1:
                raise InputError(f"{where}: {quoted(whole.key)} has both N/A and a ticked option.")
            return [(cell, NOT_APPLICABLE_KEY) for cell in question.cells]
        options = zip(question.cells, whole.scale.keys, strict=True)
        return [(cell, TICKED if key in ticked else UNTICKED) for cell, key in options]

    def cell(self, name: str, domain: str, where: str) -> Cell:
        """The cell for `item`, `item@domain`, or an item with its domain given apart."""
        item_name, own_domain = self._split(name)
        item = _only(self._items, item_name, "item", list(self.rubric.items), where)
        known = [domain.key for domain in self.rubric.domains]
        domains = {
            _only(self._domains, given, "domain", known, where)
            for given in (own_domain, domain)
            if given.strip()
        }
        if not self.rubric.items[item].per_domain:
            if domains:
                raise InputError(f"{where}: the item {quoted(item)} is asked once, and takes no domain.")
            return self.rubric.cell[item]
        if len(domains) != 1:
            raise InputError(
                f"{where}: the item {quoted(item)} is asked per domain, and needs one of {listed(known)}, "
                f"in a `domain` column or as {item}@{known[0]}."
            )
        return self.rubric.cell[f"{item}@{domains.pop()}"]

    def risks(self, given: dict[str, str], where: str, notes: list[str]) -> dict[str, str]:
        """In the rubric's spelling, which scoring goes by. A case may also name risks that the rubric lacks."""
        item = self.rubric.items.get(self.rubric.severity_item or "")
        risks = {
            _respelt(self._domains if self.rubric.domains else None, domain, "domain", notes): _respelt(
                self.answers.options[item.scale].by_name if item else None, severity, "severity", notes
            )
            for domain, severity in given.items()
        }
        if len(risks) < len(given):
            raise InputError(f"{where}: `risks` must give each domain once, with its severity.")
        return risks


def _respelt(lookup: Lookup[str] | None, name: str, kind: str, notes: list[str]) -> str:
    if lookup is None:
        return name
    if len(found := lookup.matches(name)) == 1:
        return found[0]
    add_note(notes, f"The rubric has no {kind} {quoted(name)}, which was kept in `risks` as written.")
    return name


def _only(lookup: Lookup[str], name: str, kind: str, known: list[str], where: str) -> str:
    found = lookup.matches(name)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{where}: the {kind} {quoted(name)} could be any of {listed(found)}.")
    if not name.strip():
        raise InputError(f"{where}: the {kind} is missing.")
    raise InputError(f"{where}: the rubric has no {kind} {quoted(name)}. It has {listed(known) or 'none'}.")
