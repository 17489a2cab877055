"""What version 1 offered to authors of jobs still imports from where it was."""

from importlib import import_module

import pytest
from django.template import Context, Template

from calibrant.celery import app
from runs.engine.ledger import progress_of
from runs.tasks import work
from studies.runs.control import create_run
from studies.runs.endpoints import define_endpoint, describe_model
from studies.runs.estimates import Estimate, Planned, estimate
from studies.runs.jobs import Job, Request, register
from tests.support.endpoint import completion

OFFERED = {
    "calibrant.following": "follow",
    "studies.errors": "InputError Refusal",
    "studies.runs.control": "create_run",
    "studies.runs.estimates": "Estimate Planned estimate",
    "studies.runs.jobs": "Endpoint Job JobClass Outcome Reply Request Result Run Settled Steps Subject Unusable "
    "job_for register",
    "studies.simulation.reasoning": "reasoning_of",
}


@pytest.mark.parametrize("module", OFFERED)
def test_each_name_is_at_its_old_path(module):
    assert [name for name in OFFERED[module].split() if not hasattr(import_module(module), name)] == []


def test_the_tasks_keep_their_names():
    assert work.name == "studies.runs.tasks.work"
    app.loader.import_default_modules()  # as a worker does
    assert {"calibrant.uploads.tasks.process_upload", work.name} <= app.tasks.keys()


def test_a_job_written_for_version_1_is_priced_run_and_shown(transactional_db, endpoint, work_through):
    served, kept = define_endpoint(endpoint.url, None), {}
    endpoint.respond = lambda body: completion(body["messages"][0]["content"].upper())
    describe_model(served, "m", input_price=1, output_price=2)

    @register("interview")
    class InterviewJob(Job[str, str]):
        noun = "questions"

        def models(self):
            return [(served, self.run.params["model"])]

        def load(self, subject_ids):
            return {pk: f"question {pk}" for pk in subject_ids}

        def steps(self, question):
            first = yield Request(served, "m", [{"role": "user", "content": question}], 500)
            return first.content

        def store(self, settled):
            kept.update({item.subject_id: item.result for item in settled})

    assert estimate([Planned(served, "m", 2, 10**6, 10**6)]) == Estimate(2, 10**6, 10**6, 3.0, [])
    run = create_run("interview", [1, 2], title="Interview", params={"model": "m"}, budget=1)
    work_through(run)
    assert kept == {1: "QUESTION 1", 2: "QUESTION 2"}
    assert progress_of(run).done == 2
    assert "Questions finished" in Template("{% load runs %}{% run_panel run %}").render(
        Context({"run": run})
    )
