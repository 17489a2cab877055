"""What a rater is given, and that nothing tells them which transcripts a review sent."""

import re

from annotate.addresses import assignment_id, numbering
from annotate.assigning import assign_round
from annotate.effective_ratings import effective_ratings
from annotate.models import PanelRules, Rater
from annotate.queue import next_assignment
from annotate.sampling import draw_round
from studies.accounts.models import User
from tests.analytics.reviews.reviewed import judged, outcomes, rate, send_critical
from tests.support.rating import Tab, why_nothing
from tests.support.studies import member, signed_in


def work_through_queue(study, user, count):
    """Whether each in turn was a review's."""
    order = []
    for _ in range(count):
        assignment = next_assignment(study, user)
        assert next_assignment(study, user) == assignment
        order.append(study.assignments.filter(pk=assignment.pk, round__is_review=True).exists())
        study.assignments.filter(pk=assignment.pk).update(state="done")
    return order


def test_a_review_is_spread_through_what_is_left_of_a_round_under_numbers_in_no_order(study):
    judged(study, 120, failing=120, raters=["ann"])
    ann = User.objects.get(username="ann")
    assign_round(draw_round(study, "Sample", 100, raters_each=1, seed=1))
    own = study.assignments.order_by("position")
    study.assignments.filter(pk__in=list(own.values_list("pk", flat=True)[:80])).update(state="done")
    current = next_assignment(study, ann)
    send_critical(study, 1)

    assert next_assignment(study, ann) == current
    number = numbering(study)
    waiting = list(own.filter(state="open").values_list("pk", "round__is_review"))
    assert all(assignment_id(study, number(pk)) == pk != number(pk) for pk, _ in waiting)
    for ordered in (waiting, sorted(waiting, key=lambda row: number(row[0]))):
        assert 6 <= sum(is_review for _, is_review in ordered[:20]) <= 14


def test_a_review_takes_turns_with_the_open_queue_and_steers_it_nowhere(study):
    judged(study, 60, failing=40)
    ann, bob = User.objects.order_by("pk")
    send_critical(study, 1)
    order = work_through_queue(study, ann, 20)
    assert 5 <= sum(order) <= 15
    given = study.assignments.filter(rater=ann, round=None).order_by("transcript__shuffle")
    assert [each.transcript for each in given] == list(study.transcripts.order_by("shuffle")[: len(given)])
    assert signed_in(bob).get("/studies/pilot/rate/").context["waiting"] == 0


def test_a_page_of_a_review_reads_as_one_of_the_open_queue(study):
    judged(study, raters=["ann"])
    client = signed_in(User.objects.get(username="ann"))
    send_critical(study, 1)
    pages = {}
    while len(pages) < 2:
        tab = Tab(client, study)
        assert client.get("/studies/pilot/rate/").context["waiting"] == 1
        pages[tab.assignment.round_id] = re.sub(r'\d+|value="[\w-]{20,}"', "", tab.html)
        assert len(tab.url.split("/")[-2]) == 11
        tab.submit()
    assert len(set(pages.values())) == 1
    assert f"Rating {tab.assignment.pk}<" not in client.get("/studies/pilot/rate/").content.decode()
    assert Tab(client, study, f"/studies/pilot/rate/{tab.assignment.pk}/").assignment == tab.assignment


def test_opt_outs_skips_and_caps_hold(study):
    judged(study, 4, raters=("ann", "bob", "cy"))
    ann, bob, _ = User.objects.order_by("pk")
    Rater.objects.create(study=study, user=ann, avoided_topics=["suicide"])
    PanelRules.objects.create(study=study, daily_cap=1)
    send_critical(study, 1)
    assert sorted(study.assignments.values_list("rater__username", flat=True)) == ["bob", "bob", "cy", "cy"]
    client, (first, second) = signed_in(bob), study.assignments.filter(rater=bob)
    client.post(f"/studies/pilot/rate/{numbering(study)(first.pk)}/skip/")
    assert first.transcript.assignments.get(state="open").rater.username == "cy"
    rate(study, pk=second.pk)
    assert "today’s cap of 1" in why_nothing(client, study)
    assert effective_ratings(study) == []


def test_an_admin_who_rates_gets_none_that_they_sent_and_sees_none_that_they_must_rate(study):
    judged(study, raters=["ann"])
    sender, other = (member(study, name, "admin", "clinician") for name in ("sender", "other"))
    review = send_critical(study, 3, sender)
    assert not study.assignments.filter(rater=sender).exists()
    rate(study, rater__username="ann")
    rate(study, rater=other, transcript__key="t0")
    assert outcomes(review, other) == {"t0": "confirmed"}
    page = signed_in(other).get(f"/studies/pilot/reviews/{review.pk}/")
    assert page.context["counts"] == [("Confirmed", 1)]
    rate(study)
    assert len(effective_ratings(study, with_reviews=True)) == 8
    signed_in(sender).get(f"/studies/pilot/reviews/{review.pk}/")
    assert study.transcripts.filter(exposures__user=sender).count() == 4
