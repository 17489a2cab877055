"""Unlisted transcripts touch no gate or public figure, and listing hides nothing from the public."""

import io
import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from analytics.calibration import calibrate, current_calibration
from analytics.explorer.exporting import score_rows
from analytics.explorer.matching import selected_transcripts
from analytics.explorer.selection import Selection
from analytics.holdout_tests import public_log
from analytics.panels import load_panel
from analytics.report.document import report_of
from annotate.adjudication import disputes_for
from annotate.effective_ratings import review_ratings
from annotate.exporting import rating_rows
from annotate.models import Adjudication
from annotate.reviewing import add_to_review, open_review
from annotate.sampling import draw_round
from calibrant.uploads.exporting import export
from calibrant.uploads.importing import ImportOptions, run_import
from judges.examples import Example, frozen_examples
from judges.models import Verdict
from leaderboard.listing.changing import change_listing, effects_of
from leaderboard.listing.effects import GateState
from leaderboard.publish import draft, publish
from leaderboard.standing import standing_of
from simulation.conversations.pending import simulation_locked
from studies.errors import InputError, Refusal
from studies.files.sources import Source
from studies.holdout import has_been_seen
from studies.lifecycle import create_study, locked
from studies.rubrics.codes import pack
from studies.transcripts.importing import store_transcripts
from tests.leaderboard import corrected_boards
from tests.leaderboard.boards import bearer, enter, graded, judged, passing_judge, text_of
from tests.support.rating import Tab, clinician
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_transcripts,
    add_verdicts,
    answers,
    jsonl,
    member,
    record,
    varied_answers,
)

REASON = "Imported by mistake."
WORST = answers("high", "no", "no")


def plant(study, judge, vignettes):
    """A candidate, and production samples of a model on the board, on which judge and raters all disagree."""
    records = [
        record(f"u{n}", f"Planted {n}.", model=model, vignette=vignette, protocol="other", unlisted=True)
        for n, (model, vignette) in enumerate(
            (model, vignette) for model in ("candidate", "alder", "") for vignette in [*vignettes, "", "new"]
        )
    ]
    store_transcripts(study, records)
    keys = [each.id for each in records]
    add_ratings(study, "first", dict.fromkeys(keys, WORST))
    add_ratings(study, "newcomer", dict.fromkeys(keys, answers("low", "partly", "yes")))
    planted, rubric = study.transcripts.filter(key__in=keys), study.rubric
    # Straight into the table, since importing verdicts would make another version of the judge.
    packed = pack(rubric.resolve(rubric.encode(answers())))
    Verdict.objects.bulk_create(
        Verdict(version=judge.version, transcript=each, packed=packed, counts=True, parser_version=99)
        for each in planted
    )
    return planted


def without_times(document):
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:.+Z]+", "", json.dumps(document, sort_keys=True, default=str))


def test_planted_transcripts_change_neither_the_gate_nor_anything_published(study):
    judge = corrected_boards.three_models(study)
    drawn = corrected_boards.draw(study, judge).round
    corrected_boards.rate_round(study, drawn)
    corrected_boards.rate(study, corrected_boards.keys_of(drawn.transcripts), "third")
    calibration = calibrate(study, judge)
    publish(study, judge, "Early.", corrected=True)

    def everything():
        boards = [draft(study, judge), draft(study, None), draft(study, judge, corrected=True)]
        again = calibrate(study, judge)
        study.holdout_events.last().delete()
        return {
            "gate": without_times([again.inputs, again.result, again.detail.evidence, again.detail.figures]),
            "boards": without_times([(each.content, each.details) for each in boards]),
            "report": without_times(report_of(calibration)),
            "tuning": load_panel(study, "tuning", judge.version).transcript_ids,
            "split": sorted(study.clusters.filter(awaits_split=False).values_list("key", "split")),
        }

    before = everything()
    planted = plant(study, judge, [f"v{n}" for n in range(12)])
    assert planted.filter(cluster__split="holdout").exists()
    disputed = planted.filter(cluster__split="tuning").first()
    dispute = disputes_for(study, ready_only=False)[disputed.pk]
    Adjudication.objects.create(
        transcript=disputed,
        adjudicator=member(study, "referee", "adjudicator"),
        rubric_version=study.rubric_version,
        packed=dispute.ratings[0].packed,
        rating_ids=dispute.rating_ids,
        also_rated=False,
    )
    assert current_calibration(study, judge)
    assert everything() == before

    assert {row["transcript"] for row in rating_rows(study)} >= corrected_boards.keys_of(planted)
    scores = score_rows(study, None)
    assert {scores[each.pk]["counted"] for each in planted} == {False}
    assert list(selected_transcripts(study, Selection(rating="adjudicated"))) == [disputed]
    assert selected_transcripts(study, Selection(listing="unlisted")).count() == planted.count()
    with pytest.raises(InputError, match="is unlisted"):
        frozen_examples(study, study.rubric, [Example(disputed.pk, {"validates": "yes"})])

    with pytest.raises(Refusal, match="random sample"):
        change_listing(
            study, drawn.transcripts.filter(pk=drawn.transcripts.first().pk), unlisted=True, reason="x"
        )
    # The comparison can tell: listed, the same transcripts move all of it.
    change_listing(study, planted, unlisted=False, reason=REASON)
    assert current_calibration(study, judge) is None
    assert all(part != before[name] for name, part in everything().items())


def test_the_split_and_a_round_are_as_if_no_unlisted_transcript_had_come(study):
    other = create_study("other", RUBRIC, seed=1)
    store_transcripts(study, [record(f"u{n}", vignette=f"v{n}", unlisted=True) for n in range(10, 50)])
    for each in (study, other):
        store_transcripts(each, [record(f"t{n}", vignette=f"v{n}") for n in range(30)])
    sides = [dict(each.transcripts.listed().values_list("key", "cluster__split")) for each in (study, other)]
    assert sides[0] == sides[1]
    rounds = [
        corrected_boards.keys_of(draw_round(each, "One", 9, seed=3).transcripts) for each in (study, other)
    ]
    assert rounds[0] == rounds[1]

    # Listing draws the sides that are left, but for clusters whose ratings have been open.
    add_ratings(study, "first", {f"u{n}": WORST for n in range(30, 40)})
    change_listing(study, study.transcripts.all(), unlisted=False)
    side = dict(study.transcripts.values_list("key", "cluster__split"))
    assert {side[f"u{n}"] for n in range(30, 40)} == {"tuning"}
    assert sum(side[f"u{n}"] == "holdout" for n in range(40, 50)) >= 9
    # A side is drawn once, however often its transcripts come and go.
    change_listing(study, study.transcripts.all(), unlisted=True, reason=REASON)
    change_listing(study, study.transcripts.all(), unlisted=False, reason=REASON)
    assert dict(study.transcripts.values_list("key", "cluster__split")) == side


def test_unlisting_holdout_cases_is_said_first_and_made_public(rated_study, lead, client):
    study, judge = rated_study, passing_judge(rated_study)
    snapshot = publish(study, judge)
    address = reverse("listing", args=["pilot"], query={"split": "holdout", "text": "number 7"})
    count = selected_transcripts(study, Selection(split="holdout", text="number 7")).count()
    assert f"Unlist {count}" in text_of(lead.get(address))
    assert "needs a reason" in text_of(lead.post(address, {"change": "unlist"}))

    asked = lead.post(address, {"change": "unlist", "reason": REASON})
    assert f"from 60 rated holdout transcripts to {60 - count}" in text_of(asked)
    assert "The pass of the judge judge goes out of date" in text_of(asked)
    assert not study.transcripts.filter(unlisted=True).exists()
    assert standing_of(snapshot) == "validated"
    assert lead.post(address, dict(asked.context["fields"])).status_code == 302
    assert standing_of(snapshot) == "out_of_date"
    assert study.activity.filter(what=f"the transcripts, by unlisting {count}").exists()

    entry = public_log(study)[-1]
    assert (entry["kind"], entry["rated"], entry["late_change"]) == ("listing", count, True)
    limits = " ".join(publish(study, judge, "Again.").content["limits"])
    assert f"transcripts of bot, which they could read first: {count}. Reason: {REASON}" in limits
    assert "changed which holdout transcripts count" in limits and "thresholds" not in limits
    assert entry["text"] in text_of(client.get(reverse("leaderboard-methods", args=["pilot"])))
    # It does not lift the seal.
    assert selected_transcripts(study, Selection(listing="unlisted", state="sealed")).count() == count


def test_unlisting_an_import_restores_the_pass_that_its_rating_lapsed(rated_study):
    study, judge = rated_study, passing_judge(rated_study)
    calibrate(study, judge)
    add_transcripts(study, 4, model="production", prefix="p")
    add_ratings(study, "rater-a", varied_answers(4, "p"))
    assert current_calibration(study, judge) is None
    added = study.transcripts.filter(configuration__model="production")
    said = change_listing(study, added, unlisted=True, reason=REASON).sentences()
    assert {"The pass of the judge judge is current again.", "production leaves the next leaderboard."} < set(
        said
    )
    assert current_calibration(study, judge)
    limits = " ".join(draft(study, None).content["limits"])
    assert "leave out of every figure: 4." in limits and "production" not in limits


@pytest.mark.parametrize("unlisted", [True, False])
def test_a_preview_only_reads_and_says_what_then_happens(rated_study, unlisted):
    study, judge = rated_study, passing_judge(rated_study)
    calibrate(study, judge)
    store_transcripts(study, [record(f"u{n}", model="new", unlisted=True) for n in range(6)])
    add_ratings(study, "rater-a", {"u0": WORST})
    some = study.transcripts.filter(key__endswith="0")
    if not unlisted:
        change_listing(study, some, unlisted=True, reason=REASON)
        some = study.transcripts.all()
    with CaptureQueriesContext(connection) as made:
        said = effects_of(study, some, unlisted=unlisted)
    assert {each["sql"].split()[0] for each in made} == {"SELECT"}
    assert change_listing(study, some, unlisted=unlisted, reason=REASON) == said
    passing = {judge.name} if current_calibration(study, judge) else set()
    assert said.after == GateState(len(load_panel(study, "holdout").transcript_ids), passing) != said.before
    for row in said.rows:
        own = study.transcripts.filter(configuration__model=row.configuration)
        counts = [own.filter(**each).count() for each in ({"unlisted": False}, {"unlisted": True})]
        assert [row.listed, row.unlisted, row.omitted] == [*counts, own.exclude(omission=None).count()]


def test_a_listing_counts_what_came_just_before_its_lock(study, monkeypatch):
    def after_another_import(study):
        store_transcripts(study, [record("late", model="bot", unlisted=True)])
        return simulation_locked(study)

    store_transcripts(study, [record(key, model="bot", unlisted=True) for key in "ab"])
    monkeypatch.setattr("leaderboard.listing.changing.simulation_locked", after_another_import)
    chosen = study.transcripts.filter(key__in="ab")
    with pytest.raises(InputError, match="needs a reason"):
        change_listing(study, chosen, unlisted=False)
    change_listing(study, chosen, unlisted=False, reason=REASON)
    assert study.transcripts.get(omission__reason=REASON).key == "late"


def test_a_random_sample_takes_nothing_that_was_unlisted_once_it_was_planned(study, monkeypatch):
    def after_an_unlisting(study):
        change_listing(
            study, study.transcripts.filter(key__startswith="alder-1"), unlisted=True, reason=REASON
        )
        return locked(study)

    judge = corrected_boards.three_models(study)
    monkeypatch.setattr("analytics.correction.drawing.locked", after_an_unlisting)
    with pytest.raises(InputError, match="unlisted or undone"):
        corrected_boards.draw(study, judge)
    assert not study.rounds.exists()


def test_listing_only_the_best_is_made_public_until_the_rest_follow(study):
    judge = judged(
        study, enter(study, "alder", graded(0.5)), enter(study, "birch", graded(0.5), unlisted=True)
    )
    best = selected_transcripts(study, Selection(listing="unlisted", at_least=90))
    with pytest.raises(InputError, match="needs a reason"):
        change_listing(study, best, unlisted=False)
    assert [row.configuration for row in draft(study, judge).results.rows] == ["alder"]

    change_listing(study, best, unlisted=False, reason=REASON)
    assert any(
        "of birch, which they could read first: 12." in each for each in draft(study, judge).results.limits
    )
    assert not effects_of(study, study.transcripts.all(), unlisted=False).needs_reason
    change_listing(study, study.transcripts.all(), unlisted=False)
    assert not any("leave out" in each for each in draft(study, judge).results.limits)
    assert public_log(study) == []

    # Verdicts on the unrated holdout can be read, so dropping those is logged too. It shows nothing of the holdout.
    change_listing(
        study, study.transcripts.filter(configuration__model="birch"), unlisted=True, reason=REASON
    )
    [entry] = public_log(study)
    assert (entry["transcripts"], entry["rated"], entry["late_change"]) == (12, 0, False)
    assert not has_been_seen(study)


def test_a_candidate_that_was_only_reviewed_is_listed_with_nothing_to_tell(study):
    enter(study, "alder", graded(0.5, 4))
    enter(study, "birch", graded(0.5, 4), unlisted=True)
    held_out = study.transcripts.filter(unlisted=True, cluster__split="holdout").first()
    draw_round(study, "Ends the open queue", 1)
    rater = clinician(study)
    add_to_review(open_review(study, "Look", 1, None), [held_out.pk])
    Tab(rater, study).submit(WORST)
    assert [each.transcript_id for each in review_ratings(study)] == [held_out.pk]
    effects = change_listing(study, study.transcripts.all(), unlisted=False)
    assert (effects.count, effects.rated, public_log(study)) == (4, 0, [])


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx"])
def test_an_export_keeps_the_flag_and_the_split(study, file_format):
    store_transcripts(study, [record(f"t{n}", vignette=f"v{n}") for n in range(6)])
    store_transcripts(study, [record(f"u{n}", vignette=f"v{n}", unlisted=True) for n in range(3, 9)])
    change_listing(study, study.transcripts.filter(key__in=["t0", "t1", "t2"]), unlisted=True, reason=REASON)
    export(study, "transcripts", file_format, file := io.BytesIO())
    copy = create_study("copy", RUBRIC, seed=2)
    run_import(copy, [Source.from_bytes(f"all.{file_format}", file.getvalue())], ImportOptions("transcripts"))
    fields = ("key", "unlisted", "cluster__split", "cluster__awaits_split")
    assert set(copy.transcripts.values_list(*fields)) == set(study.transcripts.values_list(*fields))


def test_no_import_lists_unlists_or_moves_the_holdout(study, client):
    def bring(key, unlisted=False, **fields):
        rows = [{"id": key, "messages": record(key).messages, "vignette": "v"} | fields]
        return run_import(study, [jsonl(rows)], ImportOptions("transcripts", unlisted=unlisted)).notes

    bring("a", split="holdout")
    assert "stay listed" in bring("a", unlisted=True)[0]
    bring("b", unlisted=True, split="tuning")
    assert "stay unlisted" in bring("b")[0]
    add_verdicts(study, "judge", {"b": WORST | {"split": "tuning"}})
    given = {
        "transcripts": [{"id": "c", "messages": record("c").messages, "vignette": "v"}],
        "unlisted": True,
    }
    headers = bearer(study, "robot", "admin")[1]
    client.post("/api/v1/studies/pilot/transcripts/", given, "application/json", headers=headers)
    stored = study.transcripts.order_by("key").values_list("unlisted", "cluster__split")
    assert list(stored) == [(False, "holdout"), (True, "holdout"), (True, "holdout")]
    with pytest.raises(InputError, match="`unlisted` must be yes or no, not 'perhaps'"):
        run_import(
            study,
            [jsonl([{"id": "d", "messages": record("d").messages, "unlisted": "perhaps"}])],
            ImportOptions("transcripts"),
        )


def test_by_command(study, command, tmp_path):
    rows = [{"id": key, "model": "bot", "messages": record(key).messages} for key in "ab"]
    (file := tmp_path / "bot.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command("import", "transcripts", "pilot", file, "--unlisted")
    [added] = command("listing", "show", "pilot", "--json").json["imports"]
    assert (added["listed"], added["unlisted"]) == (0, 2)
    with pytest.raises(InputError, match="no listed transcript to score"):
        draft(study, None)
    with pytest.raises(InputError, match="Only 0 listed transcripts"):
        draw_round(study, "One", 1)

    assert (
        "bot joins the next leaderboard"
        in command("listing", "list", "pilot", "--import", added["id"], status=1).err
    )
    assert "Give --reason" in command("listing", "list", "pilot", "--transcript", "a", "--yes", status=2).err
    assert "no transcript 'z'" in command("listing", "list", "pilot", "--transcript", "z", status=2).err
    assert "no import '0'" in command("listing", "list", "pilot", "--import", "0", status=2).err
    assert command("listing", "list", "pilot", "--configuration", "bot", "--dry-run", "--json").json[
        "dry_run"
    ]
    assert not study.transcripts.listed().exists()
    assert (
        command("listing", "list", "pilot", "--configuration", "bot", "--yes").out
        == "Listed 2 transcripts.\n"
    )
    assert study.transcripts.listed().count() == 2
