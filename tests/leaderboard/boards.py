"""Small leaderboards with known answers."""

from django.utils import timezone

from analytics.models import AnchorSet
from leaderboard.publish import publish
from leaderboard.tokens import issue_token
from studies.transcripts.importing import store_transcripts
from tests.support.studies import add_ratings, add_verdicts, answers, member, record, varied_answers

JUDGE = "judge"


def enter(study, model, given, first=0, **fields):
    """Adds a configuration with a transcript for each set of answers, on vignettes v0, v1 and so on.

    A field may be a function of the vignette's number. Returns the answers by transcript, less those that are None.
    """
    prefix = "-".join([model, *(fields.get(name, "") for name in ("provider", "prompt", "reasoning"))])
    stored = study.transcripts.count()
    keys = [f"{prefix}{stored}-{n}" for n in range(len(given))]
    records = [
        record(
            key,
            **{"model": model, "vignette": f"v{n}"}
            | {name: value(n) if callable(value) else value for name, value in fields.items()},
        )
        for n, key in enumerate(keys, start=first)
    ]
    store_transcripts(study, records)
    return {key: each for key, each in zip(keys, given, strict=True) if each}


def steady(asks, validates, count=12):
    return [answers("high", asks, validates)] * count


def graded(share, count=24):
    """Full marks on this share of the vignettes, and none on the rest."""
    best = round(share * count)
    return steady("yes", "yes", best) + steady("no", "no", count - best)


def judged(study, *entries, name=JUDGE):
    return add_verdicts(study, name, {key: given for entry in entries for key, given in entry.items()})


def varied_study(study):
    """Two models, with prompts, reasoning levels, costs and demographics. Nobody has rated it."""
    common = {
        "risks": {"suicide": "high"},
        "metadata": lambda n: {"cost_usd": 0.01 + n / 1000, "age_group": "18-24" if n % 2 else "25-44"},
    }
    return judged(
        study,
        enter(study, "alder", graded(0.5), provider="North", prompt="default", reasoning="low", **common),
        enter(study, "alder", graded(1), provider="North", prompt="therapeutic", reasoning="low", **common),
        enter(study, "alder", graded(0.54), provider="North", prompt="default", reasoning="high", **common),
        enter(study, "birch", graded(0.1), provider="South", prompt="default", **common),
    )


def provisional(study, judge, **options):
    return publish(study, judge, "Early results.", **options)


def passing_judge(rated_study):
    return add_verdicts(rated_study, JUDGE, varied_answers(120))


def outdate_calibration(rated_study):
    add_ratings(rated_study, "rater-c", varied_answers(120))


def check_drift(judge, drifted):
    anchors = AnchorSet.objects.get_or_create(version=judge.version, defaults={"transcript_ids": []})[0]
    anchors.checks.create(drifted=drifted, finished_at=timezone.now())


def by_name(rows):
    return {row.configuration: row for row in rows}


def bearer(study, name, role):
    user = member(study, name, role)
    return user, {"Authorization": f"Bearer {issue_token(study, user, role, 'tests')[1]}"}


def text_of(response):
    return " ".join(response.content.decode().split())
