"""A leaderboard as text for a terminal."""

from analytics.scoring.answers import SCORES
from calibrant.management.tables import estimate, table
from leaderboard.content import Row, SnapshotContent
from studies.templatetags.figures import figure


def ranking_table(board: SnapshotContent) -> str:
    if not board.correction:
        rows = [[row.configuration, *_ranked(row, "overall"), *_ranked(row, "risk")] for row in board.rows]
        return table(["Configuration", "Overall", "Rank", "Risk", "Rank"], rows)
    scores = SCORES if any(dimension.risk for dimension in board.rubric.dimensions) else SCORES[:1]
    headings = [part for score in scores for part in (f"{score.title()}, corrected", "Rank", "Judge's own")]
    rows = [
        [
            row.configuration,
            *(part for score in scores for part in (*_ranked(row, score), _judges_own(row, score))),
            f"{row.rated:,} of {row.sampled:,}",
        ]
        for row in board.rows
    ]
    return table(["Configuration", *headings, "Sample rated"], rows)


def _ranked(row: Row, score: str) -> list[str]:
    rank = row.rank[score]
    place = f"{rank.value} ({rank.best} to {rank.worst})" if rank else "none"
    return [estimate(dict(row[score]), "score"), place]


def _judges_own(row: Row, score: str) -> str:
    return figure(row.judge_scores[score].value if row.judge_scores else None, "score")
