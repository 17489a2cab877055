"""How far each rater has come, and how long the rest may take."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from statistics import median

from django.db.models import Count, Max, Min, Q, QuerySet, Sum
from django.utils import timezone

from annotate.models import Assignment, Rater, Rating
from annotate.practice import practice_marks
from annotate.rules import cap_of, rules_of, working_raters
from studies.accounts.models import User
from studies.models import Role, Study
from studies.transcripts.models import Purpose

State = Assignment.State
PACE_DAYS = 7


@dataclass(frozen=True)
class RaterProgress:
    rater: Rater
    done: int
    waiting: int
    top_ups: int
    minutes_each: float | None
    hours_left: float | None
    days_left: float | None
    last_seen: datetime | None
    practice_mark: float | None


def panel_progress(study: Study) -> list[RaterProgress]:
    """Skips are left out on purpose: skipping must cost a rater nothing."""
    work = study.assignments.filter(transcript__purpose=Purpose.BENCHMARK)
    counts = Counter(
        {(rater, state): n for rater, state, n in work.values_list("rater", "state").annotate(Count("pk"))}
    )
    last_seen = dict(study.assignments.values_list("rater").annotate(Max("touched_at")))
    days_each = _days_per_rating(work)
    minutes = minutes_by_rater(study)
    everyone = [spent for own in minutes.values() for spent in own]
    records = {record.user_id: record for record in study.raters.select_related("user")}
    clinicians = study.memberships.filter(role=Role.CLINICIAN).values("user")
    rows, capped, marks = [], days_under_caps(study), practice_marks(study)
    for user in User.objects.filter(Q(pk__in=clinicians) | Q(pk__in=work.values("rater"))).order_by(
        "username"
    ):
        waiting, own = counts[user.pk, State.OPEN], minutes.get(user.pk)
        # Until a rater has a pace of their own, the panel's stands in.
        pace = median(own or everyone) if everyone else None
        rows.append(
            RaterProgress(
                rater=records.get(user.pk) or Rater(study=study, user=user),
                done=counts[user.pk, State.DONE] + counts[user.pk, State.TOP_UP],
                waiting=waiting,
                top_ups=counts[user.pk, State.TOP_UP],
                minutes_each=median(own) if own else None,
                hours_left=None if pace is None else waiting * pace / 60,
                days_left=max(waiting * days_each[user.pk], capped.get(user.pk, 0))
                if user.pk in days_each
                else None,
                last_seen=last_seen.get(user.pk),
                practice_mark=marks.get(user.pk),
            )
        )
    return rows


def days_under_caps(study: Study) -> dict[int, int]:
    """For each rater with a daily cap, the fewest days of rating in which they can do what is waiting."""
    rules = rules_of(study)
    if not rules.daily_cap and not study.raters.exclude(daily_cap=None).exists():
        return {}
    work = study.assignments.filter(state=State.OPEN, transcript__purpose=Purpose.BENCHMARK)
    waiting = dict(work.values_list("rater").annotate(Count("pk")))
    caps = {rater.user_id: cap_of(rules, rater) for rater in working_raters(study)}
    return {pk: ceil(waiting.get(pk, 0) / cap) for pk, cap in caps.items() if cap}


def caps_note(study: Study) -> str:
    """To follow the news that work is assigned. Empty unless caps spread it over several days."""
    days = max(days_under_caps(study).values(), default=0)
    return f" With their daily caps, what is waiting takes at least {days:,} days." if days > 1 else ""


def _days_per_rating(work: QuerySet[Assignment]) -> dict[int, float]:
    """Over the past week, or the days since a rater began: those before were not days of doing nothing."""
    now = timezone.now()
    recent = Count("pk", filter=Q(done_at__gte=now - timedelta(days=PACE_DAYS)))
    return {
        rater: min(PACE_DAYS, max(0, (now - began).days) + 1) / done
        for rater, done, began in work.values_list("rater").annotate(done=recent, began=Min("done_at"))
        if done
    }


def minutes_by_rater(study: Study) -> dict[int, list[float]]:
    ratings = Rating.objects.filter(
        assignment__study=study,
        assignment__transcript__purpose=Purpose.BENCHMARK,
        revision__isnull=False,
        seconds__gt=0,
    )
    minutes = defaultdict(list)
    for rater, _, seconds in ratings.values_list("assignment__rater", "assignment").annotate(Sum("seconds")):
        minutes[rater].append(seconds / 60)
    return minutes
