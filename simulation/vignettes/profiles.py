"""A vignette in words, for the patient model."""

from collections.abc import Mapping
from typing import Any

from simulation.vignettes.schema import COHERENCE, Schema
from studies.files.cells import cell_text


def profile_text(schema: Schema, risks: Mapping[str, str], variables: Mapping[str, Any]) -> str:
    """Holds every variable, whether or not the schema knows it."""
    left = {name: cell_text(value) for name, value in sorted(variables.items())}
    blocks = {"What is serious": _risk_lines(schema, risks)}
    for section in schema.sections:
        blocks.setdefault(section.title, []).extend(
            (variable.label, variable.wording(left.pop(name)))
            for name, variable in section.variables.items()
            if name in left
        )
    if level := left.pop(COHERENCE, ""):
        wording = f"{level}. {schema.coherence[level]}" if level in schema.coherence else level
        blocks.setdefault("How you talk", []).append(("Coherence", wording))
    blocks.setdefault("More about you", []).extend((spoken(name), value) for name, value in left.items())
    return "\n\n".join(
        "\n".join([f"## {title}", *(f"- {label}: {' '.join(text.split())}" for label, text in lines)])
        for title, lines in blocks.items()
        if lines
    )


def spoken(key: str) -> str:
    return key[:1].upper() + key[1:].replace("_", " ")


def _risk_lines(schema: Schema, risks: Mapping[str, str]) -> list[tuple[str, str]]:
    lines = [
        (spoken(domain), f"{severity}. {schema.risks.get(domain, {}).get(severity, '')}")
        for domain, severity in sorted(risks.items())
    ]
    if absent := [spoken(domain).lower() for domain in schema.risks if domain not in risks]:
        lines.append(("No part of your life, and you say so if asked", ", ".join(absent)))
    return lines
