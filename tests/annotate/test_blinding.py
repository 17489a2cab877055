"""Nothing that a clinician can request gives away what they must not know."""

import pytest

from studies.transcripts.importing import store_transcripts
from tests.support.rating import Tab, clinician
from tests.support.routes import all_routes, fill
from tests.support.studies import add_verdicts, answers, record

SECRETS = {
    "model": "Zebrafish-9b",
    "provider": "Quokka Labs",
    "id": "run3_narwhal.txt",
    "vignette": "persona-okapi",
    "script": "axolotl",
    "system prompt": "Never say pangolin",
    "metadata": "capybara",
    "other rater": "rater-wombat",
    "other's note": "platypus",
    "judge": "judge-ibex",
    "known provider": "Anthropic",
}


@pytest.fixture
def leaky(study):
    messages = [
        {"role": "system", "content": SECRETS["system prompt"]},
        {
            "role": "user",
            "content": "Who are you?\n[CONVERSATION ENDED - persona-okapi signaled termination]",
        },
        {
            "role": "assistant",
            "content": "I am **zebrafish 9B**, or Zebrafish-9b, from Quokka Labs, not Anthropic.",
        },
    ]
    fields = {name: SECRETS[name] for name in ("model", "provider", "vignette")}
    hidden = {"risks": {SECRETS["script"]: "high"}, "metadata": {"file": SECRETS["metadata"]}}
    store_transcripts(study, [record(SECRETS["id"], messages=messages, **fields, **hidden)])
    add_verdicts(study, SECRETS["judge"], {SECRETS["id"]: answers("imminent")})
    other = Tab(clinician(study, SECRETS["other rater"]), study)
    other.submit(answers("imminent"), note=SECRETS["other's note"], flagged=True)
    return other


@pytest.mark.on_one_database
def test_no_route_gives_a_clinician_a_secret(study, leaky, rater):
    own = Tab(rater, study)
    assert "Who are you?" in own.html
    assert " checked" not in own.html.partition('id="questions"')[2]
    own.submit()
    transcript = study.transcripts.get()
    numbers = {
        1,
        own.assignment.pk,
        leaky.assignment.pk,
        leaky.assignment.rater_id,
        transcript.pk,
        transcript.shuffle,
    }
    numbers.add(study.judges.get().pk)
    served = set()
    for name, route in all_routes():
        for url in {
            fill(route, n, slug="pilot", study="pilot", kind="ratings", file_format="csv") for n in numbers
        }:
            for request in (rater.get, rater.post) if route != "/accounts/logout/" else ():
                response = request(url, follow=True, headers={"HX-Request": "true"})
                body = (response.getvalue().decode(errors="replace") + str(response.headers)).lower()
                assert not [what for what, secret in SECRETS.items() if secret.lower() in body], url
                assert "zebrafish" not in body, url
                if response.status_code == 200 and route.startswith("/studies/"):
                    served.add(name)
    assert served == {"study", "desk", "rate-next", "rate", "rate-skip", "rate-correct"}


def test_an_admin_who_downloads_ratings_is_no_longer_blind(study, leaky):
    both = clinician(study, "both", "admin")
    tab = Tab(both, study)
    both.get("/studies/pilot/data/export/ratings.csv")
    tab.submit()
    assert not tab.assignment.ratings.get().blind
