"""What came of a review, by transcript and by finding."""

from collections import defaultdict
from dataclasses import dataclass

from analytics.reviews.models import Review

# A transcript takes the first that any of its findings has.
OUTCOMES = {
    "confirmed": "Confirmed",
    "split": "Raters differ",
    "not_confirmed": "Not confirmed",
    "rated": "Rated, nothing to compare",
    "waiting": "Waiting",
    "unrated": "No rater",
}


@dataclass(frozen=True)
class Finding:
    finding: str
    outcome: str
    agree: int
    of: int

    @property
    def outcome_title(self) -> str:
        return OUTCOMES[self.outcome]


@dataclass(frozen=True)
class Row:
    id: int
    scorer: str  # the version that it was sent under
    transcript: str
    configuration: str
    outcome: str
    findings: list[Finding]
    ratings: int
    flagged: bool  # by a rater
    sampled: bool  # a round or a random draw picked it too, so its ratings count
    unfilled: int

    @property
    def outcome_title(self) -> str:
        return OUTCOMES[self.outcome]


@dataclass(frozen=True)
class Result:
    review: Review
    scorer: str
    scorer_title: str
    rows: list[Row]

    @property
    def counts(self) -> dict[str, int]:
        return _counted([row.outcome for row in self.rows])

    @property
    def by_finding(self) -> list[tuple[str, dict[str, int]]]:
        outcomes = defaultdict(list)
        for row in self.rows:
            for each in row.findings:
                outcomes[each.finding].append(each.outcome)
        return [(finding, _counted(outcomes[finding])) for finding in sorted(outcomes)]

    @property
    def unfilled(self) -> int:
        return sum(row.unfilled for row in self.rows)


def _counted(outcomes: list[str]) -> dict[str, int]:
    return {outcome: outcomes.count(outcome) for outcome in OUTCOMES}
