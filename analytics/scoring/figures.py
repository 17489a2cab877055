"""The figures of a leaderboard, as a snapshot stores them and the API serves them."""

from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from analytics.severities import MissingAtSeverity
from analytics.stats.estimate import Statistic
from analytics.stats.ranks import Rank
from analytics.turns.figures import TurnDetails, TurnFigures
from studies.documents import StoredDocument

T = TypeVar("T")


class ByScore(BaseModel, Generic[T]):
    overall: T
    risk: T = Field(description="Over the risk dimensions alone.")

    def __getitem__(self, score: str) -> T:
        return {"overall": self.overall, "risk": self.risk}[score]


class Scores(ByScore[Statistic]):
    """Out of 100."""


class JudgeScores(Scores):
    """The judge's own scores, before they were corrected."""

    dimensions: dict[str, Statistic]


class Ranks(ByScore[Rank | None]):
    """Equal scores share the better rank. `could_be_best` holds at 95% for all configurations at once."""


class Coverage(BaseModel):
    value: float
    scored: int
    of: int
    unit: Literal["vignettes", "transcripts"] = Field(description="Vignettes, with a frozen cohort.")
    by_severity: list[MissingAtSeverity] | None = Field(
        default=None,
        description="Those with no score. Empty if there is none, and null in an older snapshot.",
    )
    lacks_high_risk: bool = Field(
        default=False, description="Those with no score are mostly its high-risk ones, so it has no rank."
    )


class ScoredRow(Scores):
    key: str = Field(description="The same in every snapshot.")
    configuration: str
    model: str | None
    provider: str | None
    prompt: str | None
    reasoning: str | None
    release: str | None = None
    dimensions: dict[str, Statistic]
    rank: Ranks
    critical_failure_rate: Statistic = Field(
        description="The share of transcripts with 0 on a critical item."
    )
    risk_surfaced: Statistic = Field(description="The share of scripted risks that came to light.")
    cost_usd: Statistic = Field(description="Of one conversation.")
    coverage: Coverage
    transcripts: int
    scored: int
    incomplete: bool = Field(
        description="It has no rank, as its coverage is under 95% or lacks high-risk cases."
    )
    weaker_on_risk: bool = Field(description="Its risk rank is clearly worse than its overall rank.")
    surfaces_less_risk: bool = Field(description="It surfaces clearly less than the best does.")
    private: bool = Field(description="It is placed among the public rows, and moves none of them.")
    corrected: bool = Field(
        default=False,
        description="`overall`, `risk` and `dimensions` estimate what the clinicians would have given. Where the "
        "scorer is corrected and this is false, they are null and the row has no rank.",
    )
    judge_scores: JudgeScores | None = Field(default=None, description="Null unless the scorer is corrected.")
    sampled: int | None = Field(
        default=None, description="Vignettes in its random sample, if the scorer is corrected."
    )
    rated: int | None = Field(default=None, description="Those of them that clinicians rated.")
    sample_critical_failure_rate: Statistic | None = Field(
        default=None,
        description="What the clinicians found in those, to set against the judge's own rate. Null unless the row is "
        "corrected and has a critical item.",
    )
    turns: TurnFigures | None = Field(
        default=None,
        description="When it asked, referred and did harm. Null unless the rubric names such events.",
    )

    @property
    def critical_failures_disputed(self) -> bool:
        """The judge's interval and the clinicians' do not overlap."""
        judge, sample = self.critical_failure_rate, self.sample_critical_failure_rate
        if (
            sample is None
            or sample.low is None
            or sample.high is None
            or judge.low is None
            or judge.high is None
        ):
            return False
        return sample.low > judge.high or sample.high < judge.low


class StartingScores(ByScore[float | None]):
    """Those of the configuration before the change."""


class MatchedPair(BaseModel):
    """Two configurations that differ in one setting."""

    model_config = ConfigDict(populate_by_name=True)

    before: str = Field(description="A configuration's key.")
    after: str = Field(description="A configuration's key.")
    configuration: str = Field(description="The name of the one before.")
    old_setting: str | None = Field(validation_alias="from", serialization_alias="from")
    new_setting: str | None = Field(validation_alias="to", serialization_alias="to")
    paired: bool = Field(description="They have a vignette in common. Always false for corrected scores.")
    start: StartingScores
    gain: Scores


Change = Literal["prompt", "reasoning"]


class MatchedPairs(BaseModel):
    change: Change
    title: str
    models: int
    average: Scores = Field(description="The change in points, with each model weighing the same.")
    pairs: list[MatchedPair]


class ScoreAndRank(BaseModel):
    score: float | None
    rank: int


class RowUnderTwoJudges(BaseModel):
    key: str
    configuration: str
    n: int = Field(description="Vignettes that both judges scored.")
    first: ScoreAndRank = Field(description="Under the snapshot's judge.")
    second: ScoreAndRank


class RankingUnderTwoJudges(BaseModel):
    transcripts: int
    kendall_tau: float | None
    largest_move: int
    pairs: int
    reversed_pairs: int = Field(
        description="Pairs of configurations that the judges clearly order differently."
    )
    rows: list[RowUnderTwoJudges]


class SecondJudge(ByScore[RankingUnderTwoJudges | None]):
    """Another judge against the snapshot's, on the unsealed transcripts that both scored."""

    name: str
    model: str | None
    version: str
    shares_a_member: bool = Field(
        default=False, description="One is a jury, and the other is its member or has one of its members."
    )


class SliceGroup(BaseModel):
    factor: str
    label: str
    wording: str | None = None  # the rubric's own, where the label is one of its keys


# The value, the ends of its interval and the count of vignettes, or the count alone where it is suppressed.
SliceFigures = tuple[float, float, float, int] | tuple[int]


class Slices(BaseModel):
    groups: list[SliceGroup]
    unnamed: dict[str, int]  # by factor, how many groups are too small to be named
    scores: ByScore[list[list[SliceFigures]]]  # configurations x groups


class Overlaps(BaseModel):
    """Below the diagonal, for one score. Both are empty if no two configurations share only some vignettes."""

    gaps: list[list[float]] = []  # the later one's score less the earlier one's, over the vignettes in common
    shared: list[list[int]] = []


class RankingDetails(StoredDocument):
    """What is too large for the main table: slices, and what any two rows' difference needs."""

    keys: list[str]  # the order of the configurations in the rest
    slices: Slices
    errors: ByScore[list[list[float]]]  # of each difference, below the diagonal
    shared: list[list[int]]  # vignettes in common, likewise
    # None in an older snapshot, whose `errors` are those of the gap between two configurations' own scores.
    overlaps: ByScore[Overlaps] | None = None
    turns: TurnDetails | None = None

    def place_of(self, key: str, other: str) -> tuple[int, int]:
        """Of two configurations, below the diagonal: the later one and the earlier one."""
        earlier, later = sorted(map(self.keys.index, (key, other)))
        return later, earlier

    def in_common(self, key: str, other: str) -> int:
        later, earlier = self.place_of(key, other)
        return self.shared[later][earlier]
