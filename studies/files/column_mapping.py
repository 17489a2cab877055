"""What the user says that a file's columns, speakers and values mean, where their names do not tell."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from studies.advice import Advice
from studies.errors import InputError
from studies.files.cells import read_name
from studies.files.headings import fold
from studies.files.notes import add_note, listed, quoted
from studies.files.records import NAME_FIELDS, TranscriptRecord
from studies.files.speakers import ROLE_OF, ROLES, UnknownSpeaker
from studies.files.value_mapping import IGNORE as IGNORE
from studies.files.value_mapping import ValueMapping

NOT_A_SPEAKER = "text"
SET_ASIDE = " (set aside)"
TRANSCRIPT_COLUMNS = (
    "id",
    "conversation",
    "role",
    "content",
    "turn",
    "time",
    "user_message",
    "response",
    *NAME_FIELDS,
    "risks",
    "metadata",
    "split",
    "unlisted",
)
ANSWER_COLUMNS = ("id", "rater", "judge", "item", "domain", "turn", "answer", "state", "revision", "split")
# Headings that the readers prefer to any other for the same purpose.
_HEADING_FOR = {"id": "transcript_id", "conversation": "messages", "time": "timestamp"}


def _by_loose_name(given: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    found: dict[str, tuple[str, str]] = {}
    for name, read_as in given.items():
        other, meaning = found.setdefault(_loose(name), (name, read_as))
        if meaning != read_as:
            raise InputError(
                f"{quoted(other)} and {quoted(name)} differ only in case, spacing or punctuation, so they cannot "
                "be read in two ways. Rename one in the file."
            )
    return found


class ColumnMapping:
    """Of columns and speakers, by their names in the file. Remembers which of them were met."""

    def __init__(
        self,
        columns: Mapping[str, str] = {},
        speakers: Mapping[str, str] = {},
        values: Mapping[str, str] = {},
    ) -> None:
        self.values = ValueMapping(values)
        self._columns = _by_loose_name(columns)
        self._speakers = _by_loose_name(speakers)
        self._met_columns: set[str] = set()
        self._met_speakers: set[str] = set()

    def check(self, columns: Collection[str]) -> None:
        """`columns` is what a column may mean in this kind of file."""
        for kind, given, known in (
            ("column", self._columns, [*columns, IGNORE]),
            ("speaker", self._speakers, [*ROLES, NOT_A_SPEAKER]),
        ):
            for name, read_as in given.values():
                if read_as not in known:
                    raise InputError(
                        f"The {kind} {quoted(name)} cannot be read as {quoted(read_as)}. "
                        f"Choose from: {', '.join(known)}."
                    )

    def check_all_met(
        self, notes: list[str], names: Collection[str] = (*NAME_FIELDS, "risks", "role")
    ) -> None:
        """`names` is what a value's mapping may be limited to."""
        self.values.report(notes, names)
        if missing := [name for key, (name, _) in self._columns.items() if key not in self._met_columns]:
            raise InputError(f"No file has the column {listed(missing)}, which is in the column mapping.")
        if silent := [name for key, (name, _) in self._speakers.items() if key not in self._met_speakers]:
            add_note(notes, f"No turn has the speaker {listed(silent)}.")

    def has_column(self, heading: str) -> bool:
        return _loose(heading) in self._columns

    def heading_given_for(self, field: str) -> str | None:
        """The heading that readers see on a column that is mapped to this field, if any is."""
        is_given = any(read_as == field for _, read_as in self._columns.values())
        return _renamed(field, field) if is_given else None

    def headings(self, headings: Iterable[str]) -> list[str]:
        """Each under the name that the readers know. A column gives way to one that was given its place."""
        headings = list(headings)
        if not self._columns:
            return headings
        keys = [_loose(heading) for heading in headings]
        given = {key: self._columns[key][1] for key in keys if key in self._columns}
        self._met_columns.update(given)
        taken = {fold(name) for m in given.values() if m != IGNORE for name in (m, _HEADING_FOR.get(m, m))}
        mapping = (given.get(key, IGNORE if key in taken else None) for key in keys)
        return [_renamed(heading, read_as) for heading, read_as in zip(headings, mapping, strict=True)]

    def fields(self, fields: dict[str, Any], where: str) -> dict[str, Any]:
        if not self._columns:
            return fields
        names = self.headings(fields)
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"{where}: two fields are read as {quoted(twice)}. Keep one.")
        return dict(zip(names, fields.values(), strict=True))

    def given_role(self, speaker: str) -> str | None:
        if not self._speakers or (key := _loose(speaker)) not in self._speakers:
            pair = self.values.find(speaker, "role")
            return self.values.use(pair, "role") if pair and pair.read_as in ROLES else None
        self._met_speakers.add(key)
        return self._speakers[key][1]

    def role(self, speaker: str) -> str | None:
        role = self.given_role(speaker) or ROLE_OF.get(fold(speaker))
        return None if role == NOT_A_SPEAKER else role

    def read_role(self, speaker: str, where: str) -> str:
        if role := self.role(speaker):
            return role
        if not speaker.strip():
            raise InputError(f"{where}: the speaker's role is missing.")
        raise UnknownSpeaker(speaker, where)

    def map_values(self, record: TranscriptRecord) -> None:
        """Of its names and its risks' severities. What was said is never mapped."""
        if not self.values.pairs:
            return
        for name in NAME_FIELDS:
            setattr(
                record, name, read_name(self.values.read(getattr(record, name), name), name, record.where)
            )
        if record.risks:
            severities = {domain: self.values.read(text, "risks") for domain, text in record.risks.items()}
            record.risks = {domain: severity for domain, severity in severities.items() if severity}


AS_NAMED = ColumnMapping()


def other_headings(problem: str) -> Advice:
    return Advice(
        problem,
        "If they have other names, rename them in the file.",
        command="If they have other names, say so with --column.",
        preview="If they have other names, say so under Columns.",
    )


def _loose(name: str) -> str:
    return fold(name) or name.strip()


def _renamed(heading: str, read_as: str | None) -> str:
    if read_as == IGNORE:
        # With its @, it would still be taken for a cell of the rubric.
        return f"{heading.replace('@', ' at ')}{SET_ASIDE}"
    return _HEADING_FOR.get(read_as, read_as) if read_as else heading
