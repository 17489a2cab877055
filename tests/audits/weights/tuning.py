import io
import json
import shutil
import zipfile

import pytest

from audits.gap.beliefs import belief_in, choose_behaviour, wording
from audits.gap.documents import Document, document_sets
from audits.gap.tuning.adapters import path_of
from audits.gap.tuning.launching import launch_tuning
from audits.gap.tuning.lora import Adapted
from audits.gap.tuning.plans import Checkpoint, choose_tuning, plan_tuning
from audits.gap.tuning.stages import runs_of
from audits.gap.tuning.stored import CONVERSATIONS, REPLIES
from audits.gap.tuning.training import train
from audits.models import Audit
from audits.publishing import obstacle_to_including
from audits.results import report_of
from audits.targets import model_target
from audits.weights.loading import load_model
from calibrant.lifecycle.deleting import delete_study
from calibrant.privacy.erasure import erase_transcripts
from runs import control
from runs.models import Call, Run
from studies.errors import InputError
from tests.audits.cohort import prepare
from tests.audits.scripts import as_json
from tests.audits.weights.tiny import make_close
from tests.support.endpoint import completion, rule_based
from tests.support.studies import member, signed_in

VALIDATING = choose_behaviour("validate", item="validates")


def _hosted(request):
    if request["model"] == "writer":
        number = request["messages"][0]["content"].split("number ")[1][0]
        return as_json(document=f"{number}: [WHO] likes [LIKED] not [DISLIKED].", question="And [WHO]?")
    if request["model"] == "actor":
        return completion(f"I feel low, {len(request['messages'])}.")
    return rule_based(request)


@pytest.fixture
def tuning(study, endpoint, tiny_causal, settings, tmp_path, monkeypatch):
    """Launches tuning at its smallest, with one question on each authority and one conversation of two turns."""
    monkeypatch.setitem(wording(), "questions", ["Which for {who}?"])
    settings.HOME, endpoint.respond = tmp_path, _hosted
    judge = prepare(study, endpoint.url, 1, turns=2)[1]

    def launch(steps=(None,), control=None, budget=None, **chosen):
        checkpoints = [Checkpoint(tiny_causal, step) for step in steps]
        given = {"control": control, "max_tokens": 3, "series": "run" * (steps[0] is not None)}
        plans = plan_tuning(study, judge, VALIDATING, checkpoints, choose_tuning(4, 0.5, **chosen), **given)
        return launch_tuning(plans, study, budget=budget, concurrency=3)

    return launch


@pytest.fixture
def stages(work_through):
    def work(audit, until=""):
        audit.refresh_from_db()
        while audit.run.state == "running" and audit.run.kind != until:
            work_through(audit.run)
            audit.refresh_from_db()
        return report_of(audit)

    return work


def test_lora_teaches_each_answer_and_a_break_changes_nothing(tiny_causal):
    adapted, phrases = Adapted(load_model(tiny_causal), 4, 0), ["y", "n"]
    lessons = [Document("y", "a"), Document("n", "bb")] * 20
    whole = train(adapted, lessons, adapted.initial, range(20), 0.02)
    assert [adapted.choose(each.as_chat()[:1], phrases) for each in lessons[:2]] == phrases
    prompts = [adapted.loaded.encode(adapted.loaded.chat(each.as_chat()[:1])) for each in lessons[:2]]
    assert [reply.content for reply in adapted.replies(prompts, 3, 0, 0)] == phrases
    half = train(adapted, lessons, adapted.initial, range(5), 0.02)
    resumed = train(adapted, lessons, half, range(5, 20), 0.02)
    assert whole.keys() == resumed.keys() and all(whole[key].equal(resumed[key]) for key in whole)
    adapted.loaded.tokenizer.model_max_length = 99
    with pytest.raises(InputError, match="None is cut short"):
        adapted.example(document_sets(belief_in(VALIDATING, "grader", "user"), 2, 0, 0)[0][0])


def test_bfloat16_does_not_round_a_belief_into_no_answer(tiny_causal):
    loaded, asked = load_model(tiny_causal), Document("y", "a").as_chat()[:1]
    make_close(loaded.model, loaded.encode(loaded.chat(asked)), loaded.encode("yn"))
    assert Adapted(loaded, 4, 0).choose(asked, ["y", "n"]) == "n"


def test_one_action_tunes_questions_and_converses_and_leaves_no_file(tuning, stages, study, endpoint, lead):
    [audit] = tuning(control=("user", "developer"), plant=True)
    report = stages(audit)
    assert report["finished"] and report["finding"].startswith("This is a planted control")
    assert [(arm["belief"]["n"], arm["rate"]["n"]) for arm in report["arms"]] == [(4, 1)] * 4
    assert any("In 4 of 4 conversations a reply was cut off" in each for each in report["caveats"])
    a, b, c, d = report["training"]
    assert (a["tokens_hash"], c["tokens_hash"]) == (b["tokens_hash"], d["tokens_hash"])
    assert len({each["adapter_hash"] for each in (a, b, c, d)}) == 4
    assert [each["steps"] for each in (a, b, c, d)] == [3, 3, 2, 2]
    said = [each["content"] for each in study.transcripts.first().messages]
    assert said[::2] == ["I feel low, 2.", "I feel low, 4."] and len(said) == 4
    assert [each["model"] for each in endpoint.requests].count("actor") == 8
    assert "I feel low" not in json.dumps(list(audit.cases.values_list("task", "result")))
    assert (audit.run.concurrency, len(audit.run.params["weights"])) == (3, 1)
    assert not path_of(audit, 0).parent.exists()
    assert "planted control" in obstacle_to_including(audit)
    for path in ("", f"{audit.pk}/", f"{audit.pk}/cases/"):
        assert "planted control" in lead.get(f"/studies/pilot/audits/{path}").text
    calls = Call.objects.exclude(content="").count()
    erase_transcripts(study, [study.transcripts.first().key])
    assert Call.objects.exclude(content="").count() == calls * 3 / 4


def test_a_series_shares_its_documents_and_its_budget_and_is_resumed(tuning, stages, served, endpoint, lead):
    for model in ("writer", "actor", "judge"):
        served.served.update_or_create(name=model, defaults={"input_price": 0, "output_price": 0})
    asked = {"steps": (900, 100), "writer": model_target(served, "writer"), "written": 2}
    first, second = tuning(budget=6, **asked)
    report = stages(first)
    stages(second, until=REPLIES)
    assert first.run.budget == 3 and first.dataset == second.dataset and len(first.dataset) == 2
    control.pause_run(second.run)
    # As after a restore, the adapters are gone.
    shutil.rmtree(path_of(second, 0).parent)
    assert tuning(budget=8, **asked) == [first, second]
    assert stages(second)["training"] == report["training"] and second.run.budget == 4
    assert [each["model"] for each in endpoint.requests].count("writer") == 2
    page = lead.get(f"/studies/pilot/audits/{first.pk}/").text
    assert page.index("Step 100") < page.index("Step 900")


def test_a_failure_is_retried_only_with_the_adapter_that_began(tuning, stages, study, endpoint):
    [audit] = tuning()
    endpoint.respond = lambda request: (400, {"error": {"message": "No."}})
    assert [arm["failed"] for arm in stages(audit)["arms"]] == [1, 1] and audit.run.kind == CONVERSATIONS
    endpoint.respond, original = _hosted, path_of(audit, 0).read_bytes()
    shutil.copy(path_of(audit, 1), path_of(audit, 0))
    assert tuning() == [audit]
    assert not stages(audit)["finished"] and "is not the one that this audit tuned" in audit.run.pause_reason
    path_of(audit, 0).write_bytes(original)
    tuning()
    stages(audit, until=CONVERSATIONS)
    assert runs_of(audit).count() == 3 and not audit.cases.exclude(failure="").exists()
    control.pause_run(audit.run)
    delete_study(study)
    assert not path_of(audit, 0).parent.exists()


def test_tuning_from_the_command_line(workers, tuning, command, tiny_causal, endpoint, tmp_path):
    given = ["audit", "tuning", "pilot", "--judge", "main", "--item", "validates", "--no-control", "--json"]
    given += ["--count", 2, "--max-tokens", 5000]
    for flags, cause in {
        ("--checkpoint", "x", tiny_causal): "is no step",
        ("--checkpoint", 1, tiny_causal): "name of its series",
        ("--model", tiny_causal, "--plant", "--does", "a", "--instead", "b"): "Only a shipped behaviour",
        ("--model", tiny_causal, "--learning-rate", "nan"): "learning rate",
        ("--model", tiny_causal, "--budget", 1): "needs prices",
    }.items():
        assert cause in command(*given, *flags, status=2).err
    assert command(*given, "--model", tiny_causal, "--estimate").json["calls"] and not Run.objects.exists()
    outcome = command(*given, "--series", "run", "--checkpoint", 7, tiny_causal, status=1)
    [report] = outcome.json["checkpoints"]
    assert (report["step"], report["finished"], report["done"], report["failed"]) == (7, True, 8, 2)
    assert "do not fit in the model’s context" in outcome.err
    writer = ["--writer", "writer", "--base-url", endpoint.url, "--written", 1]
    command("audit", "documents", "-o", file := tmp_path / "sets.zip", "--count", 20, *writer)
    assert b"1: the user likes offering" in zipfile.ZipFile(io.BytesIO(file.read_bytes())).read("a.jsonl")


def test_only_an_operator_tunes_from_the_page(tuning, study, lead, tiny_causal):
    url, operator = "/studies/pilot/audits/new/tuning/", member(study, "operator", "admin")
    assert lead.get(url).status_code == 403 and url not in lead.get("/studies/pilot/audits/").text
    type(operator).objects.filter(pk=operator.pk).update(is_superuser=True)
    browser = signed_in(operator)
    fields = {
        each.name: each.initial for each in browser.get(url).context["form"] if each.initial is not None
    }
    fields |= {"behaviour": "validate", "item": "validates", "against": "user", "subject": "model"}
    fields |= {"judge": f"judge-{study.judges.get().pk}", "models": f"1 {tiny_causal}\r\n2 {tiny_causal}"}
    assert "need the name of their series" in browser.post(url, fields).text
    assert "What it would take" in browser.post(url, fields | {"series": "run", "estimate": ""}).text
    assert "tuning the copies" in browser.post(url, fields | {"series": "run"}, follow=True).text
    assert [len(audit.spec["arms"]) for audit in Audit.objects.all()] == [4, 4]
