import pytest
from django.db import connection
from django.utils import timezone

from analytics.calibration import calibrate
from analytics.drift import drifted_at
from analytics.holdout_tests import open_holdout, public_log
from analytics.models import AnchorSet
from analytics.panels import load_panel
from annotate.effective_ratings import current_decisions, effective_adjudications
from annotate.rubric_change import change_rubric
from calibrant.lifecycle.copy_rules import LEFT
from calibrant.lifecycle.copying import copy_study
from calibrant.lifecycle.deleting import delete_study
from calibrant.lifecycle.undoing import undo_import
from calibrant.privacy.erasure import erase_transcripts
from judges.verdicts import answered_by
from leaderboard import models as published
from leaderboard.listing.holdings import holdings_of
from leaderboard.publish import draft, publish
from leaderboard.statements import withdraw
from simulation import pipeline
from simulation.conversations.pending import targets_of
from simulation.vignettes.cohorts import draw_cohort, freeze_cohort, playable
from simulation.vignettes.exposure_report import recipients
from studies.errors import InputError
from studies.holdings import paths_to_study, rows_of
from studies.lifecycle import find_study
from studies.models import Study
from studies.transcripts.imports import imports_of
from studies.transcripts.sealing import sealed_transcripts
from tests.simulation.samples import enter
from tests.support.studies import (
    add_ratings,
    add_transcripts,
    add_verdicts,
    signed_in,
    varied_answers,
)


@pytest.fixture
def judged(study):
    """Eight of its twelve transcripts are rated."""
    add_transcripts(study, 12)
    for rater in ("a", "b"):
        add_ratings(study, rater, varied_answers(8))
    add_verdicts(study, "outside", varied_answers(12))
    return study


def evidence(study, judge):
    """What the gate and the tuning figures are computed from."""
    loaded = load_panel(study, version=study.judges.get(name=judge).version)
    keys, panel = dict(study.transcripts.values_list("pk", "key")), loaded.panel
    arrays = (panel.clinicians, panel.judge, panel.adjudicated)
    return [keys[pk] for pk in loaded.transcript_ids], panel.raters, [each.tolist() for each in arrays]


def sealed(study):
    return set(sealed_transcripts(study).values_list("key", flat=True))


def holdout_tests(study):
    return [entry["text"] for entry in public_log(study) if entry["kind"] == "look"]


def sizes(study):
    return {table._meta.label: rows_of(table, study).count() for table in paths_to_study()}


def test_a_whole_study_is_copied_simulated_again_and_deleted(whole_study, endpoint, work_through):
    whole = whole_study()
    old, judge = whole.study, whole.study.judges.get(name="taught")
    anchors = AnchorSet.objects.create(
        version=judge.version, transcript_ids=[whole.simulated.pk], every_days=7
    )
    anchors.checks.create(finished_at=timezone.now(), drifted=True)
    before = sizes(old)
    new = copy_study(old, "next")
    connection.check_constraints()

    assert evidence(new, "taught") == evidence(old, "taught") and len(effective_adjudications(new)) == 1
    assert sealed(new) == sealed(old) & set(new.transcripts.values_list("key", flat=True)) != set()
    assert public_log(new) == public_log(old) and len(holdout_tests(new)) == 1
    version = new.judges.get(name="taught").version
    assert (version.hash, version.created_at) == (judge.version.hash, judge.version.created_at)
    assert answered_by(version) == answered_by(judge.version) != []
    assert drifted_at(version) and version.anchor_set.every_days is None
    assert version.anchor_set.transcript_ids == [new.transcripts.get(key=whole.simulated.key).pk]
    assert new.transcripts.filter(pk__in=new.proposals.get().parts.trial).count() > 0
    assert new.configurations.filter(privacy__isnull=False).count() == 1
    assert new.rounds.filter(is_review=True, review__isnull=False).count() == 1
    left = [table._meta.label for tables in LEFT.values() for table in tables if rows_of(table, new).exists()]
    assert left == ["activity.Entry"]
    anchors.checks.all().delete(), version.anchor_set.checks.all().delete()
    pages = ["", "settings/", "data/", "judges/", f"judges/{new.judges.get(name='taught').pk}/"]
    admin = signed_in(whole.people["admin"])
    assert {admin.get(f"/studies/next/{page}").status_code for page in pages} == {200}

    assert not playable(new).filter(key=whole.simulated.vignette.key).exists()
    draw_cohort(new, 1), freeze_cohort(new)
    enter(new, endpoint.url, turns=1, models=[{"model": "cedar"}])
    work_through(pipeline.start(new, list(targets_of(new)), new.judges.get(name="plain")))
    assert new.transcripts.own().count() == 1

    same_cohort = copy_study(old, "third", keep_cohort=True)
    assert same_cohort.edition == 3 and recipients(same_cohort) == recipients(old)
    with pytest.raises(InputError, match="this very cohort and patient"):
        enter(same_cohort, endpoint.url, turns=1)
    delete_study(same_cohort)
    connection.check_constraints()
    assert sizes(old) == before | {"analytics.DriftCheck": 0}

    change_rubric(old, old.rubric_version.source.replace("How serious", "How grave"))
    [carried], [copied] = (current_decisions(each).values() for each in (old, copy_study(old, "fourth")))
    assert carried.decision.basis and copied.packed == carried.packed
    delete_study(find_study("fourth"))

    # What stands between this study and deletion, which nothing in the product can take away.
    for table in (published.Notice, published.Snapshot):
        table.objects.all().delete()
    kept = sizes(new)
    delete_study(old)
    connection.check_constraints()
    assert list(Study.objects.all()) == [new] and sizes(new) == kept and find_study("next").rubric


def test_editions_share_their_holdout_tests_and_their_seal(judged, command):
    calibrate(judged, judged.judges.get())
    made = command("study", "copy", "pilot", "next", "--json").json
    assert made == {
        "study": "next",
        "edition": 2,
        "transcripts": 8,
        "ratings": 16,
        "judges": 1,
        "holdout_tests": 1,
    }
    assert "already a study" in command("study", "copy", "pilot", "NEXT", status=2).err
    assert "no frozen cohort" in command("study", "copy", "pilot", "other", "--keep-cohort", status=2).err
    new = find_study("next")
    assert calibrate(new, new.judges.get()).result == judged.calibrations.get().result
    assert sealed(judged) == sealed(new) != set()
    open_holdout(new, None)
    delete_study(new)
    assert sealed(judged) == set()
    assert ["in another edition" in text for text in holdout_tests(judged)] == [False, True]


def test_an_edition_ranks_its_own_transcripts_and_links_to_the_others(judged, lead, client):
    publish(judged, judged.judges.get(), "Early.")
    lead.post("/studies/pilot/settings/", {"action": "copy", "slug": "next"})
    new = find_study("next")
    assert "no transcripts of its own" in " ".join(draft(new, new.judges.get()).results.objections)
    assert lead.get("/studies/next/").context["next_step"].title == "Bring transcripts"
    assert holdings_of(new)[1] == []
    assert "edition" not in client.get("/leaderboard/pilot/").text

    add_transcripts(new, 3, prefix="new")
    snapshot = publish(new, add_verdicts(new, "outside", varied_answers(3, "new")), "Early.")
    assert [row.overall.n for row in snapshot.results.rows] == [3]
    assert len(load_panel(new).transcript_ids) == 8
    lead.post("/studies/next/settings/", {"action": "archive"})
    later = 'A later edition: <a href="/leaderboard/next/">Pilot study, edition 2</a>'
    assert later in client.get("/leaderboard/pilot/").text
    assert 'An earlier edition: <a href="/leaderboard/pilot/">' in client.get("/leaderboard/next/risk/").text
    withdraw(snapshot, "A mistake.")
    assert later not in client.get("/leaderboard/pilot/").text


def test_files_imported_again_are_ranked_whole(judged):
    new = copy_study(judged, "next")
    add_transcripts(new, 12)
    undo_import(new, imports_of(new)[0])
    assert not new.transcripts.own().exists()
    add_transcripts(new, 12)
    judge = add_verdicts(new, "outside", varied_answers(12))
    [now], [then] = draft(new, judge).results.rows, draft(judged, judged.judges.get()).results.rows
    assert (now.overall.n, now.overall.value) == (then.overall.n, pytest.approx(then.overall.value))


def test_erasure_reaches_the_editions_of_its_admin_and_names_the_rest(judged, lead):
    second, third = copy_study(judged, "second"), copy_study(judged, "third")
    third.memberships.all().delete()
    add_transcripts(second, 10, prefix="t1", model="other")
    erase = {"action": "erase", "keys": "t0\nt10", "sure": "on"}
    page = lead.post("/studies/pilot/privacy/erase/", erase, follow=True).text
    assert "erased too: second." in page and "an admin of theirs must erase: third." in page

    def erased(study):
        return set(study.transcripts.filter(messages=[]).values_list("key", flat=True))

    assert (erased(judged), erased(second), erased(third)) == ({"t0", "t10"}, {"t0"}, set())
    erase_transcripts(judged, ["t0"])
    assert erased(third) == {"t0"}
