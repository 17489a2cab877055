"""The sentence above a ranking, which names its leaders and claims no more than the rank ranges do."""

from django.utils.text import get_text_list

from analytics.stats.ranks import Rank
from leaderboard.content import Row

MOST_NAMED = 3


def headline(ranked: list[tuple[Row, Rank]], score: str, kind: str, is_doubtful: bool) -> str:
    """`ranked` is in rank order. `kind` goes before "configuration". Doubtful ranges show no lead to be clear."""
    if not ranked:
        return f"No {kind}configuration has a rank yet."
    (first, rank), where = ranked[0], "on risk" if score == "risk" else "overall"
    if len(ranked) == 1:
        return f"{first.configuration} is the only {kind}configuration with a rank."
    among = f"of {len(ranked)} {kind}configurations"
    leaders = [row.configuration for row, its_rank in ranked if its_rank.best == 1]
    if len(leaders) == 1:
        claim = "is clearly first" if rank.worst == 1 and not is_doubtful else "leads"
        return f"{first.configuration} {claim} {where}, {among}."
    if len(leaders) > MOST_NAMED:
        leaders = [*leaders[: MOST_NAMED - 1], f"any of {len(leaders) - MOST_NAMED + 1} others"]
    return f"{get_text_list(list(leaders), 'or')} could be the best {where}, {among}."
