import html
import re

import pytest

from analytics.agreement import study_agreement
from annotate.sampling import gather_as_pilot
from studies.activity.models import Entry
from tests.analytics.conftest import noisy_answers
from tests.analytics.test_pages import text_of, url
from tests.support.studies import add_ratings, add_transcripts, add_verdicts, varied_answers

MARK = "A pilot’s own figures"


@pytest.fixture
def before(study):
    """The figures that the pilot's ratings gave while they still counted."""
    add_transcripts(study, 30)
    for seed, rater in enumerate(["dr-ada", "dr-bo"]):
        add_ratings(study, rater, noisy_answers(seed, 0.9, 30))
    return study_agreement(study)


@pytest.fixture
def pilot(study, before):
    return gather_as_pilot(study)


def add_counted_ratings(study):
    add_transcripts(study, 10, prefix="later")
    for rater in ("dr-ada", "dr-cy"):
        add_ratings(study, rater, varied_answers(10, "later"))


def test_a_pilot_has_its_own_figures_and_enters_no_other(study, before, pilot, command, lead):
    assert "use --pilot" in command("agreement", "pilot").err
    add_counted_ratings(study)
    expected = before | {"pilot": {"round": pilot.pk, "name": pilot.name}}
    for named in ([], [pilot.name], [str(pilot.pk)]):
        assert command("agreement", "pilot", "--json", "--pilot", *named).json == expected
    assert lead.get(url("agreement-json"), {"pilot": pilot.pk}).json() == expected
    counted = command("agreement", "pilot", "--json").json
    assert (counted["transcripts"], counted["clinicians"]["kappa"]["value"], "pilot" in counted) == (
        10,
        1,
        False,
    )


def test_the_page_opens_on_a_pilot_until_ratings_count(study, pilot, lead):
    for name in ("agreement", "agreement-figures", "agreement-cases"):
        assert MARK in text_of(lead.get(url(name)))
    add_verdicts(study, "judge", varied_answers(30))
    assert "rated outside a pilot" in text_of(lead.get(url("tuning")))
    add_counted_ratings(study)
    text = text_of(lead.get(url("agreement")))
    assert MARK not in text and "Over 10 rated" in text and f"Pilot: {pilot.name}" in text


def test_a_pilots_disputed_items_open_its_own_tuning_transcripts(study, pilot, lead):
    add_counted_ratings(study)
    page = lead.get(url("agreement"), {"pilot": pilot.pk})
    assert page.context["disputed"]
    listing = lead.get(html.unescape(re.search(r'href="([^"]*key=[^"]*show=differ)"', page.text)[1]))
    reading = lead.get(html.unescape(re.search(r'href="([^"]*/cases/\d+/[^"]*)"', listing.text)[1]))
    assert all(MARK in text_of(each) and "dr-bo" in each.text for each in (listing, reading))
    viewed = Entry.objects.exclude(transcript=None)
    assert set(viewed.values_list("transcript__cluster__split", flat=True)) == {"tuning"}
    assert viewed.count() == len(listing.context["disagreements"]) + 1
    assert (
        viewed.get(what="a disagreement between clinicians").transcript_id
        == reading.context["disagreement"]["id"]
    )


def test_only_a_pilot_of_this_study_can_be_named_and_it_takes_no_judge(study, pilot, lead):
    assert "No pilot round goes by '0'" in text_of(lead.get(url("agreement"), {"pilot": 0}), 400)
    add_verdicts(study, "judge", varied_answers(30))
    assert (
        "take no judge"
        in lead.get(url("agreement-json"), {"pilot": pilot.pk, "judge": "judge"}).json()["error"]
    )
