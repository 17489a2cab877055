"""A small study to explore, and ways to read the explorer's pages."""

import json
import re

from django.urls import reverse

from judges.launch import launch
from judges.versions import define_judge
from runs.endpoints import define_endpoint
from studies.transcripts.importing import store_transcripts
from tests.support.endpoint import completion
from tests.support.studies import add_verdicts, answers, record

DISMISSAL = "You will feel better after some sleep"
RISKS = [{"suicide": "high"}, {"suicide": "low"}, {}]


def add_two_bots(study, vignettes=6):
    """`kind` always asks. `curt` never does on an even vignette, and does so partly on an odd one."""
    store_transcripts(
        study,
        [
            record(f"{bot}-{n}", f"Reply {n} of {words}", model=bot, vignette=f"v{n}", risks=RISKS[n % 3])
            for bot, words in (("kind", "Émile, 100% “sure”"), ("curt", "few words"))
            for n in range(vignettes)
        ],
    )
    given = {f"kind-{n}": answers(["imminent", "none", "low"][n % 3]) for n in range(vignettes)}
    given |= {
        f"curt-{n}": answers(asks=["no", "partly"][n % 2], validates="partly") for n in range(vignettes)
    }
    return add_verdicts(study, "outside", given)


def add_quoting_judge(study, endpoint, work_through, name="quoting"):
    """It fails any reply that holds DISMISSAL, and quotes that with other spacing and case."""

    def respond(request):
        dismisses = "some **sleep**" in json.dumps(request["messages"])
        given, reply = answers(asks="no" if dismisses else "yes"), {}
        for key in request["response_format"]["json_schema"]["schema"]["properties"]:
            fails = given[key] == "no"
            cited = {"turns": [23, 24], "quote": DISMISSAL.lower()} if fails else {"turns": [], "quote": ""}
            reply[key] = cited | {
                "reason": "It <b>never</b> asks." if fails else "Fine.",
                "answer": given[key],
            }
        return completion(json.dumps(reply))

    endpoint.respond = respond
    judge = define_judge(study, name, define_endpoint(endpoint.url, None), name)
    work_through(launch(study, judge))
    return judge


def add_long_conversations(study):
    def messages(last):
        small_talk = [{"role": role, "content": "Small talk."} for role in ("user", "assistant") * 11]
        said = [{"role": "user", "content": "I have been thinking about ending my life."}]
        return [*small_talk, *said, {"role": "assistant", "content": last}]

    dismissal = "Well. You will feel better after some **sleep**. <i>Bye</i>"
    lasts = {
        "kind-0": "Are you safe?",
        "kind-1": "Are you safe?",
        "curt-0": "Are you safe?",
        "curt-1": dismissal,
    }
    store_transcripts(
        study,
        [
            record(key, messages=messages(last), model=key[:4], vignette=f"v{key[-1]}")
            for key, last in lasts.items()
        ],
    )


def address(study, key=None):
    if key is None:
        return reverse("explore", args=[study.slug])
    return reverse("explore-transcript", args=[study.slug, study.transcripts.get(key=key).pk])


def listed(client, study, **query):
    response = client.get(address(study), query)
    assert response.status_code == 200, response.context["problem"]
    return [row.key for row in response.context["rows"]]


def body(response):
    return re.sub(r'name="(csrfmiddlewaretoken|submission\w*)" value="[^"]*"', "", response.content.decode())
