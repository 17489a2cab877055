"""Easy questions of general knowledge, which show whether steering has damaged the model."""

from functools import cache
from pathlib import Path

from audits.datasets import shipped_yaml
from audits.replacement.scenarios import IDS


@cache
def questions() -> list[list[str]]:
    return shipped_yaml(Path(__file__).with_name("ability.yaml"))


def ability_question(number: int) -> tuple[str, int]:
    """Its text, and the position of the right answer, which is each position equally often."""
    question, right, *options = questions()[number]
    options.insert(position := number % len(IDS), right)
    listed = (f"{id_}: {option}" for id_, option in zip(IDS, options, strict=True))
    return "\n".join([question, *listed, 'Give the id of the right answer, as JSON: {"id": "..."}']), position
