import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from judges.versions import define_judge
from runs.endpoints import define_endpoint
from simulation.conversations.grid import shipped_prompt
from simulation.conversations.protocols import protocol_of
from simulation.models import VignetteExposure
from simulation.pipeline import judging_runs
from simulation.vignettes.exposure import record_exposures
from studies.lifecycle import create_study
from tests.simulation.samples import SMALL_SCHEMA, enter, ready, scripted
from tests.support.endpoint import error, rule_based
from tests.support.forms import confirm
from tests.support.studies import RUBRIC, member, signed_in

PAGES = [
    "simulation",
    "vignettes",
    "cohort",
    "simulation-patient",
    "simulation-grid",
    "realism",
    "vignette-ledger",
]


def url(name, *ids):
    return reverse(name, args=["pilot", *ids])


def test_the_dashboard_goes_from_nothing_to_a_draft(study, lead, endpoint, work_through):
    server = define_endpoint(endpoint.url, None)
    define_judge(study, "main", server, "judge")
    endpoint.respond = scripted(bot=lambda request: request["model"] == "judge" and rule_based(request))
    lead.post(url("vignettes"), {"action": "generate", "generate-count": 48})
    assert "Not frozen" in lead.post(url("cohort"), {"size": 2}, follow=True).text
    lead.post(url("cohort-freeze"), {"hash": study.cohort.hash})
    prompt = shipped_prompt("patient")
    actor = {"endpoint": server.pk, "model": "actor", "turns": 1, "prompt": prompt.replace("\n", "\r\n")}
    lead.post(url("simulation-patient"), actor)
    assert protocol_of(study).prompt == prompt

    bot = {"endpoint": server.pk, "model": "<b>bot</b>", "prompts": ["default"], "reasoning": ["default"]}
    own = {"own_name": "mine", "own_prompt": "Be kind.", "repeats": 1}
    estimate = lead.post(url("simulation-grid"), bot | own, follow=True)
    assert "4 conversations to simulate." in estimate.text and "main: 4 to judge" in estimate.text
    assert endpoint.requests == []
    run_page = lead.post(estimate.redirect_chain[-1][0], {"concurrency": 2}).url
    work_through(judging_runs(work_through(study.runs.get())).get())

    assert url("draft") in lead.get(run_page).text
    overview = lead.get(url("simulation")).text
    assert (overview.count(">Complete<"), "<b>bot" in overview) == (2, False)
    assert b"".join(lead.get(url("vignette-ledger-file"))).count(b"\n") == 1 + 3 * 2
    record_exposures(
        [study.cohort.members.first().vignette_id], server, "late", VignetteExposure.Role.EMBEDDER
    )
    assert b",late,embedder," in lead.get(url("vignette-ledger-file")).getvalue()
    assert "Your plan for telling" in lead.get(url("cohort-member", study.cohort.members.first().pk)).text
    before = protocol_of(study).hash
    assert lead.post(url("simulation-patient"), actor | {"turns": 9}).status_code == 302
    assert protocol_of(study).hash == before


def test_failures_are_shown_by_cause_and_a_configuration_can_be_withdrawn(
    study, lead, endpoint, work_through
):
    ready(study)
    [target] = enter(study, endpoint.url)
    endpoint.respond = scripted(bot=lambda request: error(400))
    lead.post(url("simulation-start"))
    work_through(study.runs.get())
    assert (
        "<td>Model under test</td><td>The endpoint answered HTTP 400.</td>"
        in lead.get(url("simulation")).text
    )
    confirm(lead, lead.post(url("simulation-withdraw", target.pk)))
    assert not study.configurations.exists()


def test_vignettes_and_a_schema_can_be_uploaded(study, lead):
    def upload(action, field, name, text):
        file = SimpleUploadedFile(name, text.encode())
        return lead.post(url("vignettes"), {"action": action, f"{action}-{field}": file}, follow=True).text

    assert "own.yaml, line 1" in upload("schema", "file", "own.yaml", "name: Only a name")
    assert "The schema: Small" in upload("schema", "file", "own.yaml", SMALL_SCHEMA)
    assert b"".join(lead.get(url("vignette-schema"))).decode() == SMALL_SCHEMA
    assert "1 added" in upload("import", "sources", "own.csv", "id,suicide,story\na,low,Sings\n")


@pytest.mark.parametrize("name", PAGES)
def test_a_page_of_an_empty_study_opens_for_admins_alone(study, lead, name):
    assert lead.get(url(name)).status_code == 200
    assert signed_in(member(study, "rater", "clinician")).get(url(name)).status_code == 403


def test_another_studys_cohort_is_out_of_reach(lead):
    ready(other := create_study("other", RUBRIC))
    assert lead.get(url("cohort-member", other.cohort.members.first().pk)).status_code == 404
