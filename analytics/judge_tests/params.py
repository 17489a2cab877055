"""What a judge test's run stores. Its results are read from the run's calls."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from studies.documents import StoredDocument

KIND = "judge-test"


class Case(BaseModel):
    """One call. `high_risk` asks the first questions, and `largest` the most that are ever asked at once."""

    name: Literal["largest", "high_risk"]
    transcript: int | None = Field(description="Of the tuning split. None for a model-written sample.")
    characters: int = Field(
        description="Of the conversation as it is sent, with turns repeated to reach this."
    )
    is_lengthened: bool = False


class Workload(BaseModel):
    """What a whole run would send."""

    transcripts: int
    is_hypothetical: bool = Field(description="The study has no transcripts, or there is no study.")
    mean_characters: int
    instruction_characters: int
    lightest: list[int] = Field(description="The questions at each stage, where the fewest apply.")
    heaviest: list[int]
    sampled: int = Field(1, description="How many transcripts those stages are of, one after another.")


class JudgeTestParams(StoredDocument):
    name: str = Field(description="The judge's, the jury member's, or empty for an endpoint's test.")
    endpoint: int
    base_url: str
    model: str
    version: int | None = Field(description="A frozen version. Without one, `settings` say what is tested.")
    settings: dict[str, Any] = Field(description="Arguments of `spec_for`.")
    rubric_version: int | None = Field(description="None for the built-in clinical rubric.")
    cases: list[Case] = []
    workload: Workload | None = None
    first_run: int | None = Field(None, description="Of a jury's test, which has a run for each member.")
