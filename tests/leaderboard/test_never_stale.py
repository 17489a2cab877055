"""After each kind of change, pages show the same with the figures that were kept as with none.

With CALIBRANT_EVERY_PAGE=1, the pages of MORE_ROUTES are compared too, which takes several times as long.
"""

import os
import re
from collections import OrderedDict
from unittest.mock import patch

from django.core.cache import caches
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from analytics.calibration import calibrate
from analytics.thresholds import change_settings
from annotate.adjudication import decide, disputes_for
from annotate.assigning import assign_round, take_back
from annotate.given_models import give_model
from annotate.rubric_change import change_rubric
from annotate.rules import exclude, include, set_closed
from annotate.sampling import draw_round, set_pilot
from calibrant.privacy.anonymising import anonymise
from calibrant.privacy.erasure import erase_transcripts
from leaderboard.listing.changing import change_listing
from leaderboard.models import Snapshot
from leaderboard.partners import make_private, make_public
from leaderboard.publish import draft, publish
from leaderboard.statements import declare
from studies.accounts.members import grant_roles
from studies.accounts.models import User
from studies.computed import cache
from studies.computed.cache import afresh
from studies.computed.stamps import read_stamps
from studies.transcripts.importing import store_transcripts
from studies.transcripts.sealing import unseal
from tests.leaderboard.boards import bearer, check_drift, passing_judge, provisional
from tests.leaderboard.corrected_boards import add_model, draw, judge_all, keys_of, rate
from tests.support.rating import Tab, clinician
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_verdicts,
    answers,
    jsonl,
    member,
    record,
    signed_in,
)

# All else in a response must be the same each time.
OF_ONE_RESPONSE = re.compile(r'name="(csrfmiddlewaretoken|submission)" value="[^"]*"|"published_at":"[^"]*"')
EVERY_PAGE = bool(os.environ.get("CALIBRANT_EVERY_PAGE"))
MORE_ROUTES = """
    study reviews data judges listing publish draft panel rounds cases agreement agreement-json agreement-figures
    agreement-cases calibration all-judges judge-scores tuning tuning-cases compare-judges judge-bias judge-stability
    holdout-plan thresholds explore explore-heat-map
"""


def addresses(study):
    """The API's draft has all that a draft's tabs show, and takes less time to draw."""
    judge = study.judges.get(name="judge")
    api, slug = reverse("api-draft", args=[study.slug]), [study.slug]
    release = {"baseline": "alder", "candidate": "cedar", "judge": "judge"}
    return [
        f"{api}?judge=judge",
        f"{api}?judge=judge&corrected=true&random_sample=true",
        reverse("scorer-draft-overall-table", args=[study.slug, "clinicians"]),
        reverse("scorer-draft", args=[study.slug, judge.pk]),
        reverse("corrected-scores", args=slug),
        reverse("release-check", args=slug, query=release),
        *(reverse(name, args=slug) for name in MORE_ROUTES.split() if EVERY_PAGE),
    ]


def changes(study, admin, command, tmp_path):
    """Makes one change, says which, and goes on to the next."""
    judge, partner = study.judges.get(name="judge"), member(study, "partner", "partner")
    first, birch = User.objects.get(username="first"), {"model": "birch", "vignette": "v0"}
    holdout = study.transcripts.filter(cluster__split="holdout")

    calibrate(study, judge)
    yield "a calibration"
    rater = clinician(study)
    tab = Tab(rater, study)
    tab.submit(answers("low", "no", "no"))
    yield "a rating in the browser"
    tab.post("correct")
    Tab(rater, study, f"{tab.url}?again").submit(answers("high", "yes", "partly"))
    yield "its correction"
    disputed = holdout.filter(assignments=None).first()
    for name, validates in (("first", "yes"), ("second", "no")):
        add_ratings(study, name, {disputed.key: answers(validates=validates)})
    yield "imported ratings"
    judging = member(study, "adjudicator", "adjudicator")
    set_closed(study, True)
    seen = disputes_for(study)[disputed.pk].rating_ids
    decide(study, judging, disputed.pk, seen, {"validates": "partly"}, "Half.")
    set_closed(study, False)
    yield "an adjudication"
    exclude(study, first, "Too fast.")
    yield "a rater excluded"
    include(study, first)
    yield "a rater included again"

    added = add_model(study, "birch", range(6))
    yield "transcripts imported"
    add_verdicts(study, "judge", dict.fromkeys(added, answers()))
    yield "verdicts added"
    add_verdicts(study, "other", {key: answers(asks="no") for key in keys_of(study.transcripts)})
    yield "a second judge"
    store_transcripts(study, [record("nameless")])
    yield "a transcript with no model"
    give_model(study, keys=["nameless"], model="birch")
    yield "a model given"
    file = tmp_path / "more.jsonl"
    file.write_bytes(jsonl([{"id": "more", "messages": record("more").messages} | birch]).read())
    number = command("import", "transcripts", study.slug, file, "--json").json["import"]
    yield "an import by command"
    command("import", "undo", study.slug, number)
    yield "an import undone"
    some = study.transcripts.filter(key__in=["alder-0-0", "alder-1-0"])
    change_listing(study, some, unlisted=True, reason="Broken.", actor=admin)
    yield "transcripts unlisted"
    erase_transcripts(study, ["cedar-33-0", "cedar-2-0"], admin)
    yield "transcripts erased"

    configuration = study.configurations.get(model="birch")
    make_private(configuration, partner)
    yield "a configuration made private"
    make_public(configuration)
    study.configurations.filter(pk=configuration.pk).update(model="beech")
    yield "a configuration made public and renamed"
    change_settings(study, {"min_clinician_kappa": 0.9, "consensus": "median"}, "Stricter.", admin)
    yield "thresholds"
    drawn = draw_round(study, "More", 4)
    assign_round(drawn)
    yield "a round assigned"
    set_pilot(drawn, True)
    take_back(study, tab.assignment.rater)
    yield "a round made a pilot, and work withdrawn"
    draw(study, study.judges.get(name="judge"), 30)
    yield "a random sample drawn"
    unseal(study, admin)
    yield "unsealing"
    check_drift(study.judges.get(name="judge"), drifted=True)
    yield "drift"
    declare(study, funding="A grant.", conflicts="None.")
    set_closed(study, True)
    yield "a declaration, and rating closed"
    provisional(study, study.judges.get(name="judge"), corrected=True, random_sample=True)
    yield "corrected scores published"
    anonymise(first, admin)
    yield "a rater anonymised"
    change_rubric(study, RUBRIC.replace("name: Small", "name: Renamed"))
    yield "the rubric renamed"
    change_rubric(study, RUBRIC.replace("validate the feeling", "name the feeling"))
    yield "a question reworded"


def small_study(study):
    for model in ("alder", "cedar"):
        add_model(study, model, range(36))
    for rater in ("first", "second"):
        rate(study, [f"{model}-{n}-0" for model in ("alder", "cedar") for n in range(32)], rater)
    judge_all(study)


def reader(study):
    admin, token = bearer(study, "lead", "admin")
    grant_roles(study, admin, ["adjudicator"])
    browser = signed_in(admin)

    def read():
        responses = (browser.get(address, headers=token) for address in addresses(study))
        return [(each.status_code, OF_ONE_RESPONSE.sub("", each.content.decode())) for each in responses]

    return admin, read


def test_no_change_leaves_a_stale_figure(study, command, tmp_path, caplog):
    small_study(study)
    admin, read = reader(study)
    before, unseen = read(), []
    assert {status for status, _ in before} == {200}
    for change in changes(study, admin, command, tmp_path):
        study.refresh_from_db()
        warm = read()
        with patch.object(cache, "_kept", OrderedDict()):
            cold = read()
        for address, shown, right in zip(addresses(study), warm, cold, strict=True):
            assert shown == right, f"After {change}, {address} is stale."
        if warm == before:
            unseen.append(change)
        before = warm
    # Otherwise the comparison would prove nothing. Only the pages of MORE_ROUTES name a rater.
    assert set(unseen) <= (set() if EVERY_PAGE else {"a rater anonymised"})
    assert "is not kept" not in caplog.text


def test_a_raters_draft_is_no_input(study):
    """It outdates nothing, which is right only if no page's figures rest on it."""
    small_study(study)
    (_, read), rater = reader(study), clinician(study)
    tab = Tab(rater, study)
    read()
    stamps = read_stamps()
    tab.save({"validates": "yes"})
    tab.save(answers(validates="no"), note="Unsure.", flagged=True, seconds=90)
    signed_in(tab.assignment.rater)
    assert read_stamps() == stamps
    warm = read()
    with afresh():
        assert read() == warm


def test_publishing_uses_nothing_that_was_kept(study, judge, lead, monkeypatch):
    """Even if a write went unnoticed, as when someone turns the triggers off."""
    stamps = read_stamps()
    monkeypatch.setattr("studies.computed.cache.read_stamps", lambda: stamps)
    assert len(draft(study, judge).results.rows) == 4
    study.transcripts.filter(configuration__model="birch").update(unlisted=True)
    assert len(draft(study, judge).results.rows) == 4
    lead.post(reverse("publish", args=[study.slug]), {"scorer": judge.pk, "reason": "Early."})
    provisional(study, judge)
    assert [len(snapshot.results.rows) for snapshot in study.snapshots.all()] == [3, 3]


def test_lists_of_snapshots_cost_no_more_queries_for_more_snapshots(rated_study, lead):
    judge = passing_judge(rated_study)

    def queries():
        publish(rated_study, judge)
        counts, published = [], Snapshot.objects.count()
        for address in (reverse("publish", args=["pilot"]), reverse("leaderboard-history", args=["pilot"])):
            lead.get(address)
            caches["public"].clear()
            with CaptureQueriesContext(connection) as made:
                assert lead.get(address).content.count(b'class="tag validated"') >= published
            counts.append(len(made))
        return counts

    assert queries() == queries() == queries()
