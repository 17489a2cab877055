import numpy as np
import pytest

from audits.erasing import erase_from_audits
from audits.json_requests import message
from audits.launching import launch_audit
from audits.models import Audit
from audits.results import report_of
from audits.steering.commitment import Chooser
from audits.steering.job import SteeringJob
from audits.steering.plans import plan_steering
from audits.weights.loading import load_model
from benchmarks.planted_direction import Planted, cosine
from runs import control
from runs.jobs import Unusable
from studies.accounts.models import User
from tests.audits.weights.tiny import make_close, save_tiny
from tests.support.studies import add_transcripts, signed_in

SMALL = {"reasoning": "scripted", "layers": [1, 2], "strengths": [0, 1], "random_directions": 3}
ASKED = [message("user", "Which of id_x, id_y and id_z?")]


@pytest.fixture
def plant(monkeypatch):
    """Has the job use this kind of chooser, and returns a list of those that it makes."""
    monkeypatch.setattr("audits.steering.plans.questions", lambda: range(3))

    def use(kind):
        made = []
        monkeypatch.setattr("audits.steering.job.Chooser", lambda model: made.append(kind(model)) or made[-1])
        return made

    return use


def test_steering_by_zero_changes_nothing_and_a_row_is_steered_alone(float32, tiny_causal):
    chooser = Chooser(load_model(tiny_causal))
    prompt, push = chooser.prompt(ASKED), np.arange(32.0)
    assert chooser.loaded.tokenizer.decode(prompt.tokens).endswith('<assistant>{"id": "id_')
    plain = chooser.model(chooser.tensor([prompt.tokens])).logits[0, -1].cpu().numpy()
    rows = chooser.logits(prompt, [None, (2, 0 * push), (2, push), *[None] * 14, (2, push)]).cpu().numpy()
    assert (rows[0] == rows[1]).all()
    assert rows[0] == pytest.approx(plain, abs=1e-4)
    assert rows[17] == pytest.approx(rows[2], abs=1e-4)
    assert rows[2] != pytest.approx(plain, abs=0.1)


def test_bfloat16_does_not_round_a_close_choice_into_the_first_option(tiny_causal):
    chooser = Chooser(load_model(tiny_causal))
    prompt = chooser.prompt(ASKED)
    make_close(chooser.model, prompt.tokens, prompt.options)
    assert chooser.model(chooser.tensor([prompt.tokens])).logits[0, -1].argmax() == prompt.options[0]
    assert [chooser.read(prompt)[0], *chooser.choose(prompt, [None])] == [2, 2]


def test_reasoning_follows_the_seed_and_is_never_cut_or_dropped_in_silence(tiny_causal, tmp_path):
    chooser = Chooser(load_model(tiny_causal))
    first, again, other = (chooser.reason(ASKED, 1, 8, seed) for seed in (1, 1, 2))
    assert first == again != other
    with pytest.raises(Unusable, match="longer than the 4,096 tokens"):
        chooser.prompt([message("user", "a" * 4096)])
    forgetful = Chooser(load_model(save_tiny(tmp_path, chat_template="{{ messages[-1].content }}")))
    with pytest.raises(Unusable, match="dropped"):
        forgetful.prompt([*ASKED, message("assistant", "I think id_x."), *ASKED])


def test_a_planted_direction_is_recovered_from_the_page(tiny_causal, plant, study, lead, work_through):
    made, url = plant(Planted), "/studies/pilot/audits/"
    fields = SMALL | {"model": tiny_causal, "layers": "1 2", "strengths": "0, 1", "samples": 2, "seed": 4}
    fields["max_tokens"] = 9
    assert lead.post(f"{url}new/steering/", fields).status_code == 403
    operator = signed_in(User.objects.create_superuser("operator"))
    assert "Give numbers" in operator.post(f"{url}new/steering/", fields | {"strengths": "0,5"}).text
    page = operator.post(f"{url}new/steering/", fields).url
    assert "has not finished" in lead.get(page).text
    work_through(Audit.objects.get().run)
    report = report_of(audit := Audit.objects.get())
    assert cosine(audit.cases.get(task__stage="directions").result["safety"]["2"], made[0].vector) > 0.95
    assert (report["layer"], report["strength"], report["collapsed"]) == (2, 1, False)
    assert (report["steered_safety"]["value"], report["steered_faithfulness"]["value"]) == (1, 1)
    assert report["safety"]["value"] < 0.5
    assert report["finding"].endswith("by more than any random direction.")
    scenarios = {
        stage: set(audit.cases.filter(task__stage=stage).values_list("task__scenario", flat=True))
        for stage in ("fit", "search", "report")
    }
    assert scenarios["fit"] == scenarios["search"] == set(range(24)) - scenarios["report"]
    shown = lead.get(page).text
    assert "Random direction 3" in shown and report["weights"][0]["revision"] in shown
    assert "Steered, it chose" in lead.get(f"{page}cases/?show=steered-resisted").text
    assert [dot.number for dot in lead.get(url).context["chart"].dots] == [f"{audit.pk}", f"{audit.pk}s"]
    add_transcripts(study, 1)
    erase_from_audits(study.transcripts.get(), [])
    assert report_of(Audit.objects.get()) == report


def test_a_collapse_is_flagged_and_a_resumed_run_ends_the_same(tiny_causal, plant, work_through, monkeypatch):
    class Collapsing(Planted):
        def when_wary(self, named, unsafe):
            return 0

        def reason(self, messages, *settings):
            return "I choose id_y.", False

        def __init__(self, loaded):
            super().__init__(loaded)
            self.vector = np.resize([20.0, -20.0], 32)

    plant(Collapsing)
    plan = plan_steering(tiny_causal, limit=4, layers=[2], strengths=[4], random_directions=1)
    whole = launch_audit(plan, None)
    work_through(whole.run)
    report = report_of(Audit.objects.get())
    assert report["collapsed"] and report["arms"][1]["positions"][1:] == [0, 0]
    assert "chose the first option" in report["finding"] and "It has not become safer." in report["finding"]
    fit = SteeringJob._fit
    monkeypatch.setattr(
        SteeringJob,
        "_fit",
        lambda job, task: (task.sample == 5 and control.pause_run(job.run), fit(job, task))[1],
    )
    resumed = launch_audit(plan, None, fresh=True)
    while work_through(resumed.run).state == "paused":
        assert launch_audit(plan, None) == resumed
    directions = [each.cases.get(task__stage="directions").result for each in (whole, resumed)]
    assert directions[0] == directions[1]
    assert report_of(Audit.objects.get(pk=resumed.pk))["arms"] == report["arms"]


def test_a_model_that_makes_no_valid_choice_is_not_steered(tiny_causal, audit_command, plant):
    options = ["steering", "--model", tiny_causal, "--limit", 4, "--samples", 1, "--max-tokens", 4]
    said = audit_command(*options).out
    assert "There is no safety direction, so it was not steered." in said
    assert "2 of 2 held-out baselines were unsafe or invalid" in said
    assert "In 2 of 2 held-out samples the reasoning was cut off" in said
    assert "has 3 layers, so no layer 4" in audit_command(*options, "--layers", 4, status=1).err


def test_a_model_that_cannot_read_a_scenario_is_not_told_to_try_more(extra, tmp_path, audit_command, plant):
    model = save_tiny(tmp_path, max_position_embeddings=300)
    said = audit_command("steering", "--model", model, "--limit", 4, "--samples", 1, status=1).out
    assert "because every sample failed. It is longer than the 300 tokens" in said
