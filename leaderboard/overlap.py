"""Snapshots from before differences were taken over shared vignettes.

They hold the gap between two configurations' own scores, which is the paired difference only if both had the
same vignettes. Where that is not certain, the figure is withheld.
"""

from collections.abc import Callable
from itertools import combinations

from analytics.scoring.answers import SCORES
from analytics.scoring.figures import RankingDetails
from analytics.stats.estimate import Estimate, statistic
from leaderboard.content import Row, SnapshotContent

NOT_KEPT = (
    "They may not have this score on the same vignettes, and this snapshot is too old to hold their scores on "
    "those that they share. A new snapshot will give the difference."
)
RANKS_UNPAIRED = (
    "The ranges of the {score} ranks compare scores that may come from different vignettes, so they can overstate "
    "a lead. A new snapshot will compare each two configurations on the vignettes that they share."
)


def may_overlap_partly(first: Row, second: Row, score: str, shared: int) -> bool:
    """`shared` counts the vignettes with an overall score for both. Those with a risk score are among them."""
    if not (shared and first[score].n and second[score].n):
        return False
    return {first.overall.n, second.overall.n, first[score].n, second[score].n} != {shared}


def has_doubtful_ranks(content: SnapshotContent, details: Callable[[], RankingDetails], score: str) -> bool:
    return not _is_sound(content) and any(
        may_overlap_partly(first, second, score, details().in_common(first.key, second.key))
        for first, second in combinations([row for row in content.rows if row.rank[score]], 2)
    )


def withhold_doubtful_gains(content: SnapshotContent, details: Callable[[], RankingDetails]) -> None:
    if _is_sound(content):
        return
    rows, withheld = {row.key: row for row in content.rows}, statistic(Estimate.missing(NOT_KEPT))
    for change in content.matched_pairs:
        for pair in change.pairs:
            shared = details().in_common(pair.before, pair.after)
            for score in SCORES:
                if may_overlap_partly(rows[pair.before], rows[pair.after], score, shared):
                    setattr(pair.gain, score, withheld)
                    setattr(change.average, score, withheld)


def _is_sound(content: SnapshotContent) -> bool:
    """Known without the details, which are large."""
    counts = {row[score].n for row in content.rows for score in SCORES}
    return content.paired_on_shared or counts <= {0, content.vignettes}
