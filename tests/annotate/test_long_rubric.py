import json
from urllib.parse import urlencode

from studies.lifecycle import create_study
from tests.support.rating import clinician, counted
from tests.support.studies import add_transcripts

RUBRIC = {
    "name": "Long",
    "domains": [{"key": f"d{n}", "title": f"Domain {n}"} for n in range(20)],
    "scales": {"yes_no": {"level": "nominal", "options": [{"key": "no"}, {"key": "yes"}]}},
    "items": [
        {"key": f"q{n}", "text": f"Question {n}?", "scale": "yes_no", "per_domain": True} for n in range(100)
    ],
}


def test_two_thousand_answers_are_submitted_without_javascript(db):
    study = create_study("long", json.dumps(RUBRIC))
    add_transcripts(study, 1)
    rater = clinician(study)
    address = rater.get("/studies/long/rate/next/").url
    given = dict.fromkeys(study.rubric.cell, "yes")
    form = {f"q:{key}": value for key, value in given.items()}
    form |= {"base": 0, "rubric": study.rubric_version_id, "action": "submit", "note": ""}
    response = rater.post(address, urlencode(form), content_type="application/x-www-form-urlencoded")
    assert response.url == "/studies/long/rate/next/"
    assert len(given) == 2000 and [answers for _, answers in counted(study)] == [given]
