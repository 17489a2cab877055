"""Makes a database, its backup and their facts with the code as it is: python -m tests.stored.make NEW_FOLDER

The folder must not exist yet, because the files of a released version must stay as they are.
"""

# ruff: noqa: E402 (Django must be set up before its models are imported)
import json
import lzma
import os
import shutil
import sys
import tempfile
from pathlib import Path

import django

for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(name, None)
os.environ["CALIBRANT_HOME"] = tempfile.mkdtemp()
os.environ["CALIBRANT_SECRET_KEY"] = "set here so that the backup holds no key"
os.environ["DJANGO_SETTINGS_MODULE"] = "calibrant.settings"
django.setup()

from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import connection
from django.test.utils import setup_test_environment

from annotate.assigning import assign_round
from annotate.sampling import draw_round
from calibrant.database import prepare_database
from calibrant.demo import study as demo
from calibrant.demo.sandbox import JUDGE_MODEL, sandbox
from calibrant.operations.backup import back_up
from calibrant.uploads.importing import ImportOptions
from calibrant.uploads.lifecycle import receive
from calibrant.workers import embedded_worker
from leaderboard.partners import make_private
from leaderboard.statements import add_note
from studies.accounts.invitations import invite
from tests.stored import BACKUP, DATABASE, FACTS
from tests.stored.facts import facts
from tests.support.rating import Tab, clinician
from tests.support.studies import jsonl, member, record


def use_the_commands(study):
    slug, first = study.slug, study.snapshots.filter(correction=None).get()
    for line in [
        f"drift {slug} {JUDGE_MODEL}",
        f"review rule {slug} {JUDGE_MODEL} --found imminent-risk",
        f"blinding change {slug} --add Alder",
        f"study copy {slug} {slug}-2",
        f"study unseal {slug}",
        f"token create {slug} partner --scope partner",
        f"publish {slug} --judge {JUDGE_MODEL} --provisional Synthetic --funding None",
        f"withdraw {slug} {first.pk} --reason Replaced",
    ]:
        try:
            call_command(*line.split())
        except SystemExit as stop:
            # So small a study may well get a no.
            assert stop.code == 1, line
    add_note(study.snapshots.latest("pk"), "Everything here is synthetic.")


def use_the_site(study):
    TOTP.activate(member(study, "lead", "admin"), generate_totp_secret())
    invite(study, ["clinician"])
    browser = clinician(study)
    assign_round(draw_round(study, "Second round", 4))
    Tab(browser, study).save({"severity@suicide": "low"}, note="A draft, with a note: é, “quotes”.")
    waiting = jsonl([{"id": "uploaded", "messages": record(1).messages}])
    receive(study, [waiting], ImportOptions("transcripts"))


def main(folder):
    folder.mkdir()
    setup_test_environment()
    prepare_database()
    demo.VIGNETTES, demo.COHORT = 96, 36
    with sandbox() as url, embedded_worker():
        study = demo.build_study(url, print)
        demo.build_timing_study(url, print)
        partner = member(study, "partner", "partner")
        use_the_commands(study)
    make_private(study.configurations.last(), partner)
    use_the_site(study)
    Session.objects.all().delete()

    (folder / FACTS.name).write_text(json.dumps(facts(), indent=1, sort_keys=True) + "\n")
    back_up(folder / BACKUP.name)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(copy := settings.HOME / "copy")])
    (folder / DATABASE.name).write_bytes(lzma.compress(copy.read_bytes(), preset=9))
    shutil.rmtree(settings.HOME)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
