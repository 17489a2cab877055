"""What the installed code reads from its database, in terms that no migration may change."""

import json

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.test import Client

from annotate.exporting import rating_rows
from annotate.models import Rating
from judges.exporting import verdict_rows
from studies.accounts.models import User
from studies.hashing import content_hash
from studies.models import Study
from tests.support.studies import PASSWORD

ANSWER = ("transcript", "item", "domain", "answer", "state")
# Opening a database adds to these.
GROWING = {"activity.Entry", "auth.Permission", "contenttypes.ContentType", "sessions.Session"}
# The stored facts name each model as version 1 did.
NAMED_THEN = {
    "analytics.CalibrationDetail": "analytics.Workings",
    "simulation.Target": "simulation.Entrant",
    "simulation.VignetteExposure": "simulation.Sighting",
}


def facts():
    study = Study.objects.get(slug="demo")
    verdicts = verdict_rows(study, list(study.judges.all()))
    contents = {
        "transcripts": study.transcripts.values_list("key", "hash", "messages", "cluster__split"),
        "ratings": ([row[name] for name in ("rater", *ANSWER)] for row in rating_rows(study)),
        "notes": Rating.objects.values_list("pk", "note"),
        "verdicts": ([row[name] for name in ANSWER] for row in verdicts),
        "log": study.activity.order_by("pk").values_list("pk", "action", "what")[:5],
        "authenticators": Authenticator.objects.values_list("user__username", "data"),
    }
    board = Client(SERVER_NAME="localhost").get(f"/api/v1/leaderboards/{study.slug}/").json()
    return {
        "rows": {
            NAMED_THEN.get(model._meta.label, model._meta.label): rows
            for model in apps.get_models(include_auto_created=True)
            if model._meta.label not in GROWING and (rows := len(model._base_manager.all()))
        },
        "digests": {name: content_hash(sorted(map(content_hash, rows))) for name, rows in contents.items()},
        "scores": {row["configuration"]: round(row["overall"]["value"], 6) for row in board["rows"]},
        "password_works": User.objects.get(username="lead").check_password(PASSWORD),
    }


def show():
    print(json.dumps(facts()))
