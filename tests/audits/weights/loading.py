import json
import shutil
from pathlib import Path

import pytest

from audits.weights.job import load_for
from audits.weights.loading import load_model
from audits.weights.stored import provenance_of
from runs.models import Run
from simulation.realism.embeddings import _padding_and_cutting
from studies.errors import InputError
from tests.audits.weights.tiny import save_tiny


def test_a_run_records_its_weights_and_is_not_resumed_on_others(db, tiny_causal, tmp_path):
    folder, run = str(shutil.copytree(tiny_causal, tmp_path / "model")), Run.objects.create(concurrency=1)
    loaded = load_for(run, folder)
    assert loaded.chat([{"role": "user", "content": "Olá"}]) == "<user>Olá<end><assistant>"
    load_for(run, folder)
    [record] = provenance_of(Run.objects.get())
    assert (record.model, record.revision[:7]) == (folder, "sha256:")
    save_tiny(folder, seed=1)
    with pytest.raises(InputError, match="have changed since this run began"):
        load_for(run, folder)


def _configure(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def _with_own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    _configure(folder, model_type="own", auto_map={"AutoConfig": "own.C", "AutoModelForCausalLM": "own.M"})


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda at: (at / "model.safetensors").rename(at / "pytorch_model.bin"), "no weights in safetensors"),
        (lambda at: (at / "model.safetensors").write_text("cut short"), "could not be loaded"),
        (lambda at: (at / "adapter_config.json").touch(), "is an adapter"),
        (lambda at: (at / "config.json").unlink(), "no readable config.json"),
        (lambda at: [file.unlink() for file in at.glob("tokenizer*")], "tokeni[sz]er"),
        (_with_own_code, "no remote code"),
    ],
)
def test_only_whole_safetensors_are_loaded_and_no_code(tiny_causal, tmp_path, spoil, said):
    folder = Path(shutil.copytree(tiny_causal, tmp_path / "model"))
    spoil(folder)
    with pytest.raises(InputError, match=said):
        load_model(str(folder))
    assert not (folder / "ran").exists()


def test_a_head_is_never_made_up_at_random(tiny_causal):
    with pytest.raises(InputError, match="not a sequence-classification model: it has no weights for score"):
        load_model(tiny_causal, "scalar")


@pytest.mark.parametrize("fills_it", [False, True])
def test_a_model_that_is_left_off_the_gpu_or_fills_it_does_not_fit(tiny_causal, monkeypatch, fills_it):
    import torch
    import transformers

    def from_pretrained(*_, **__):
        if fills_it:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 32.00 MiB.")
        return model, {"missing_keys": []}

    model = load_model(tiny_causal).model.cpu()
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", from_pretrained)
    with pytest.raises(InputError, match="does not fit in the GPU memory"):
        load_model(tiny_causal)


def test_local_embeddings_pad_and_cut_with_the_tokenizers_that_transformers_installs(tiny_causal):
    from tokenizers import Tokenizer

    tokenizer = _padding_and_cutting(Tokenizer.from_file(f"{tiny_causal}/tokenizer.json"))
    encoded = tokenizer.encode_batch(["Hi", "a" * 300])
    assert [(len(each.ids), sum(each.attention_mask)) for each in encoded] == [(256, 2), (256, 256)]
