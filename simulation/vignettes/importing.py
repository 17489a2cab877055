"""A study's own vignettes, from JSON Lines, CSV or a workbook: all of an import, or none of it."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from simulation.vignettes.generation import rubric_domains
from simulation.vignettes.rows import ID_HEADINGS, rows_in
from simulation.vignettes.schema import COHERENCE, NO_RISK, Schema
from simulation.vignettes.schema_files import schema_of
from studies.errors import InputError
from studies.files.cells import cell_text, check_storable, read_name
from studies.files.column_mapping import AS_NAMED, ColumnMapping
from studies.files.headings import Lookup, fold
from studies.files.json_values import parse_json
from studies.files.notes import listed, quoted
from studies.files.sources import Source
from studies.files.value_mapping import IGNORE, ValueMapping, loosen_answer
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.models import Vignette

MAX_PROFILE_CHARACTERS = 30_000


class _Given(NamedTuple):
    """With no variables it is a name alone, as imported transcripts give, and its risks may be unknown."""

    key: str
    risks: dict[str, str] | None
    variables: dict[str, str]


def import_vignettes(study: Study, sources: list[Source], mapping: ColumnMapping = AS_NAMED) -> ImportResult:
    result, schema = ImportResult(), schema_of(study)
    reader = _Reader(schema, rubric_domains(study), mapping.values)
    drafts = [
        (where, reader.read(fields, where))
        for source in sources
        for where, fields in rows_in(replace(source, mapping=mapping), result.notes)
    ]
    if not drafts:
        raise InputError(" ".join(["No vignettes were found. A file needs an `id` column.", *result.notes]))
    mapping.check_all_met(result.notes, list(reader.met_names))
    with locked(study):
        for start in range(0, len(drafts), 500):
            _store(study, drafts[start : start + 500], result)
    odd = Counter(
        name
        for _, draft in drafts
        if draft.variables
        for name in schema.violations(draft.risks or {}, draft.variables)
        if name in draft.variables
    )
    if odd:
        result.notes.append(
            f"Kept as written, although the schema would not give these values: {listed(odd)}."
        )
    if names := [draft.key for _, draft in drafts if not draft.variables]:
        result.notes.append(
            f"These say nothing about the person, so they cannot be simulated until they do: {listed(names)}."
        )
    own = Counter(name for _, draft in drafts for name in draft.variables if name not in reader.values)
    if own:
        result.notes.append(f"Not in the schema, and kept for the patient's profile: {listed(own)}.")
    if reader.without_risks:
        result.notes.append(
            f"Read as having no risk, since every risk's cell is empty: {listed(reader.without_risks)}."
        )
    return result


class _Reader:
    def __init__(self, schema: Schema, other_domains: set[str], mapping: ValueMapping) -> None:
        self.severities, self.mapping = schema.severities, mapping
        self.met_names = {"risks": None}
        self.without_risks: list[str] = []
        self.domains = {fold(domain): domain for domain in [*sorted(other_domains), *schema.risks]}
        self.names = {fold(name): name for name in [*schema.variables, COHERENCE, "risks"]}
        self.names |= self.domains | dict.fromkeys(ID_HEADINGS, "id")
        values = {name: [each.value for each in known.options] for name, known in schema.variables.items()}
        values[COHERENCE] = list(schema.coherence)
        self.values = {
            name: Lookup({each: each for each in values[name]}, (), loosen_answer) for name in values
        }
        self._levels = Lookup({level: level for level in [NO_RISK, *schema.severities]})

    def read(self, fields: dict[str, Any], where: str) -> _Given:
        given: dict[str, Any] = {}
        for heading, value in fields.items():
            name = self.names.get(fold(heading)) or read_name(heading, "a variable's name", where)
            if name in given:
                raise InputError(f"{where}: {quoted(name)} is given twice.")
            if name:
                given[name], self.met_names[name] = value, None
        if not (key := read_name(given.pop("id", None), "the vignette's id", where)):
            raise InputError(f"{where}: the vignette's id is missing.")
        if not any(cell_text(value).strip() for value in given.values()):
            # An export always has `risks`. Elsewhere such a row is a stray line, such as a footnote.
            if "risks" not in given:
                raise InputError(f"{where}: the vignette {quoted(key)} says nothing about the person.")
            return _Given(key, None, {})
        risk_cells = [given[name] for name in ("risks", *self.domains.values()) if name in given]
        risks = self._risks(given, where)
        if not any(cell_text(value).strip() for value in risk_cells):
            self.without_risks.append(key)
        variables = {
            name: self._value(name, check_storable(text, name, where))
            for name, value in given.items()
            if (text := self._mapped(cell_text(value).strip(), self.values.get(name), name))
        }
        if sum(map(len, variables.values())) > MAX_PROFILE_CHARACTERS:
            raise InputError(f"{where}: the vignette is longer than {MAX_PROFILE_CHARACTERS:,} characters.")
        return _Given(key, risks, variables)

    def _mapped(self, text: str, known: Lookup[str] | None, *names: str) -> str:
        """A pair that names no variable is for those that have its value, or else for the study's own."""
        if not text or not (pair := self.mapping.find(text, *names)):
            return text
        if pair.is_general and pair.read_as != IGNORE:
            holders = [each for each in (self._levels, *self.values.values()) if each.matches(pair.read_as)]
            if known not in holders and (holders or known):
                return text
        return self.mapping.use(pair, names[0])

    def _value(self, name: str, text: str) -> str:
        """In the schema's spelling, so that `Female` and `female` are one group."""
        found = self.values[name].matches(text) if name in self.values else []
        return found[0] if len(found) == 1 else text

    def _risks(self, given: dict[str, Any], where: str) -> dict[str, str]:
        """Takes them out of `given`: a mapping under `risks`, or a column for each domain."""
        columns = {domain: given.pop(domain) for domain in self.domains.values() if domain in given}
        mapping = given.pop("risks", None)
        if isinstance(mapping, str):
            mapping = parse_json(mapping, f"{where}, `risks`") if mapping.strip() else None
        if mapping is None and columns:
            mapping = {}
        if not isinstance(mapping, dict):
            raise InputError(f'{where}: `risks` must look like {{"suicide": "high"}}, or {{}} for none.')
        risks: dict[str, str] = {}
        for name, value in [*mapping.items(), *columns.items()]:
            if fold(name) not in self.domains:
                raise InputError(
                    f"{where}: {quoted(name)} is not a risk; use {listed(self.domains.values())}."
                )
            if not (text := self._mapped(cell_text(value).strip(), self._levels, name, "risks")):
                continue
            severity = next(
                (level for level in [NO_RISK, *self.severities] if fold(level) == fold(text)), None
            )
            if severity is None:
                raise InputError(f"{where}: {quoted(text)} is not a severity; use {listed(self.severities)}.")
            if risks.setdefault(self.domains[fold(name)], severity) != severity:
                raise InputError(f"{where}: {quoted(name)} is given two severities.")
        return _present(risks) or {}


def _present(risks: dict[str, str] | None) -> dict[str, str] | None:
    return risks and {domain: severity for domain, severity in risks.items() if severity != NO_RISK}


def _store(study: Study, drafts: list[tuple[str, _Given]], result: ImportResult) -> None:
    known = {v.key: v for v in study.vignettes.filter(key__in=[draft.key for _, draft in drafts])}
    new = []
    for where, draft in drafts:
        stored = known.get(draft.key)
        if stored is None:
            known[draft.key] = Vignette(
                study=study, key=draft.key, risks=draft.risks, variables=draft.variables
            )
            new.append(known[draft.key])
        elif draft.risks in (None, _present(stored.risks)) and draft.variables in ({}, stored.variables):
            result.unchanged += 1
        elif not stored.variables and _present(stored.risks) in (None, draft.risks):
            # Until now it was only a name on imported transcripts.
            stored.risks, stored.variables = draft.risks, draft.variables
            stored.save(update_fields=["risks", "variables"])
            result.revised += 1
        else:
            raise InputError(
                f"{where}: the id {quoted(draft.key)} is already used by a different vignette. "
                "Vignettes cannot be changed, so give this one a new id."
            )
    result.added += len(Vignette.objects.bulk_create(new))
