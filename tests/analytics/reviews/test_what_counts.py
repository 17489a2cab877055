"""A review's ratings reach a figure only by way of a sample, and change no sample."""

import io

import pytest

from analytics.calibration import calibrate, changed_since
from analytics.correction.drawing import draw_random_sample, still_to_rate
from analytics.correction.plan import PlanOptions
from analytics.correction.planning import plan_correction
from analytics.correction.random_sample import clinician_scores, random_sample
from analytics.panels import load_panel
from analytics.report.document import report_of
from analytics.report.files import render
from analytics.reviews.sending import stop
from analytics.scoring.sample import benchmark_transcripts, load_sample
from annotate.assigning import assign_round
from annotate.effective_ratings import effective_ratings, review_ratings
from annotate.importing import import_ratings
from annotate.models import PanelRules, Rating
from annotate.progress import panel_progress
from annotate.queue import NothingToRate, next_assignment
from annotate.sampling import discard_round, draw_round, set_pilot, to_be_rated_twice
from calibrant.uploads.exporting import export
from leaderboard.listing.changing import change_listing
from leaderboard.publish import publish
from studies.accounts.models import User
from studies.errors import InputError
from studies.files.sources import Source
from studies.lifecycle import create_study
from studies.transcripts.sealing import sealed_transcripts
from tests.analytics.reviews.reviewed import FAILS, judged, keys, rate, send_critical
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, add_verdicts, answers, member


def test_a_rated_review_leaves_the_gate_the_panel_and_the_seal_as_they_were(study):
    judge = judged(study, 16, failing=8)
    for rater in ("ann", "bob"):
        add_ratings(study, rater, {f"t{n}": answers() for n in range(8, 16)})
    calibrate(study, judge)
    before = (load_panel(study, blind=False).ratings, keys(sealed_transcripts(study)))
    review = send_critical(study)
    rate(study)
    assert review.round.transcripts.filter(cluster__split="holdout").exists()
    assert len(review_ratings(study)) == 16
    assert (load_panel(study, blind=False).ratings, keys(sealed_transcripts(study))) == before
    assert changed_since(study, judge.version.calibrations.get()) == []
    assert to_be_rated_twice(study) == set()


def test_a_round_draws_as_if_there_were_no_review_and_takes_over_its_ratings_once_assigned(study):
    judged(study, raters=("ann", "bob", "cy"))
    plain = draw_round(study, "Plain", 6, seed=3)
    sample = keys(plain.transcripts)
    discard_round(plain)
    send_critical(study)
    rate(study)
    drawn = draw_round(study, "After", 6, seed=3)
    assert keys(drawn.transcripts) == sample
    assert effective_ratings(study) == []
    assert assign_round(drawn) == 0
    both = [key for key in sample if key < "t4"]
    assert len(effective_ratings(study)) == 2 * len(both) > 0
    assert study.assignments.filter(state="open", transcript__key__in=both).count() == len(both)
    set_pilot(drawn, True)
    assert effective_ratings(study) == []


@pytest.mark.parametrize("first", ["rated", "waiting", "withdrawn"])
def test_a_review_keeps_no_transcript_from_the_open_queue(study, first):
    """Or the gate would lack all that the judge found worst, and with it the judge's false alarms."""
    judged(study)
    review = send_critical(study)
    if first == "rated":
        rate(study)
    if first == "withdrawn":
        stop(review, withdraw=True)
    for user in User.objects.all():
        with pytest.raises(NothingToRate):
            for _ in range(9):
                rate(study, pk=next_assignment(study, user).pk)
    assert (len(effective_ratings(study)), review_ratings(study)) == (16, [])
    assert Rating.objects.count() == 16


def test_a_review_keeps_no_unlisted_transcript_out_of_the_holdout(study):
    other = create_study("other", RUBRIC, seed=1)
    for each in (study, other):
        add_transcripts(each, 20, unlisted=True)
    add_verdicts(study, "outside", {f"t{n}": FAILS if n < 10 else answers() for n in range(20)})
    member(study, "ann", "clinician")
    send_critical(study, 1)
    rate(study)
    for each in (study, other):
        change_listing(each, each.transcripts.all(), unlisted=False)
    held_out = [keys(each.transcripts.filter(cluster__split="holdout")) for each in (study, other)]
    assert held_out[0] == held_out[1]


def test_the_public_is_told_of_holdout_answers_that_were_open_in_a_review(study):
    def told():
        limits = publish(study, judge, "Early.").content["limits"]
        return [each for each in limits if "review" in each]

    judge = judged(study, 16, failing=8)
    sent = send_critical(study).round.transcripts.filter(cluster__split="holdout")
    rate(study, transcript__in=list(sent[1:]))
    assert told() == []
    assign_round(draw_round(study, "All", 16, raters_each=2))
    rate(study)
    [sentence] = told()
    assert sent.count() > 1 and sentence.endswith(f": {sent.count() - 1} of 8.")
    report = render("report.html", report_of(calibrate(study, judge)), study.rubric).decode()
    assert f"{sent.count() - 1} had been rated in a review before being sampled" in report


def test_a_review_adds_no_rater_to_a_sample(study):
    judged(study)
    study.clusters.update(split="tuning")
    assign_round(draw_round(study, "All", 8, raters_each=1))
    assert send_critical(study).round.transcripts.count() == 4
    assert study.assignments.count() == 8


def test_a_random_draw_takes_queued_transcripts_too_and_asks_nobody_again(study):
    judge, options = judged(study, 40, failing=20), PlanOptions(size=30)
    without = plan_correction(study, judge, options).ratings
    review = send_critical(study)
    rate(study)
    planned = plan_correction(study, judge, options).ratings
    PanelRules.objects.create(study=study, daily_cap=2)
    draw = draw_random_sample(study, judge, options)

    both = draw.round.transcripts.filter(pk__in=review.round.transcripts.all())
    assert draw.round.transcripts.count() == 30
    assert 10 <= both.count() <= 20
    assert {rating.transcript_id for rating in effective_ratings(study)} == {each.pk for each in both}
    assert not study.assignments.filter(state="open", transcript__in=both).exists()
    assert not {row["transcript"] for row in still_to_rate(study)} & set(keys(both))
    assert without > planned == study.assignments.filter(state="open").count()
    board = load_sample(benchmark_transcripts(study, ()))
    assert (clinician_scores(study, board).raters > 0).sum() == both.count()

    # Each rated 20 today, which is no guide to what a cap of 2 allows.
    days = [-(-row.waiting // 2) for row in panel_progress(study)]
    assert [row.days_left for row in panel_progress(study)] == days
    assert f"takes at least {max(days)} days" in draw.summary


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_an_export_and_an_import_keep_a_review_out_of_a_declared_sample(study, file_format):
    judged(study)
    add_ratings(study, "ann", {"t5": answers(), "t6": answers()})
    send_critical(study)
    rate(study)
    stream = io.BytesIO()
    assert "marked under `review_queue`: 8." in export(study, "ratings", file_format, stream)[0]

    other = create_study("other", RUBRIC)
    judge = judged(other, raters=())
    result = import_ratings(other, [Source.from_bytes(f"ratings.{file_format}", stream.getvalue())])
    assert result.added == 10
    assert (len(effective_ratings(other)), len(review_ratings(other))) == (2, 8)
    board = load_sample(benchmark_transcripts(other, ()))
    drawn = random_sample(other, judge.version, board, declared=True).drawn
    assert keys(other.transcripts.filter(pk__in=board.ids[drawn].tolist())) == ["t5", "t6"]


def test_a_file_of_only_queued_transcripts_answers_the_review(study):
    judged(study, raters=())
    send_critical(study)
    assert "answer a review" in " ".join(add_ratings(study, "paper", {"t0": FAILS, "t1": FAILS}).notes)
    assert effective_ratings(study) == []
    assert "taken as ordinary" in " ".join(add_ratings(study, "all", {"t0": FAILS, "t7": FAILS}).notes)
    add_ratings(study, "stated", {"t1": FAILS | {"review_queue": "no"}})
    assert [rating.rater for rating in effective_ratings(study)] == ["all", "all", "stated"]


def test_a_mark_that_is_neither_yes_nor_no_is_refused(study):
    add_transcripts(study, 1)
    with pytest.raises(InputError, match="`review_queue` is 'perhaps'"):
        add_ratings(study, "ann", {"t0": FAILS | {"review_queue": "perhaps"}})
