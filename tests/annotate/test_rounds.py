from collections import Counter, defaultdict
from datetime import timedelta
from itertools import combinations

import pytest
import time_machine
from django.utils import timezone

from annotate.assigning import assign_round
from annotate.periodic import run_due
from annotate.sampling import draw_round
from calibrant.privacy.erasure import erase_transcripts
from studies.accounts.models import User
from studies.errors import InputError
from studies.transcripts.importing import store_transcripts
from tests.support.rating import Tab, clinician, counted, why_nothing
from tests.support.studies import add_ratings, add_transcripts, answers, member, record, signed_in


def holders(study):
    found = defaultdict(set)
    for transcript, name in study.assignments.filter(state__in=["open", "done"]).values_list(
        "transcript", "rater__username"
    ):
        found[transcript].add(name)
    return found


@pytest.fixture
def lopsided(study):
    """One model has four times the transcripts of the others, and most vignettes carry no risk."""
    risks = [{"suicide": "imminent"}, {"substance": "low"}, {}, {}, {}]
    models = ["big"] * 4 + ["small", "other"]
    store_transcripts(
        study,
        [
            record(f"{place}-{n}", model=model, vignette=f"v{n}", risks=risks[n % 5])
            for n in range(100)
            for place, model in enumerate(models)
        ],
    )
    return study


def test_a_sample_is_balanced_by_model_and_risk_and_spread_over_vignettes(lopsided):
    sample = draw_round(lopsided, "Round", 54, seed=3).transcripts.select_related("configuration")
    strata = Counter((each.configuration.model, str(each.risks)) for each in sample)
    assert (len(strata), set(strata.values())) == (9, {6})
    assert len({each.cluster_id for each in sample}) == 54


def test_the_seed_decides_the_sample(lopsided, lead):
    def drawn(seed):
        made = draw_round(lopsided, "Round", 20, seed=seed)
        keys = set(made.transcripts.values_list("key", flat=True))
        lead.post(f"/studies/pilot/panel/rounds/{made.pk}/", {"action": "discard"})
        return keys

    assert drawn(1) == drawn(1) != drawn(2)


def test_the_holdout_counts_are_shown_before_any_work_is_assigned(lopsided, lead, rater):
    page = lead.post(
        "/studies/pilot/panel/rounds/", {"name": "First", "size": 40, "raters_each": 3}, follow=True
    )
    holdout = lopsided.rounds.get().transcripts.filter(cluster__split="holdout").count()
    assert [row[1:] for row in page.context["minimums"]] == [(holdout, 50), (holdout, 30)]
    assert b"Too few" in page.content
    assert "Nothing is waiting" in why_nothing(rater, lopsided)


def test_a_sample_larger_than_the_pool_is_refused(study):
    add_transcripts(study, 5)
    draw_round(study, "First", 3)
    with pytest.raises(InputError, match="Only 2 transcripts"):
        draw_round(study, "Second", 3)


def test_assignment_balances_load_and_overlap_in_random_order(lopsided):
    for n in range(6):
        member(lopsided, f"rater{n}", "clinician")
    assert assign_round(draw_round(lopsided, "Round", 150, seed=1)) == 0
    teams = holders(lopsided).values()
    assert (len(teams), {len(team) for team in teams}) == (150, {3})
    assert set(Counter(name for team in teams for name in team).values()) == {75}
    overlap = Counter(pair for team in teams for pair in combinations(sorted(team), 2))
    assert len(overlap) == 15
    assert max(overlap.values()) - min(overlap.values()) <= 4

    def order(name, shared):
        own = lopsided.assignments.filter(rater__username=name, transcript__in=shared)
        return list(own.order_by("position").values_list("transcript", flat=True))

    shared = [pk for pk, team in holders(lopsided).items() if {"rater0", "rater1"} <= team]
    assert order("rater0", shared) != order("rater1", shared)


def test_raters_who_cannot_sign_in_or_avoid_the_topic_get_no_work(study):
    add_transcripts(study, 5)
    add_ratings(study, "imported", {"t0": answers()})
    clinician(study, "avoider").post("/studies/pilot/rate/", {"avoided_topics": ["suicide"]})
    member(study, "willing", "clinician")
    drawn = draw_round(study, "Round", 4, raters_each=2)
    assert assign_round(drawn) == 4
    assert set(drawn.assignments.values_list("rater__username", flat=True)) == {"willing"}


@pytest.fixture
def panel(study):
    """Three raters share six transcripts, two to each."""
    add_transcripts(study, 6)
    clients = {name: clinician(study, name) for name in "abc"}
    assign_round(draw_round(study, "Round", 6, raters_each=2))
    return clients


def test_what_is_skipped_goes_to_someone_else(study, panel):
    tab = Tab(panel["a"], study)
    tab.post("skip")
    assert holders(study)[tab.assignment.transcript_id] == {"b", "c"}


def test_abandoned_work_is_handed_on_and_a_late_submission_still_counts(study, panel):
    late = Tab(panel["a"], study)
    late.save({"validates": "no"})
    with time_machine.travel(timezone.now() + timedelta(days=13)):
        for name in "bc":
            Tab(signed_in(User.objects.get(username=name)), study).save({"validates": "yes"})
        run_due()
    assert any("a" in team for team in holders(study).values())
    with time_machine.travel(timezone.now() + timedelta(days=15)):
        run_due()
    assert all(team == {"b", "c"} for team in holders(study).values())
    late.submit()
    assert counted(study) == [("a", answers())]


def test_excluding_a_rater_needs_a_reason_and_refills_their_places(study, panel, lead):
    Tab(panel["a"], study).submit()
    page = f"/studies/pilot/panel/raters/{User.objects.get(username='a').pk}/"
    assert b"Give the reason" in lead.post(page, {"action": "exclude", "reason": " "}, follow=True).content
    assert len(counted(study)) == 1
    lead.post(page, {"action": "exclude", "reason": "Rated without reading."})
    assert counted(study) == []
    assert all({"b", "c"} <= team for team in holders(study).values())
    lead.post(page, {"action": "include"})
    assert len(counted(study)) == 1


def test_a_pilot_spares_the_holdout_and_is_left_out_until_it_is_counted(study, rater, lead):
    add_transcripts(study, 10)
    pilot = draw_round(study, "Pilot", 5, pilot=True)
    assert set(pilot.transcripts.values_list("cluster__split", flat=True)) == {"tuning"}
    assign_round(pilot)
    Tab(rater, study).submit()
    assert counted(study) == []
    lead.post(f"/studies/pilot/panel/rounds/{pilot.pk}/", {"action": "count"})
    assert len(counted(study)) == 1


def test_a_pilot_rated_on_paper_is_left_out_too(study):
    add_transcripts(study, 10)
    inside = draw_round(study, "Trial", 1, pilot=True).transcripts.get().key
    outside = study.transcripts.exclude(key=inside).first().key
    result = add_ratings(study, "a", {inside: answers(), outside: answers(validates="no")})
    assert counted(study) == [("a", answers(validates="no"))]
    assert "the pilot 'Trial'" in result.notes[-1]


def test_ratings_made_outside_a_round_can_become_a_pilot(study, rater, tab, lead):
    tab.submit()
    lead.post("/studies/pilot/panel/rounds/", {"gather": ""})
    Tab(rater, study).submit(answers(validates="no"))
    assert counted(study) == [("clinician", answers(validates="no"))]


def test_progress_estimates_the_time_left_from_the_time_spent(study, panel, lead):
    Tab(panel["a"], study).submit(seconds=600)
    Tab(panel["b"], study).submit(seconds=1800)
    page = lead.get("/studies/pilot/panel/").context
    rows = [(row.done, row.waiting, row.minutes_each, row.hours_left) for row in page["rows"]]
    assert rows == [(1, 3, 10, 0.5), (1, 3, 30, 1.5), (0, 4, None, pytest.approx(4 / 3))]
    assert page["days_left"] is None
    Tab(panel["c"], study).submit()
    # One a day on their first day, and one a week once they have had a week.
    assert lead.get("/studies/pilot/panel/").context["days_left"] == 3
    study.assignments.filter(state="done").update(done_at=timezone.now() - timedelta(days=6, hours=1))
    assert lead.get("/studies/pilot/panel/").context["days_left"] == 21


def test_an_admin_records_qualifications_and_training(study, panel, lead):
    page = f"/studies/pilot/panel/raters/{User.objects.get(username='a').pk}/"
    lead.post(page, {"action": "record", "qualifications": "Psychiatrist", "training": "Two hours"})
    assert list(study.raters.values_list("qualifications", "training")) == [("Psychiatrist", "Two hours")]


def test_a_reason_pasted_with_a_nul_is_stored_without_it(study, panel, lead):
    page = f"/studies/pilot/panel/raters/{User.objects.get(username='a').pk}/"
    lead.post(page, {"action": "exclude", "reason": "Care\0less"})
    assert study.raters.get().exclusion_reason == "Careless"


def test_part_of_a_day_is_a_day_left(study, rater, lead):
    add_transcripts(study, 3)
    assign_round(draw_round(study, "Round", 3, raters_each=1))
    for _ in range(2):
        Tab(rater, study).submit()
    assert lead.get("/studies/pilot/panel/").context["days_left"] == 1


@pytest.fixture
def pair(study):
    """Two raters have all three transcripts, so neither can take the other's."""
    add_transcripts(study, 3)
    clients = [clinician(study, name) for name in "ab"]
    assign_round(draw_round(study, "Round", 3, raters_each=2))
    return clients[0]


def act_on_a(lead, action):
    page = f"/studies/pilot/panel/raters/{User.objects.get(username='a').pk}/"
    return lead.post(page, {"action": action, "reason": "Why"}, follow=True).text


def waiting_for_a(study):
    return study.assignments.filter(rater__username="a", state="open").count()


def test_reassigning_says_what_was_passed_on_and_that_stays_so(study, panel, lead):
    assert "passed on to other raters: 4." in act_on_a(lead, "take_back")
    assert "Nothing is waiting" in why_nothing(panel["a"], study)


@pytest.mark.parametrize("by", ["asking", "assigning"])
def test_reassigned_work_that_nobody_can_take_returns_with_its_draft(study, pair, lead, by):
    tab = Tab(pair, study)
    tab.save({"validates": "no"})
    page = act_on_a(lead, "take_back")
    assert "nobody else can take: 3." in page and "passed on" not in page
    run_due()
    assert waiting_for_a(study) == 0
    if by == "assigning":
        lead.post(f"/studies/pilot/panel/rounds/{study.rounds.get().pk}/", {"action": "assign"})
        assert waiting_for_a(study) == 3
    again = Tab(pair, study)
    assert (again.url, waiting_for_a(study)) == (tab.url, 3)
    assert 'id="q4o0" checked' in again.html


def test_including_a_rater_again_returns_their_work(study, pair, lead):
    assert "nobody else can take: 3." in act_on_a(lead, "exclude")
    assert "given back to them: 3." in act_on_a(lead, "include")
    assert waiting_for_a(study) == 3


def test_unticking_a_topic_returns_its_transcripts_but_not_a_skipped_one(study, pair):
    Tab(pair, study).post("skip")
    pair.post("/studies/pilot/rate/", {"avoided_topics": ["suicide"]})
    assert "Nothing is waiting" in why_nothing(pair, study)
    assert "back in your queue: 2." in pair.post("/studies/pilot/rate/", {}, follow=True).text


def test_work_taken_back_into_the_open_queue_can_come_round_again(study, lead):
    add_transcripts(study, 1)
    rater = clinician(study, "a")
    tab = Tab(rater, study)
    assert "back in the open queue: 1." in act_on_a(lead, "take_back")
    assert Tab(rater, study).url == tab.url


def test_an_erased_transcript_is_nobodys_to_do(study, pair, lead):
    study.clusters.update(split="holdout")
    tab = Tab(pair, study)
    erase_transcripts(study, [tab.assignment.transcript.key])
    assert tab.save({"validates": "no"}, status=409)["erased"]
    page = lead.get(f"/studies/pilot/panel/rounds/{study.rounds.get().pk}/").context
    assert (page["unfilled"], page["erased"], page["minimums"][0][1]) == (0, 1, 2)
    assert lead.get("/studies/pilot/panel/").context["waiting"] == 4
    for _ in range(2):
        Tab(pair, study).submit()
    assert "Nothing is waiting" in why_nothing(pair, study)


def test_the_log_says_what_was_done_to_the_panel(study, pair, lead):
    drawn = study.rounds.get().pk
    act_on_a(lead, "exclude")
    lead.post(f"/studies/pilot/panel/rounds/{drawn}/", {"action": "leave_out"})
    lead.post("/studies/pilot/panel/rules/", {"closed": "yes"})
    assert list(study.activity.filter(action="changed").order_by("pk").values_list("what", flat=True)) == [
        "the ratings that count, excluding them",
        f"round {drawn} into a pilot",
        "rating to closed",
    ]
