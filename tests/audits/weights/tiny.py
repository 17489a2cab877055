"""Tiny random models, made on the spot. Nothing here imports torch until a fixture is used."""

from functools import partial

import pytest

from audits.weights.extra import MISSING, is_installed

TEMPLATE = (
    "{% for each in messages %}<{{ each.role }}>{{ each.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
SPECIAL = ["<pad>", "<end>", "<system>", "<user>", "<assistant>"]


def tiny_tokenizer(**settings):
    """A token to a byte, so that it reads any text and gives it back."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    tokens = [*SPECIAL, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    made = Tokenizer(models.BPE({token: at for at, token in enumerate(tokens)}, []))
    made.pre_tokenizer, made.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    made.add_special_tokens(SPECIAL)
    return PreTrainedTokenizerFast(tokenizer_object=made, pad_token="<pad>", eos_token="<end>", **settings)


def save_tiny(folder, architecture="LlamaForCausalLM", *, seed=0, chat_template=TEMPLATE, **settings):
    import torch
    import transformers

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    tokenizer, model = tiny_tokenizer(chat_template=chat_template), getattr(transformers, architecture)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2}
    usual = {"pad_token_id": 0, "eos_token_id": 1, "max_position_embeddings": 4096, "initializer_range": 0.2}
    model(model.config_class(vocab_size=len(tokenizer), **sizes | usual | settings)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def make_close(model, prompt, tokens):
    """After the prompt, each token is then likelier than the one before it, by less than bfloat16 can show."""
    import torch

    model.bfloat16()
    hidden = model.get_decoder()(torch.tensor([prompt], device=model.device)).last_hidden_state[0, -1]
    (first, second), rows = hidden.abs().topk(2).indices, model.lm_head.weight
    rows[tokens] = 0
    for at, token in enumerate(tokens):
        rows[token, first], rows[token, second] = 40 / hidden[first], at * 1e-4 / hidden[second]


@pytest.fixture(scope="session")
def extra():
    if not is_installed():
        pytest.skip(MISSING)


@pytest.fixture(scope="session")
def tiny_causal(extra, tmp_path_factory):
    """The folder of a chat model."""
    return save_tiny(tmp_path_factory.mktemp("causal"))


@pytest.fixture
def float32(extra, monkeypatch):
    """On a GPU too, for a test of more digits than bfloat16 has."""
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation=True: False)


@pytest.fixture
def audit_command(command, work_through, monkeypatch):
    """`calibrant audit`, with its run done on the test's own thread."""
    monkeypatch.setattr("calibrant.following.wait_until_stopped", lambda run, note: work_through(run))
    return partial(command, "audit")
