"""The bodies of the API's responses. The OpenAPI document is derived from these."""

from datetime import datetime

from pydantic import BaseModel, Field

from analytics.turns.figures import TurnCurves
from leaderboard.breakdowns import Difference, Slice
from leaderboard.content import Row, ScorerReport
from leaderboard.snapshots import LeaderboardSummary


class CalibrationResponse(ScorerReport, LeaderboardSummary):
    """How far a snapshot's scorer can be trusted."""


class ConfigurationResponse(LeaderboardSummary):
    row: Row
    slices: list[Slice]
    curves: TurnCurves | None = Field(description="Behind the row's `turns`, and null if that is.")


class ComparisonResponse(LeaderboardSummary):
    rows: list[Row]
    differences: list[Difference]


class ImportedResponse(BaseModel):
    added: int
    unchanged: int
    notes: list[str]
    warnings: list[str]


class RunResponse(BaseModel):
    id: int
    kind: str
    state: str = Field(description="Follow it for as long as this is `running`.")
    batch: bool = Field(description="Its calls go through the provider's Batch API.")
    pause_reason: str | None
    notice: str | None = Field(description="Why it is not moving, if so, and what to do.")
    done: int
    failed: int
    pending: int
    created_at: datetime
    finished_at: datetime | None


class ChosenCounts(BaseModel):
    done: int
    failed: int
    pending: int


class LaunchedResponse(BaseModel):
    chosen: ChosenCounts = Field(
        description="The transcripts asked for, over all of the judge's runs so far."
    )
    run: RunResponse | None = Field(description="Null if the judge has nothing left to do.")


class Paged(BaseModel):
    count: int
    next: str | None
    previous: str | None


class SummaryPage(Paged):
    results: list[LeaderboardSummary]


class RowPage(Paged, LeaderboardSummary):
    results: list[Row]


class SlicePage(Paged, LeaderboardSummary):
    results: list[Slice]


class RunPage(Paged):
    results: list[RunResponse]


class ErrorResponse(BaseModel):
    error: str = Field(description="A sentence for people.")
    code: str = Field(description="A word for programs, such as `not_found`.")
    fields: dict[str, list[str]]
