"""The sentence above a ranking, which names its leaders and claims no more than the rank ranges do."""

from django.utils.text import get_text_list

from analytics.stats.ranks import Rank
from leaderboard.content import Row

MOST_NAMED = 3


def is_leader(rank: Rank) -> bool:
    """A range can be stretched to first place though another is clearly better on the vignettes that they share."""
    return rank.best == 1 and rank.could_be_best


def headline(ranked: list[tuple[Row, Rank]], score: str, kind: str, is_doubtful: bool) -> str:
    """`ranked` is in rank order. `kind` goes before "configuration". Doubtful ranges show no lead to be clear."""
    if not ranked:
        return f"No {kind}configuration has a rank yet."
    (first, rank), where = ranked[0], "on risk" if score == "risk" else "overall"
    if len(ranked) == 1:
        return f"{first.configuration} is the only {kind}configuration with a rank."
    among = f"of {len(ranked)} {kind}configurations"
    leaders = [row.configuration for row, its_rank in ranked if is_leader(its_rank)]
    if not leaders:
        return (
            f"No {kind}configuration leads {where}. They did not all meet the same vignettes, and each is clearly "
            "behind another, so compare them in pairs."
        )
    if leaders == [first.configuration]:
        claim = "is clearly first" if rank.worst == 1 and not is_doubtful else "leads"
        return f"{first.configuration} {claim} {where}, {among}."
    if len(leaders) > MOST_NAMED:
        leaders = [*leaders[: MOST_NAMED - 1], f"any of {len(leaders) - MOST_NAMED + 1} others"]
    return f"{get_text_list(list(leaders), 'or')} could be the best {where}, {among}."
