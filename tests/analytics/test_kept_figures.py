"""The pages of agreement, calibration and the explorer keep their figures, and never show the wrong ones."""

import gzip
import json
import os
from collections import OrderedDict
from datetime import timedelta
from unittest.mock import patch

from django.utils import timezone

from analytics.agreement import study_agreement
from analytics.calibration import calibrate
from analytics.explorer.selection import Selection
from analytics.guidance.judging import FRESH_FOR, same_as_now
from analytics.reviews.sending import ReviewOptions, send
from studies.computed import cache
from studies.transcripts.models import Exposure
from tests.leaderboard.corrected_boards import keys_of
from tests.leaderboard.test_never_stale import OF_ONE_RESPONSE, changes, small_study
from tests.support.studies import add_verdicts, answers, member, signed_in

# For each kind of change, pages that it alters. CALIBRANT_EVERY_PAGE=1 compares them all after every change.
ALTERS = {
    "a calibration": ["calibration/"],
    "a rating in the browser": ["agreement/"],
    "its correction": ["agreement.json"],
    "imported ratings": ["calibration/plan/"],
    "an adjudication": ["agreement.json?judge=judge&split=all"],
    "a rater excluded": ["calibration/judges/{poor}/next/", "reviews/{review}/"],
    "a rater included again": ["agreement/figures/", "calibration/cases/?judge=poor"],
    "transcripts imported": ["explore/?text=reply"],
    "verdicts added": ["explore/heat-map/?scorer={version}"],
    "a second judge": ["calibration/all/"],
    "a model given": ["explore/?sort=newest"],
    "an import by command": ["explore/?text=more"],
    "an import undone": ["explore/?text=more"],
    "transcripts unlisted": ["calibration/tuning/", "calibration/compare/", "calibration/bias/"],
    "transcripts erased": ["explore/?text=reply+33"],
    "a configuration made public and renamed": ["explore/?sort=newest"],
    "thresholds": ["calibration/{result}/"],
    "a round assigned": ["explore/?scorer=clinicians&rating=assigned"],
    "unsealing": ["explore/?scorer=clinicians&split=holdout"],
    "drift": ["calibration/"],
    "a declaration, and rating closed": ["calibration/{result}/report.json"],
    "a rater anonymised": ["explore/{transcript}/"],
    "the rubric renamed": ["calibration/scores/"],
    "a question reworded": ["agreement/cases/"],
}


def test_no_change_leaves_a_stale_figure(study, command, tmp_path, caplog):
    small_study(study)
    admin = member(study, "lead", "admin")
    poor = add_verdicts(study, "poor", dict.fromkeys(keys_of(study.transcripts), answers(asks="no")))
    rated = Selection(scorer=str(poor.version_id), critical="yes", split="tuning", rating="rated")
    review = send(study, rated, ReviewOptions())
    ids = {
        "poor": poor.pk,
        "version": study.judges.get(name="judge").version_id,
        "result": calibrate(study, poor).pk,
        "review": review.pk,
        "transcript": review.round.transcripts.order_by("pk").last().pk,
    }
    # In order, since reading agreement on the holdout adds to the log that calibration's pages show.
    browser, every_page = signed_in(admin), sorted({page for pages in ALTERS.values() for page in pages})

    def read(pages):
        pages = every_page if os.environ.get("CALIBRANT_EVERY_PAGE") else pages
        shown = {page: browser.get(f"/studies/{study.slug}/{page.format(**ids)}") for page in pages}
        return {page: (each.status_code, OF_ONE_RESPONSE.sub("", each.text)) for page, each in shown.items()}

    made, unseen = changes(study, admin, command, tmp_path), []
    for change, pages in ALTERS.items():
        before = read(pages)
        assert {before[page][0] for page in pages} == {200}, change
        while next(made) != change:
            study.refresh_from_db()
        study.refresh_from_db()
        warm = read(pages)
        with patch.object(cache, "_kept", OrderedDict()):
            assert [page for page, right in read(pages).items() if warm[page] != right] == [], change
        unseen += [(change, page) for page in pages if warm[page] == before[page]]
    # Otherwise the comparison would prove nothing.
    assert unseen == []
    assert "is not kept" not in caplog.text


def test_kept_figures_are_still_guarded_and_logged(study, noisy_judge):
    base = f"/studies/{study.slug}/"
    first, second = (member(study, name, "admin") for name in ("one", "two"))
    on_holdout = f"{base}agreement.json?judge={noisy_judge.name}&split=holdout"
    for _ in range(2):
        signed_in(first).get(on_holdout)
    tests = study.holdout_events.filter(kind="look")
    assert tests.count() == 1
    with patch("analytics.agreement.log_test") as logged, patch("analytics.agreement.load_panel") as loaded:
        assert signed_in(second).get(on_holdout).status_code == 200
    assert not loaded.called
    assert logged.call_args.args[2:4] == (tests.get().detail["inputs"], second)
    assert signed_in(member(study, "three", "clinician")).get(on_holdout).status_code == 403

    for admin in (first, second):
        shown = signed_in(admin).get(f"{base}calibration/cases/").context["disagreements"]
        exposed = Exposure.objects.filter(user=admin).values_list("transcript", flat=True)
        assert set(exposed) == {each["id"] for each in shown} != set()


def test_agreement_can_be_had_compressed_and_without_pairs(rated_study, command):
    browser, address = (
        signed_in(member(rated_study, "one", "admin")),
        f"/studies/{rated_study.slug}/agreement.json",
    )
    whole = browser.get(address).json()
    assert whole == study_agreement(rated_study)
    compressed = browser.get(address, headers={"Accept-Encoding": "br, gzip"})
    assert compressed["Content-Encoding"] == "gzip"
    assert json.loads(gzip.decompress(compressed.content)) == whole

    for item in whole["items"].values():
        assert item["pairs"]
        item["pairs"] = None
    assert browser.get(address, {"pairs": "no"}).json() == whole
    assert command("agreement", rated_study.slug, "--json", "--no-pairs").json == whole
    assert "yes or no" in browser.get(address, {"pairs": "maybe"}).json()["error"]


def test_tunings_moment_moves_only_when_a_run_becomes_too_old(study):
    def fresh():
        return study.runs.filter(created_at__gt=same_as_now(study) - FRESH_FOR).count()

    study.runs.create(kind="judge", params={}, concurrency=1)
    assert same_as_now(study) == same_as_now(study)
    assert fresh() == 1
    with patch("django.utils.timezone.now", return_value=timezone.now() + FRESH_FOR + timedelta(seconds=1)):
        assert fresh() == 0
