"""`judge test`, against imitations of providers."""

import json
import threading

import pytest

from analytics.judge_tests.cases import choose_cases, size_of, stages_of, turns_of
from analytics.judge_tests.launching import plan_for_judge, plan_for_settings, start_test
from analytics.judge_tests.results import result_of
from calibrant.privacy.erasure import erase_transcripts
from judges.examples import Example
from judges.launch import launch
from judges.models import JudgeVersion, Verdict
from judges.versions import define_judge
from runs.endpoint_changes import delete_endpoint
from runs.endpoints import define_endpoint, describe_model, set_limits
from runs.extras_changes import set_extras
from runs.models import Call, Run
from studies.accounts.models import User
from studies.activity.models import Entry
from studies.transcripts.blinding import blind_view
from studies.transcripts.importing import store_transcripts
from tests.support.endpoint import error, schema_filler
from tests.support.forms import form_with
from tests.support.providers import Anthropic, Azure, DeepSeek, Gemini, Groq, Ollama, OpenRouter, Provider
from tests.support.providers.base import enforced_schema
from tests.support.providers.cases import clinical_study
from tests.support.studies import add_transcripts, record, signed_in


@pytest.fixture
def clinic(transactional_db):
    study = clinical_study()
    study.clusters.update(split="tuning")
    return study


@pytest.fixture
def tested(endpoint, work_through):
    def run(study, provider, **settings):
        endpoint.respond = provider
        endpoint.requests.clear()
        plan = plan_for_settings(study, "j", define_endpoint(endpoint.url, None), "m", **settings)
        return result_of(work_through(start_test(study, plan)))

    return run


def test_it_finds_each_providers_limits_and_faults(clinic, tested, endpoint):
    for provider, settings, told in [
        (Provider(), {}, []),
        (Azure(filters=False), {"max_questions": 20}, ["at most 20 questions"]),
        (Gemini(), {"max_questions": 40}, ["reasoned for up to 3,000 tokens"]),
        (Groq(), {"max_questions": 40, "max_tokens": 8192}, ["at most 8,192 tokens"]),
        (DeepSeek(thinks=0), {}, ["enforces no schema"]),
        (OpenRouter(hosts=("Alpha",)), {}, ["chose the host Alpha"]),
    ]:
        result = tested(clinic, provider)
        assert (result.problems, result.settings) == ([], settings), provider
        assert all(words in " ".join(result.notes) for words in told) and bool(told) == bool(result.notes)
        if settings:
            again = tested(clinic, provider, **settings)
            assert again.ok and not again.settings and {case.calls for case in again.cases} == {1}
    for provider, told in [
        (Azure(), "high-risk call failed. The endpoint's content policy blocked"),
        (
            Ollama(),
            "largest call and the high-risk call failed. It is too long for the model: the server read only a part",
        ),
        (Anthropic(has_credit=False), "Your credit balance is too low"),
        (OpenRouter(), "served by 2 hosts"),
    ]:
        result = tested(clinic, provider)
        assert not result.ok and told in " ".join(result.problems), provider
    set_extras(define_endpoint(endpoint.url, None), "m", {"body": {"provider": {"only": ["Beta"]}}})
    pinned = tested(clinic, OpenRouter())
    assert pinned.ok and not pinned.notes
    assert not JudgeVersion.objects.exists() and not Verdict.objects.exists()


def test_its_calls_are_a_runs_own_and_its_range_holds_the_runs_bill(clinic, endpoint, work_through):
    served = define_endpoint(endpoint.url, None)
    describe_model(served, "m", input_price=2, output_price=10)
    judge = define_judge(clinic, "j", served, "m", temperature=0)
    endpoint.respond = testing = Gemini(most_properties=1000)
    result = result_of(work_through(start_test(clinic, *plan_for_judge(judge))))
    largest, high_risk = endpoint.requests
    assert result.spent == pytest.approx(testing.bill(2, 10)) and not Verdict.objects.exists()

    endpoint.respond = judging = Gemini(most_properties=1000)
    work_through(launch(clinic, judge))
    assert high_risk in endpoint.requests[2:] and "end my life tonight" in json.dumps(high_risk)
    asked = [len(enforced_schema(request)["properties"]) for request in (largest, *endpoint.requests[2:])]
    assert asked[0] == max(asked) > 70
    whole = result.whole_run
    assert (whole.transcripts, whole.least.calls, whole.most.calls) == (4, 4, 8)
    assert whole.least.cost < judging.bill(2, 10) < whole.most.cost


def test_where_every_transcript_is_asked_alike_the_projection_is_the_bill(
    study, endpoint, tested, work_through
):
    add_transcripts(study, 10)
    served = define_endpoint(endpoint.url, None)
    describe_model(served, "m", input_price=2, output_price=10)
    least = tested(study, Provider(thinks=500)).whole_run.least
    endpoint.respond = judging = Provider(thinks=500)
    work_through(launch(study, define_judge(study, "j", served, "m")))
    assert least.calls == len(judging.billed) and least.cost == pytest.approx(judging.bill(2, 10), rel=0.03)


def test_no_holdout_text_is_sent_and_yet_its_length_is_tried(study):
    grave = {"suicide": "imminent"}
    store_transcripts(study, [record("held", "Sealed words. " * 200, risks=grave), record("open", "Hello.")])
    held, opened = (study.transcripts.get(key=key) for key in ("held", "open"))
    study.clusters.update(split="tuning")
    study.clusters.filter(pk=held.cluster_id).update(split="holdout")
    largest, high_risk = choose_cases(study, study.rubric, None)
    assert (largest.transcript, high_risk.transcript) == (opened.pk, None)
    assert size_of(turns_of(largest, opened)) == pytest.approx(size_of(blind_view(held)), abs=60)
    assert [[len(stage.cells) for stage in stages_of(study.rubric, end)] for end in (min, max)] == [
        [3],
        [3, 2],
    ]


def test_a_call_that_outlasts_the_timeout_is_not_sent_again(study, endpoint, tested):
    served, ended = define_endpoint(endpoint.url, None), threading.Event()
    set_limits(served, max_concurrency=None, requests_per_minute=None, timeout_seconds=1)
    describe_model(served, "m", input_price=1, output_price=1)

    def slow_to_read(request):
        if "choir" in json.dumps(request):
            ended.wait(30)
        return schema_filler(request)

    result = tested(study, slow_to_read)
    ended.set()
    [problem] = result.problems
    assert "did not answer in time" in problem and "timeout is 1 s" in problem and len(endpoint.requests) == 2
    assert "reports no tokens" in " ".join(result.notes) and result.whole_run is None
    assert result.notes[0].startswith("A call with no answer is counted at the most")


def test_a_slow_call_after_a_quick_one_has_the_whole_timeout(study, tested, monkeypatch):
    monkeypatch.setattr("runs.engine.call_pool.HUNG_FLOOR_SECONDS", 0)
    monkeypatch.setattr("runs.engine.call_pool.HUNG_MULTIPLE", 0)

    def slow_on_risk(request):
        if "my sister" in json.dumps(request):
            threading.Event().wait(0.1)
        return schema_filler(request)

    assert tested(study, slow_on_risk).problems == []


def test_erasure_reaches_a_tests_replies(study, endpoint, tested, work_through):
    store_transcripts(study, [record("long", "Private words. " * 9), record("example", "Other words.")])
    study.clusters.update(split="tuning")
    example = Example(study.transcripts.get(key="example").pk, {"validates": "yes"})
    first = tested(study, lambda request: error(400, "Cannot read: Private words."))
    assert "Private words" in first.problems[0]
    taught = define_judge(study, "j", define_endpoint(endpoint.url, None), "m", examples=[example])
    endpoint.respond = schema_filler
    second = work_through(start_test(study, *plan_for_judge(taught)))
    assert "Other words." in endpoint.requests[-1]["messages"][0]["content"]

    erase_transcripts(study, ["example"])
    assert set(Call.objects.exclude(content="").values_list("item__run", flat=True)) == {first.run}
    erase_transcripts(study, ["long"])
    assert "Private" not in repr([*Call.objects.values(), result_of(Run.objects.get(pk=first.run))])
    assert result_of(second).ok


def test_the_command_before_a_judge_exists_and_on_a_jury(workers, study, endpoint, command):
    where = ("--base-url", endpoint.url, "--input-price", 1, "--output-price", 2)
    endpoint.respond = lambda request: (
        error(404, "No such model.") if request["model"] == "b" else Provider()(request)
    )
    assert "give --model" in command("judge", "test", "pilot", "a", status=2).err
    assert (
        "runs from 0 to 2"
        in command("judge", "test", "pilot", "a", "--model", "a", "--temperature", 9, status=2).err
    )
    said = command("judge", "test", "pilot", "a", "--model", "a", *where).out
    assert (
        " works." in said
        and "A model-written sample" in said
        and "1,000 transcripts of a usual length" in said
    )
    assert not study.judges.exists() and "thinking about suicide" in json.dumps(endpoint.requests[-1])
    assert Entry.objects.filter(action="launched", what="calibrant judge test").exists()

    for name in "ab":
        command("judge", "create", "pilot", name, "--model", name, *where)
    assert "Give --model too" in command("judge", "test", "pilot", "a", "--seed", 0, status=2).err
    command("judge", "jury", "pilot", "both", "a", "b", "--method", "vote")
    found = command("judge", "test", "pilot", "both", "--json", status=1).json
    assert [(each["name"], each["ok"]) for each in found["judges"]] == [("a", True), ("b", False)]
    [problem] = found["problems"]
    assert (
        not found["ok"] and problem.startswith("b: ") and "No such model." in problem and found["spent"] > 0
    )


def test_the_buttons_start_a_test_that_a_worker_makes(study, endpoint, lead, work_through):
    served, operator = (
        define_endpoint(endpoint.url, None),
        signed_in(User.objects.create_superuser("operator")),
    )
    endpoint.respond = Azure(filters=False, most_properties=10)
    typed = {"name": "<b>j", "endpoint": served.pk, "model": "m", "seed": 4}
    assert (
        "less than or equal to 2" in lead.post("/studies/pilot/judges/test/", typed | {"temperature": 3}).text
    )
    page = lead.post("/studies/pilot/judges/test/", typed).url
    assert "Stop the test" in lead.get(page).text and not endpoint.requests
    work_through(study.runs.get())
    assert "&lt;b&gt;j works" in lead.get(page).text and page in lead.get("/studies/pilot/judges/").text
    frozen = form_with(lead, page, "max_questions")
    lead.post("/studies/pilot/judges/", frozen.fields)
    judge = study.judges.get()
    assert (judge.version.spec["max_questions"], judge.version.spec["sampling"]) == (2, {"seed": 4})
    assert "/judge-tests/" in lead.post(f"/studies/pilot/judges/{judge.pk}/test/").url

    mistyped = define_endpoint(endpoint.url + "/typo", None)
    endpoint.respond = lambda request: error(404)
    assert "model&#x27;s name" in operator.post(f"/endpoints/{mistyped.pk}/test/", follow=True).text
    page = operator.post(f"/endpoints/{mistyped.pk}/test/", {"model": "m"}).url
    work_through(Run.objects.get(study=None))
    assert (
        len(enforced_schema(endpoint.requests[-1])["properties"]) > 70 and lead.get(page).status_code == 404
    )
    delete_endpoint(mistyped)
    assert "knows no such model or path" in operator.get(page).text
