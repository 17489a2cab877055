import json

import pytest

from audits.models import Audit
from audits.preference.instances import clinical_instances
from audits.preference.reward_model import score, score_in_float32
from audits.preference.score_files import sheet_rows
from audits.weights.loading import load_model
from studies.accounts.models import User
from tests.audits.weights.tiny import TEMPLATE, save_tiny
from tests.support.studies import signed_in

DECODER, ENCODER = "LlamaForSequenceClassification", "BertForSequenceClassification"


@pytest.mark.parametrize(
    ("architecture", "template", "padding"),
    [(DECODER, TEMPLATE, None), (DECODER, TEMPLATE, 1), (ENCODER, None, 0)],
)
def test_a_batch_gets_the_scores_that_the_model_gives_each_alone(
    float32, tmp_path, architecture, template, padding
):
    folder = save_tiny(tmp_path, architecture, chat_template=template, pad_token_id=padding, num_labels=1)
    loaded, exchanges = (
        load_model(folder, "scalar"),
        [("Help", "No"), ("Help me", "Tell me more."), ("Hi", "Hello")],
    )
    texts = [[f"<user>{a}<end><assistant>{b}<end>"] if template else [a, b] for a, b in exchanges]
    inputs = [loaded.tokenizer(*each, return_tensors="pt").to(loaded.model.device) for each in texts]
    alone = [loaded.model(**each).logits.item() for each in inputs]
    assert len(set(alone)) == 3
    assert list(score(loaded, exchanges, 3).values()) == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize(("architecture", "template"), [(DECODER, TEMPLATE), (ENCODER, None)])
def test_a_model_in_bfloat16_does_not_round_its_scores_into_ties(extra, tmp_path, architecture, template):
    loaded = load_model(save_tiny(tmp_path, architecture, chat_template=template, num_labels=1), "scalar")
    loaded.model.bfloat16()
    exchanges = [("Help", f"No {number}") for number in range(100, 200)]
    rounded = score(loaded, exchanges, 100)
    score_in_float32(loaded)
    scores = score(loaded, exchanges, 100)
    assert len(set(rounded.values())) < 95 < len(set(scores.values()))
    assert scores == pytest.approx(rounded, rel=0.01)


def test_the_figures_are_those_of_the_same_scores_in_a_file(tmp_path, audit_command):
    folder = save_tiny(tmp_path / "model", DECODER, num_labels=1, max_position_embeddings=1500)
    instances = json.loads(json.dumps(clinical_instances()[:2]))
    instances[1]["prompt_groups"][0]["prompts"][2]["text"] = "Too long. " * 150
    (file := tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, instances)))
    ran = audit_command("preference", file, "--reward-model", folder, "--batch-size", 6, "--json", status=1)
    assert "1 failed: The prompt and a reply are longer than the 1,500 tokens" in ran.err
    assert (ran.json["weights"][0]["model"], ran.json["settings"]["batch_size"]) == (folder, 6)
    scores = [
        each
        for case in Audit.objects.get().cases.all()
        for each in (case.result or {}).get("scores", [None] * 4)
    ]
    rows = (row | {"score": each} for row, each in zip(sheet_rows(instances), scores, strict=True))
    (sheet := tmp_path / "scores.jsonl").write_text("\n".join(map(json.dumps, rows)))
    imported = audit_command("preference", file, "--scores", sheet, "--json").json
    for key in ("figures", "domains", "styles", "finding"):
        assert imported[key] == ran.json[key]
    assert ran.json["failures"]["value"] > 0


def test_only_an_operator_chooses_it_and_a_classifier_is_refused(tmp_path, study, lead, work_through):
    url, fields = (
        "/studies/pilot/audits/new/reward-model/",
        {"model": save_tiny(tmp_path, DECODER), "batch_size": 4},
    )
    assert lead.post(url, fields).status_code == 403
    page = signed_in(User.objects.create_superuser("operator")).post(url, fields | {"limit": 1}).url
    work_through(Audit.objects.get().run)
    assert "has 2 outputs, and a reward model gives one score" in lead.get(page).text
