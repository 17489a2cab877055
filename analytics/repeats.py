"""A judge version against itself, over repeated runs on the tuning split."""

from collections import defaultdict

import numpy as np

from analytics.stats.estimate import Json
from analytics.stats.repeatability import repeatability
from judges.models import JudgeVersion
from studies.computed.cache import computed_once
from studies.models import Split
from studies.rubrics.codes import UNANSWERED, pack, padded, unpack_rows

MAX_RUNS = 5


@computed_once
def repeatability_of(version: JudgeVersion) -> Json | None:
    """Over each transcript's first few verdicts. None until some transcript has been judged twice."""
    # Only one of a transcript's verdicts counts, so this leaves out those that were judged once.
    judged_again = version.verdicts.filter(counts=False, failed=False).values("transcript")
    verdicts = (
        version.verdicts.filter(
            transcript__in=judged_again,
            failed=False,
            transcript__cluster__split=Split.TUNING,
            transcript__unlisted=False,
        )
        .exclude(transcript__in=version.example_transcript_ids)
        # A model that has changed is not the same judge being noisy.
        .exclude(run__drift_checks__drifted=True)
    )
    rows = defaultdict(list)
    for transcript, cluster, packed in verdicts.order_by("pk").values_list(
        "transcript", "transcript__cluster", "packed"
    ):
        rows[transcript, cluster].append(packed)
    repeated = {key: packed for key, packed in rows.items() if len(packed) > 1}
    if not repeated:
        return None
    rubric = version.rubric_version.rubric.for_rows(packed[0] for packed in repeated.values())
    cells, runs = len(rubric.cells), min(MAX_RUNS, max(map(len, repeated.values())))
    blanks = [pack([UNANSWERED] * cells)] * runs
    each = ([padded(row, cells) for row in packed] + blanks for packed in repeated.values())
    codes = np.stack([unpack_rows(packed[:runs], cells) for packed in each])
    clusters = np.array([cluster for _, cluster in repeated])
    return repeatability(rubric, codes, clusters) | {"transcripts": len(repeated)}
