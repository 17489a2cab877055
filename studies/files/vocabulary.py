"""From the words in a file of answers to the cells and options of a rubric."""

from functools import cached_property

from studies.errors import InputError
from studies.files.answer_reading import AnswerReader
from studies.files.headings import Lookup
from studies.files.notes import add_note, listed, quoted
from studies.files.value_mapping import ValueMapping
from studies.rubrics.rubric import Cell, Rubric


class Vocabulary:
    def __init__(self, rubric: Rubric, values: ValueMapping | None = None) -> None:
        self.rubric = rubric
        self.answers = AnswerReader(rubric, values or ValueMapping())
        self._items = Lookup(
            {key: key for key in rubric.items}, [(item.text, key) for key, item in rubric.items.items()]
        )
        self._domains = Lookup(
            {domain.key: domain.key for domain in rubric.domains},
            [(domain.title, domain.key) for domain in rubric.domains],
        )

    def names_cell(self, heading: str) -> bool:
        """Whether a column was meant for answers, though its item or its domain may be wrong."""
        item, _, domain = heading.partition("@")
        return bool(self._items.matches(item) or self._domains.matches(domain))

    def heading_for(self, name: str) -> str | None:
        """The item or the cell that a question names, with its domain before or after it in any punctuation."""
        found = self._items.matches(name) or self._cells.matches(name.replace("@", ""))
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
        return "@" not in heading and any(
            self.rubric.items[key].per_domain for key in self._items.matches(heading)
        )

    def cell(self, name: str, domain: str, where: str) -> Cell:
        """The cell for `item`, `item@domain`, or an item with its domain given apart."""
        item_name, _, own_domain = name.partition("@")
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
