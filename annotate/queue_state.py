"""All that usually decides what a rater gets next, read in one query."""

import json
from dataclasses import dataclass

from django.db import DEFAULT_DB_ALIAS

from annotate.models import Assignment, PanelRules, Rater
from studies.accounts.models import User
from studies.models import Study
from studies.sql import rows_of

# Of the study in `%(study)s`.
HAS_REVIEWS = "EXISTS (SELECT 1 FROM annotate_round WHERE study_id = %(study)s AND is_review)"
HAS_SAMPLES = "EXISTS (SELECT 1 FROM annotate_round WHERE study_id = %(study)s AND seed IS NOT NULL)"

_STATE = f"""
    SELECT rules.closed_at IS NOT NULL, rules.daily_cap, rules.qualifying_mark,
        rater.exclusion_reason <> '', rater.qualified_at IS NOT NULL, rater.daily_cap,
        CAST(rater.avoided_topics AS TEXT),
        EXISTS (
            SELECT 1 FROM transcripts_transcript practice
            WHERE study_id = %(study)s AND purpose = 'practice' AND erased_at IS NULL AND (
                SELECT id FROM annotate_assignment WHERE transcript_id = practice.id AND rater_id = %(user)s
            ) IS NULL
        ),
        {HAS_REVIEWS}, {HAS_SAMPLES}, waiting.id, waiting.transcript_id, waiting.state, waiting.position
    FROM (SELECT 1) one
    LEFT JOIN annotate_panelrules rules ON rules.study_id = %(study)s
    LEFT JOIN annotate_rater rater ON rater.study_id = %(study)s AND rater.user_id = %(user)s
    LEFT JOIN (
        SELECT id, transcript_id, state, position FROM annotate_assignment
        WHERE study_id = %(study)s AND rater_id = %(user)s AND state IN ('open', 'top_up') AND NOT is_reference
        ORDER BY state DESC, position LIMIT 1
    ) waiting ON TRUE
"""


@dataclass(frozen=True)
class QueueState:
    """`rules` and `rater` hold only the limits and topics, and are not for saving."""

    study: Study
    rules: PanelRules
    rater: Rater
    is_closed: bool
    is_excluded: bool
    is_qualified: bool
    # Some practice transcript has not been given to them, though it may not be ready or suit them.
    may_have_practice: bool
    has_reviews: bool
    has_samples: bool
    # Their first top-up, or else the first of their open assignments.
    waiting: Assignment | None


def queue_state(study: Study, user: User) -> QueueState:
    (row,) = rows_of(_STATE, {"study": study.pk, "user": user.pk})
    closed, cap, mark, excluded, qualified, own_cap, topics, practice, reviews, samples, *first = row
    pk, transcript_id, state, position = first
    known = {
        "id": pk,
        "study_id": study.pk,
        "transcript_id": transcript_id,
        "state": state,
        "position": position,
    }
    return QueueState(
        study=study,
        rules=PanelRules(study=study, daily_cap=cap, qualifying_mark=mark),
        rater=Rater(
            study=study, user_id=user.pk, daily_cap=own_cap, avoided_topics=json.loads(topics or "[]")
        ),
        is_closed=bool(closed),
        is_excluded=bool(excluded),
        is_qualified=bool(qualified),
        may_have_practice=bool(practice),
        has_reviews=bool(reviews),
        has_samples=bool(samples),
        waiting=pk and Assignment.from_db(DEFAULT_DB_ALIAS, list(known), list(known.values())),
    )
