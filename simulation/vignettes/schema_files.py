"""Reading a vignette schema, and keeping a study's own."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from simulation.models import SchemaFile
from simulation.vignettes.schema import COHERENCE, HIGHEST, NO_RISK, Conditional, Schema
from studies.models import Study
from studies.yaml_documents import Location, Problem, read_document

BUILTIN = Path(__file__).with_name("schema.yaml")
_OUTLINE = "a vignette schema is a YAML mapping with `name`, `risks`, `coherence` and `sections`"
# These head columns of their own in a file of vignettes.
_RESERVED = ("id", "risks", HIGHEST, COHERENCE)


@lru_cache(maxsize=8)
def parse_schema(source: str, name: str = "schema") -> Schema:
    return read_document(source, name, Schema, _find_problems, _OUTLINE)


def schema_source(study: Study) -> str:
    own = SchemaFile.objects.filter(study=study).first()
    return own.source if own else BUILTIN.read_text(encoding="utf-8")


def schema_of(study: Study) -> Schema:
    return parse_schema(schema_source(study))


def replace_schema(study: Study, source: str, name: str) -> Schema:
    """Vignettes that exist, and a cohort that is drawn, stay as they are."""
    schema = parse_schema(source, name)
    SchemaFile.objects.update_or_create(study=study, defaults={"source": source})
    return schema


def _find_problems(schema: Schema) -> Iterator[Problem]:
    yield from _risk_problems(schema)
    levels = [NO_RISK, *schema.severities]
    known = dict.fromkeys([*schema.risks, HIGHEST], levels) | {COHERENCE: list(schema.coherence)}
    for number, section in enumerate(schema.sections):
        yield from _condition_problems(section, known, ("sections", number))
        for name, variable in section.variables.items():
            place: Location = ("sections", number, "variables", name)
            yield from _condition_problems(variable, known, place)
            for position, option in enumerate(variable.options):
                yield from _condition_problems(option, known, (*place, "options", position))
            if name in known or name in _RESERVED:
                yield place, "this name is already in use"
            known[name] = [option.value for option in variable.options]
    for position, name in enumerate(schema.balance):
        if name not in schema.variables:
            yield ("balance", position), f"there is no variable {name!r}"


def _risk_problems(schema: Schema) -> Iterator[Problem]:
    for domain, levels in schema.risks.items():
        if domain in _RESERVED:
            yield ("risks", domain), "this name is already in use"
        if list(levels) != schema.severities or NO_RISK in levels:
            yield (
                ("risks", domain),
                f"each risk lists the same severities in the same order, without `{NO_RISK}`",
            )
    for severity in schema.most_at_once:
        if severity not in schema.severities[1:]:
            yield ("most_at_once", severity), "only a severity above the lowest can be limited"


def _condition_problems(part: Conditional, known: dict[str, list[str]], place: Location) -> Iterator[Problem]:
    for keyword, tests in (("when", part.when), ("unless", part.unless)):
        for name, values in tests.items():
            if name not in known:
                yield (*place, keyword, name), "a condition can name only a risk or an earlier variable"
            elif unknown := [value for value in values if value not in known[name]]:
                yield (*place, keyword, name), f"{name} has no value {unknown[0]!r}"
