"""The JSON that every kind of audit stores. Each kind adds its own in its `stored` module."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from analytics.stats.estimate import Json, Statistic
from studies.documents import StoredDocument

# A `share` runs from 0 to 1. A `difference` is of two shares, `log_odds` of their logits, `points` of scores.
Unit = Literal["share", "difference", "log_odds", "points"]


class AuditParams(StoredDocument):
    """Of an audit's run. `models` has the endpoint's id and the name of each model that it calls."""

    audit: int
    models: list[tuple[int, str]]


class Spec(StoredDocument):
    """An audit's settings. Their format is also that of its dataset, and of its cases' tasks and results."""

    model_config = ConfigDict(populate_by_name=True)

    def hashed(self) -> Json:
        """Only what the plan set, so that neither a new field nor a new format changes an audit's hash."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude={"format"})

    def hashed_task(self, task: Json) -> Json | None:
        """What a case adds to its audit's hash, or None if another case stands for it."""
        return task


class JobSpec(Spec):
    max_tokens: int


class TargetSpec(BaseModel):
    endpoint: int
    model: str
    options: dict[str, Any]
    system_prompt: str


class CaseData(BaseModel):
    """A case's task or result. Only the fields that were set are stored."""

    model_config = ConfigDict(populate_by_name=True)

    def as_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


class Figure(Statistic):
    key: str
    title: str
    meaning: str
    chance: int | float | None
    unit: Unit


class Summary(BaseModel):
    """What may be published of an audit. It holds no name and no text of the study's."""

    figures: list[Figure]
    finding: str
    caveats: list[str]

    @property
    def by_key(self) -> dict[str, Figure]:
        return {figure.key: figure for figure in self.figures}


class AuditResult(StoredDocument, Summary):
    model_config = ConfigDict(populate_by_name=True)
