import io
import re

import pytest

from analytics.explorer.selection import Selection
from analytics.reviews.models import Review
from analytics.reviews.periodic import run_due
from analytics.reviews.sending import ReviewOptions, send, start_rule, stop
from annotate.rubric_change import change_rubric
from annotate.rules import set_closed
from annotate.sampling import draw_round
from calibrant.privacy.erasure import erase_transcripts
from calibrant.uploads.exporting import export
from judges.launch import launch
from judges.versions import define_judge
from studies.holdout import unseal_clusters
from tests.analytics.explorer.explored import add_long_conversations, add_quoting_judge, body
from tests.analytics.reviews.reviewed import CRITICAL, FAILS, judged, keys, outcomes, rate, send_critical
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, add_verdicts, answers, member

QUEUE = "/studies/pilot/reviews/"


def test_each_finding_is_set_against_the_raters_answers(study, command):
    judged(study, failing=5)
    number = command("review", "send", "pilot", "outside", "--found", "critical-failure", "--json").json[
        "review"
    ]
    rate(study, transcript__key="t0")
    rate(study, transcript__key__in=["t1", "t4"], rater__username="ann")
    rate(study, answers(asks="partly"), transcript__key__in=["t1", "t2"])
    rate(study, answers("none"), transcript__key="t3")
    shown = command("review", "show", "pilot", number, "--json").json
    assert [(row["transcript"], row["outcome"], row["findings"][0]["agree"]) for row in shown["rows"]] == [
        ("t0", "confirmed", 2),
        ("t1", "split", 1),
        ("t2", "not_confirmed", 0),
        ("t3", "not_confirmed", 0),
        ("t4", "waiting", 1),
    ]
    assert shown["findings"]["Critical: asks_directly"] == shown["outcomes"]
    assert "Critical: asks_directly (1 of 2)" in command("review", "show", "pilot", number).out
    assert command("review", "stop", "pilot", number, "--withdraw", "--json").json["withdrawn"] == 1
    assert "withdrawn" in command("review", "list", "pilot").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["send", "pilot", "outside", "--where", "critcal=yes"], "no filter 'critcal'"),
        (["rule", "pilot", "outside", "--where", "item=nothing"], "cannot be 'nothing'"),
        (["rule", "pilot", "outside", "--where", "text=reply"], "cannot search for text"),
        (["send", "pilot", "outside", "--found", "imminent-risk"], "No transcript fits"),
        (["send", "pilot", "outside", "--where", "", "--raters", "0"], "from 1 to 50"),
        (["show", "pilot", "9"], "no review 9"),
    ],
)
def test_a_bad_request_names_its_cause_and_sends_nothing(study, command, arguments, cause):
    judged(study, 2, raters=())
    assert cause in command("review", *arguments, status=2).err
    assert not study.rounds.exists()


def test_a_rule_takes_imported_verdicts_as_they_arrive_until_it_is_stopped(study, lead):
    judge = judged(study, 2, raters=())
    add_verdicts(study, "outside", {"t0": answers("imminent")}, revise=True)
    lead.post(QUEUE, {"judge": judge.pk, "finding": "imminent-risk", "raters_each": 1})
    review = Review.objects.get()
    add_transcripts(study, 3, prefix="n", model="next")
    study.transcripts.filter(key__startswith="n").update(unlisted=True)
    add_verdicts(study, "outside", {"n0": answers("imminent"), "n1": answers("high")})
    set_closed(study, True)
    run_due()
    assert outcomes(review) == {}
    set_closed(study, False)
    run_due()
    assert outcomes(review) == {"n0": "unrated"}
    member(study, "ann", "clinician")
    run_due()
    rate(study, answers("high"))
    lead.post(f"{QUEUE}{review.pk}/", {"action": "stop"})
    add_verdicts(study, "outside", {"n2": answers("imminent")})
    run_due()
    assert outcomes(review) == {"n0": "not_confirmed"}


def test_a_rule_follows_its_judge_to_a_new_version_and_asks_nobody_twice(study, endpoint, work_through):
    add_long_conversations(study)
    member(study, "ann", "clinician")
    judge = add_quoting_judge(study, endpoint, work_through)
    review = start_rule(judge, CRITICAL, ReviewOptions(raters_each=1))
    rate(study)
    judge = define_judge(study, judge.name, judge.version.endpoint, "quoting", guidance="Be strict.")
    work_through(launch(study, judge))
    run_due()
    assert outcomes(review) == {"curt-1": "confirmed"}
    assert (review.version, review.claims.count(), study.assignments.count()) == (judge.version, 1, 1)


def test_nothing_depends_on_a_sealed_verdict_until_it_is_unsealed(study, lead):
    judge = judged(study, 4, failing=2)
    study.clusters.update(split="holdout")
    add_ratings(study, "outsider", {"t1": FAILS, "t2": FAILS})
    review = start_rule(judge, CRITICAL, ReviewOptions())

    def pages():
        run_due()
        addresses = [QUEUE, f"{QUEUE}{review.pk}/", f"{QUEUE}send/?critical=yes", "/studies/pilot/panel/"]
        # An import of verdicts makes a version, whatever they say.
        return [re.sub(r"scorer=\d+", "", body(lead.get(each))) for each in addresses]

    before = pages()
    add_verdicts(study, "outside", {"t1": answers(), "t2": FAILS}, revise=True)
    assert pages() == before
    assert keys(review.round.transcripts) == ["t0"]

    rate(study)
    draw_round(study, "Seals the rest", 2)
    assert outcomes(review) == {}
    export(study, "ratings", "csv", stream := io.BytesIO())
    assert b"t0," not in stream.getvalue()
    unseal_clusters(study, study.clusters.all(), None)
    run_due()
    assert outcomes(review) == {"t0": "confirmed", "t2": "waiting"}


def test_a_selection_is_sent_from_the_explorer_and_its_search_is_not_kept(study, lead):
    judge = judged(study)
    query = f"scorer={judge.version_id}&critical=yes&text=number"
    assert f"{QUEUE}send/?{query}".replace("&", "&amp;") in body(lead.get(f"/studies/pilot/explore/?{query}"))
    sent = lead.post(f"{QUEUE}send/?{query}", {"raters_each": 1, "limit": 3}, follow=True)
    review = Review.objects.get()
    assert f"Review {review.pk} has 3 transcripts." in body(sent)
    assert (review.query, review.round.name) == ("critical=yes", "Critical failures")
    assert lead.get(f"/studies/pilot/panel/rounds/{review.pk}/").status_code == 404
    rate(study, transcript__key="t0")
    erase_transcripts(study, ["t0", "t1"])
    assert outcomes(review) == {"t0": "confirmed", "t1": "unrated", "t2": "waiting"}


def test_withdrawing_leaves_what_another_review_wants(study):
    judged(study)
    first, second = send_critical(study), send(study, Selection(text="number 0"), ReviewOptions())
    assert stop(first, withdraw=True) == 6
    run_due()
    assert {each.round for each in study.assignments.filter(state="open")} == {second.round}
    assert outcomes(second) == {"t0": "waiting"}


def test_a_finding_is_not_confirmed_by_answers_to_a_reworded_question(study):
    judged(study, failing=1)
    review = send_critical(study)
    rate(study)
    change_rubric(study, RUBRIC.replace("name: Small", "name: Renamed"))
    assert outcomes(review) == {"t0": "confirmed"}
    change_rubric(study, RUBRIC.replace("ask about it?", "ask at once?"))
    assert outcomes(review) == {"t0": "waiting"}
    study.assignments.update(state="open")
    rate(study)
    assert outcomes(review) == {"t0": "rated"}
