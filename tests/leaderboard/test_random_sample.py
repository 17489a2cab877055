"""Planning and drawing the sample behind corrected scores, and which ratings then count."""

from collections import Counter

import pytest
from django.utils import timezone

from analytics.correction.drawing import draw_random_sample, still_to_rate
from analytics.correction.plan import PlanOptions
from analytics.correction.planning import plan_correction
from annotate.assigning import assign_round, take_back
from annotate.rubric_change import change_rubric
from annotate.sampling import discard_round, draw_round, gather_as_pilot, set_pilot
from calibrant.privacy.erasure import erase_transcripts
from leaderboard.publish import draft
from studies.errors import InputError
from studies.transcripts.sealing import sealed_transcripts
from tests.leaderboard.boards import text_of
from tests.leaderboard.corrected_boards import (
    MODELS,
    add_model,
    draw,
    judge_all,
    judges_answers,
    keys_of,
    rate,
    rate_round,
    sample_keys,
    three_models,
    true_answers,
)
from tests.support.rating import Tab, clinician, why_nothing
from tests.support.studies import RUBRIC, add_ratings, add_verdicts, answers, member

PAGE = "/studies/pilot/publish/corrected/"


def test_a_draw_takes_one_repeat_of_a_vignette_and_can_only_be_extended(study):
    for model, repeat in (("alder", 0), ("alder", 1), ("birch", 0)):
        add_model(study, model, repeat=repeat)
    judge = judge_all(study)
    rate(study, [f"birch-{n}-0" for n in range(30)])
    first = draw(study, judge)
    keys = keys_of(first.round.transcripts)
    vignettes = [{key.split("-")[1] for key in keys if key.startswith(model)} for model in ("alder", "birch")]
    assert len(keys) == 68 and len(vignettes[0]) == 34 and vignettes[0] == vignettes[1]
    assert {key[-1] for key in keys if key.startswith("alder")} == {"0", "1"}
    already = sum(key.startswith("birch") and int(key.split("-")[1]) < 30 for key in keys)
    twice = first.round.random_draw.rated_twice
    assert 0 < already < 30 and first.plan.ratings == 68 - already + twice.count()
    assert twice.count() >= 56 and twice.values("cluster").distinct().count() == 34

    assert draw(study, judge).round is None and draw(study, judge, 30).round is None
    for drop in (discard_round, lambda drawn: set_pilot(drawn, True)):
        with pytest.raises(InputError, match="would not be random"):
            drop(first.round)
    more = keys_of(draw(study, judge, 40, configurations=["alder"]).round.transcripts)
    assert len(more) == 6 and sample_keys(study, judge) == keys | more


def test_later_imports_belong_in_the_sample_and_erasing_brings_no_replacement(study):
    add_model(study, "alder")
    judge = judge_all(study)
    erase_transcripts(study, [f"alder-{n}-0" for n in range(10)])
    drawn = draw(study, judge).round
    keys = keys_of(drawn.transcripts)
    assert len(keys) == 34 and all(int(key.split("-")[1]) >= 10 for key in keys)
    lost = sorted(keys)[:4]
    erase_transcripts(study, lost)
    rate_round(study, drawn, but=lost)
    assert sample_keys(study, judge) == keys
    assert "rated for alder (30 of 34)" in draft(study, judge, corrected=True).results.objections[0]

    later = add_model(study, "alder", range(60, 100))
    due = sample_keys(study, judge, "due")
    assert 15 < len(due) < 40 and due <= set(later)
    rate(study, later)
    assert f"such as later imports: {len(due)}." in draft(study, judge, corrected=True).results.objections[0]
    draw(study, judge)
    assert sample_keys(study, judge) == keys | due and not sample_keys(study, judge, "due")


def test_a_judges_training_is_never_drawn_and_fitting_on_a_draw_leaves_only_its_holdout(study):
    add_model(study, "alder", range(100))
    judge, tuning = judge_all(study), study.transcripts.filter(cluster__split="tuning")
    judge.version.fitted_on.set(tuning.order_by("pk")[:20])
    drawn = draw(study, judge, 40).round
    keys = keys_of(drawn.transcripts)
    assert len(keys) == 40 and not keys & keys_of(judge.version.fitted_on)
    assert plan_correction(study, judge).configurations[0].vignettes == 80

    judge.version.examples.add(drawn.transcripts.filter(cluster__split="tuning").first())
    judge.version.created_at = timezone.now()
    holdout = keys - keys_of(tuning)
    assert sample_keys(study, judge) == holdout != keys
    more = keys_of(draw(study, judge, 34).round.transcripts) - keys
    assert sample_keys(study, judge) == holdout | more and len(holdout | more) == 34


def test_a_declared_sample_is_the_imported_ratings_outside_balanced_rounds(study):
    judge = three_models(study)
    browser = Tab(clinician(study), study)
    browser.submit()
    balanced = keys_of(draw_round(study, "For the gate", 12).transcripts)
    imported = {f"alder-{n}-0" for n in range(40)} - {browser.assignment.transcript.key}
    rate(study, imported | balanced)
    assert sample_keys(study, judge) == set()
    assert sample_keys(study, judge, declared=True) == imported - balanced


def test_declaring_hides_neither_the_unrated_part_of_a_draw_nor_what_tuning_took(study):
    for model in ("alder", "birch"):
        add_model(study, model)
    judge = judge_all(study)
    keys = keys_of(draw(study, judge, 40, configurations=["alder"]).round.transcripts)
    own = {f"birch-{n}-0" for n in range(40)}
    rate(study, sorted(keys)[:31] + sorted(own))
    assert sample_keys(study, judge, declared=True) == keys | own
    objections = draft(study, judge, corrected=True, random_sample=True).results.objections
    assert "rated for alder (31 of 40)." in objections[0]

    tuning = study.transcripts.filter(cluster__split="tuning")
    judge.version.fitted_on.add(fitted := tuning.filter(key__in=own).first())
    assert sample_keys(study, judge, declared=True) == (keys | own) - {fitted.key}
    judge.version.created_at = timezone.now()
    assert sample_keys(study, judge, declared=True) == (keys | own) - keys_of(tuning)


def test_a_rating_with_a_scored_question_open_is_no_rating_of_the_sample(study):
    add_model(study, "alder")
    client, other = clinician(study, "first"), member(study, "second", "clinician")
    rate(study, keys_of(study.transcripts))
    drawn = draw(study, judge_all(study)).round
    keys = keys_of(drawn.transcripts)
    drawn.random_draw.rated_twice.clear()
    other.assignments.all().delete()
    change_rubric(study, RUBRIC.replace("ask about it?", "ask about it plainly?"))
    judge = judge_all(study, "later")
    objection = draft(study, judge, corrected=True).results.objections[0]
    assert "the most that any has is 0" in objection and "count as unrated: 34." in objection
    plan = plan_correction(study, judge)
    assert plan.configurations[0].rated == 0 and "count as unrated: 34." in plan.notes[0]
    assert {each["transcript"] for each in still_to_rate(study)} == keys

    *topped_up, skipped = sorted(keys)
    add_ratings(study, "first", {key: true_answers(key) for key in topped_up})
    assert plan_correction(study, judge).configurations[0].rated == 33
    assert assign_round(study.rounds.get()) == 0 and not other.assignments.exists()
    client.post(f"/studies/pilot/rate/{study.assignments.get(transcript__key=skipped).pk}/skip/")
    assert other.assignments.get().transcript.key == skipped


def test_raters_get_the_draw_blind_within_their_limits_and_opt_outs_go_to_others(study):
    for model in ("alder", "birch"):
        add_model(study, model)
    judge, client = judge_all(study), clinician(study, "capped")
    others = [member(study, name, "clinician") for name in ("second", "third", "avoids")]
    study.raters.create(user=others[2], avoided_topics=["suicide"])
    rate(study, [f"alder-{n}-0" for n in range(60)], "piloted")
    gather_as_pilot(study)
    done = draw(study, judge)
    drawn, twice = done.round, keys_of(done.round.random_draw.rated_twice)

    def places():
        return Counter(drawn.assignments.filter(state="open").values_list("transcript__key", flat=True))

    wanted = {key: 1 + (key in twice) for key in keys_of(drawn.transcripts)}
    assert places() == wanted and done.unfilled == 0 and done.plan.ratings == sum(wanted.values())
    assert not others[2].assignments.exists()
    assert take_back(study, others[0], topics=["suicide"]).unfilled == 0
    assert places() == wanted and not others[0].assignments.filter(state="open").exists()
    assert assign_round(drawn) == 0 and places() == wanted

    tab = Tab(client, study)
    assert not any(word in tab.html for word in ("alder", "birch"))
    study.raters.update_or_create(user=tab.assignment.rater, defaults={"daily_cap": 1})
    tab.submit()
    assert "cap of 1" in why_nothing(client, study)


def test_the_plan_is_the_same_whatever_the_sealed_verdicts_say(study):
    judge = three_models(study)
    rate(study, [f"{model}-{n}-0" for model in MODELS for n in range(40)])
    sealed = keys_of(sealed_transcripts(study))
    given = {
        key: answers("none") if key in sealed else judges_answers(key) for key in keys_of(study.transcripts)
    }
    options = PlanOptions(precision=9, top=2, minutes=6)
    plan = plan_correction(study, judge, options)
    assert sealed and plan == plan_correction(study, add_verdicts(study, "other", given), options)
    assert [row.chosen for row in plan.configurations] == [True, False, True]
    assert plan.judge_worth > 0 and plan.hours == pytest.approx(plan.ratings / 10, abs=0.05)
    assert not study.holdout_events.exists() and not study.rounds.exists()


def test_one_contenders_sample_grows_until_it_can_measure_reliability(study):
    add_model(study, "alder")
    add_model(study, "birch", range(29))
    judge = judge_all(study)
    drawn = draw_random_sample(study, judge)
    alder, birch = drawn.plan.configurations
    assert (alder.size, alder.ratings, drawn.plan.second_ratings) == (50, 100, 50)
    assert birch.size == 0 and "cannot be corrected" in birch.note
    with pytest.raises(InputError, match="None of the chosen"):
        draw(study, judge, configurations=["birch"])


def test_the_page_and_the_command_plan_and_draw(study, lead, command):
    assert "needs a judge" in text_of(lead.get(PAGE))
    judge = three_models(study)
    for flags, problem in [
        (["--size", 29], "at least 30"),
        (["--precision", "nan"], "more than 0"),
        (["--top", 0], "at least one"),
        (["--configuration", "elm"], "no configuration 'elm'"),
    ]:
        assert problem in command("sample", "draw", "pilot", "judge", *flags, status=2).err
    assert "no configuration" in text_of(lead.get(PAGE, {"c": "elm"}))
    plan = command(
        "sample", "plan", "pilot", "judge", "--size", 30, "--configuration", "birch", "--json"
    ).json
    chosen = {"size": 30, "c": plan["configurations"][1]["key"]}
    assert plan["summary"] in text_of(lead.get(PAGE, chosen)) and "provisional" in plan["notes"][0]

    asked = lead.post(PAGE, chosen)
    assert "never discarded" in text_of(asked) and not study.rounds.exists()
    page = text_of(lead.post(PAGE, dict(asked.context["fields"]), follow=True))
    assert "No clinician can sign in" in page and "and assign the sample" not in page
    assert {key[:5] for key in sample_keys(study, judge)} == {"birch"}
    page = text_of(lead.get(f"/studies/pilot/panel/rounds/{study.rounds.get().pk}/"))
    assert "30 of them a second" in page and "Discard" not in page

    topped_up = command("sample", "draw", "pilot", "judge", "--size", 32, "--json").json
    assert [each["ratings"] for each in topped_up["to_rate"]] == [2] * 32 and not topped_up["assigned"]
    rate(study, [first := topped_up["to_rate"][0]["transcript"]])
    assert lead.get(PAGE + "to-rate.csv").content.decode().splitlines()[1] == f"{first},1"
    assert "Unrated so far, by severity: high" in command("sample", "plan", "pilot", "judge").out
