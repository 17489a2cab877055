import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analytics.calibration import calibrate
from leaderboard.publish import publish
from studies.models import Study
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_transcripts,
    add_verdicts,
    member,
    signed_in,
    varied_answers,
)


def test_the_overview_names_the_next_step_along_the_chain(study, lead):
    def next_step():
        step = lead.get("/studies/pilot/").context["next_step"]
        return step and step.title

    assert next_step() == "Bring transcripts"
    add_transcripts(study, 120)
    assert next_step() == "Add clinicians"
    for name in "ab":
        member(study, name, "clinician")
    assert next_step() == "Collect ratings"
    for name in "ab":
        add_ratings(study, name, varied_answers(120))
    assert next_step() == "Run a judge"
    judge = add_verdicts(study, "outside", varied_answers(120))
    assert next_step() == "Calibrate the judge"
    calibrate(study, judge)
    assert next_step() == "Publish the leaderboard"
    publish(study, judge)
    assert next_step() is None


def test_an_operator_creates_a_study_from_an_uploaded_rubric(study, lead):
    def create(client, rubric):
        form = {"title": "New", "slug": "new", "builtin": "clinical", "holdout": 0.4}
        return client.post("/new-study/", form | {"file": SimpleUploadedFile("mine.yaml", rubric.encode())})

    assert create(lead, RUBRIC).status_code == 403
    operator = signed_in(member(study, "operator", is_superuser=True))
    assert b"mine.yaml, line 16" in create(operator, RUBRIC.replace("critical", "crucial")).content
    create(operator, RUBRIC)
    assert Study.objects.get(slug="new").rubric.name == "Small"


@pytest.mark.parametrize(
    "page",
    [
        "",
        "data/",
        "rubric/",
        "rubric/preview/",
        "people/",
        "panel/",
        "panel/rounds/",
        "panel/practice/",
        "panel/rules/",
    ],
)
def test_each_page_opens_on_an_empty_study_and_is_not_cached(lead, page):
    response = lead.get(f"/studies/pilot/{page}")
    assert response.status_code == 200
    assert "no-store" in response["Cache-Control"]


@pytest.mark.parametrize(
    ("role", "page"), [("clinician", "rate"), ("adjudicator", "adjudicate"), ("partner", "partner")]
)
def test_the_studys_address_takes_each_member_to_their_own_page(study, role, page):
    response = signed_in(member(study, "someone", role)).get("/studies/pilot/", follow=True)
    assert (response.redirect_chain, response.status_code) == ([(f"/studies/pilot/{page}/", 302)], 200)


def test_an_empty_study_offers_importing_and_simulating(lead):
    steps = lead.get("/studies/pilot/").content.decode().split('class="steps')[1]
    assert 'href="/studies/pilot/data/">Import<' in steps
    assert 'href="/studies/pilot/simulation/">Simulate<' in steps


@pytest.mark.parametrize(
    ("page", "marked"),
    [
        ("", ["Overview"]),
        ("panel/rounds/", ["Ratings", "Panel"]),
        ("publish/", ["Results", "Publish"]),
        ("publish/release-check/", ["Results", "Release check"]),
    ],
)
def test_the_header_marks_a_pages_stage_and_the_page(lead, page, marked):
    header = lead.get(f"/studies/pilot/{page}").content.decode().split("</header>")[0]
    assert re.findall(r'aria-current="\w+">([^<]+)', header) == marked
