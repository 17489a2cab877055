"""What the readers of survey tools' exports share: naming their columns, and reading their codes."""

from collections.abc import Iterable, Mapping

from studies.advice import Advice
from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from studies.files.delimited import Row
from studies.files.headings import ID_HEADINGS, fold
from studies.files.notes import add_note, listed, quoted
from studies.files.survey_codes import Codes
from studies.files.tables import Table
from studies.files.vocabulary import Vocabulary

RATER_HEADINGS = (
    *("rater", "raterid", "ratername", "annotator", "annotatorid"),
    *("clinician", "reviewer", "coder", "expert"),
)
DOMAIN_HEADINGS = ("domain", "riskdomain")


class Export(Table):
    """A tool's table, on its way to being a plain table of answers."""

    def __init__(self, table: Table, rows: Iterable[Row]) -> None:
        super().__init__(table.name, table.headings, rows, table.written)
        self.codes: dict[int, Codes] = {}

    def position(self, *names: str) -> int | None:
        """Of the column with the first of these folded names, taken or not."""
        folded = [fold(heading) for heading in self.headings]
        return next((folded.index(name) for name in names if name in folded), None)

    def positions(self, *columns: Iterable[str]) -> list[int]:
        """Of those columns that the table has, each given by its possible names."""
        return [at for names in columns if (at := self.position(*names)) is not None]

    def name_columns(
        self,
        names: Mapping[int, Iterable[str]],
        vocabulary: Vocabulary,
        mapping: ColumnMapping,
        notes: list[str],
    ) -> None:
        """Heads each column for what its other names say that it holds, such as its question's text."""
        given = {at for at, written in enumerate(self.written) if mapping.has_column(written)}
        held = {_meaning(self.headings[at], vocabulary) for at in given}
        first_at: dict[str, int] = {}
        renamed = []
        for at, heading in self.untaken():
            if at in given:
                continue
            meanings = (_meaning(name, vocabulary) for name in (heading, *names.get(at, ())))
            if not (found := list(dict.fromkeys(filter(None, meanings)))):
                continue
            if len(found) > 1 and any(map(vocabulary.names_cell, found)):
                raise self._unclear(
                    f"by its name and its question, {quoted(heading)} could be {listed(found)}"
                )
            if (meaning := found[0]) in held:
                continue
            if (earlier := first_at.setdefault(meaning, at)) != at:
                both = listed([self.written[earlier], heading])
                raise self._unclear(f"the columns {both} could both be {quoted(meaning)}")
            if fold(meaning) != fold(heading):
                renamed.append(f"{quoted(heading)} as {meaning}")
                self.headings[at] = meaning
        if renamed:
            add_note(notes, f"{self.name}: read {', '.join(renamed)}.")

    def _unclear(self, problem: str) -> InputError:
        return InputError(
            Advice(
                f"{self.name}: {problem}.",
                "Rename or delete the column in the file.",
                command="Say what it holds, or to ignore it, with --column.",
                preview="Say what it holds under Columns.",
            )
        )


def _meaning(name: str, vocabulary: Vocabulary) -> str | None:
    is_field = fold(name) in (*ID_HEADINGS, *RATER_HEADINGS, *DOMAIN_HEADINGS)
    return vocabulary.heading_for(name) or (fold(name) if is_field else None)
