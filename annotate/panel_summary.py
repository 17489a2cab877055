"""What a report must say about the panel. It holds no names, so it can be published."""

from typing import Any

from annotate.effective_ratings import effective_adjudications, effective_ratings
from annotate.rules import excluded_users, rules_of
from studies.models import Study


def describe_panel(study: Study) -> dict[str, Any]:
    blind, latest = effective_ratings(study), effective_ratings(study, blind=False)
    decisions = effective_adjudications(study).values()
    rules = rules_of(study)
    return {
        "raters": len({rating.rater for rating in latest}),
        "ratings": len(latest),
        "ratings_not_blind": len(set(latest) - set(blind)),
        "closed_at": rules.closed_at.isoformat() if rules.closed_at else None,
        "excluded_raters": excluded_users(study).count(),
        "pilot_transcripts": study.assignments.filter(round__pilot=True, transcript__unlisted=False)
        .values("transcript")
        .distinct()
        .count(),
        "adjudicated_transcripts": len(decisions),
        "adjudicated_by_own_rater": sum(decision.also_rated for decision in decisions),
    }
