"""What a snapshot says of the transcripts that admins chose to leave out of its configurations."""

from collections import defaultdict

from django.db.models import Count, QuerySet

from analytics.scoring import Rankings
from analytics.scoring.names import describe_configurations
from annotate.effective_ratings import submitted_ratings
from studies.editions import of_this_edition
from studies.models import Study
from studies.transcripts.models import Omission, Transcript


def rated_transcripts(study: Study) -> QuerySet[Transcript]:
    """Listed or not. A review's ratings are in no figure either way, so they are no cause to tell the public."""
    ratings = submitted_ratings(study).exclude(assignment__round__is_review=True)
    return study.transcripts.filter(pk__in=ratings.values("assignment__transcript"))


def omissions_in(study: Study, rankings: Rankings) -> list[str]:
    """A sentence for each configuration that is shown. One that is not shown must not be named."""
    omissions = Omission.objects.filter(transcript__study=study)
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    scored = omissions.filter(transcript__in=of_this_edition(study)) if study.edition > 1 else omissions
    for pk, reason, count in scored.values_list("transcript__configuration", "reason").annotate(Count("pk")):
        counts[pk or 0][reason] = count
    if not (counts or omissions.exists()):
        return []
    ids = rankings.sample.configuration_ids
    sentences = [
        f"The study's admins chose to leave out transcripts of {row['configuration']}, which they could read "
        f"first: {sum(counts[pk].values()):,}. Reason: {' / '.join(sorted(counts[pk]))}"
        for pk, row in zip(ids, describe_configurations(study, ids), strict=True)
        if pk in counts
    ]
    # Taking out a whole configuration can still raise the clinicians' agreement.
    rated = omissions.filter(transcript__in=rated_transcripts(study))
    if count := rated.count():
        sentences.append(
            f"Rated transcripts that the study's admins chose to leave out of every figure: {count:,}."
        )
    return sentences
