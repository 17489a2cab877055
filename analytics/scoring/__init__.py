"""Scores and ranks a study's configurations, from a judge's verdicts or from the clinicians' ratings."""

from analytics.scoring.rankings import Rankings, in_rank_order, score_study

__all__ = ["Rankings", "in_rank_order", "score_study"]
