"""Loads a model from safetensors, with none of its own code, onto a GPU if there is one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal

from audits.weights.extra import PACKAGES, require_extra
from audits.weights.sources import fetch
from audits.weights.stored import Provenance
from runs.local.memory import is_out_of_memory
from studies.errors import InputError

Head = Literal["causal", "scalar"]
_HEADS = {
    "causal": ("AutoModelForCausalLM", "a causal language model"),
    "scalar": ("AutoModelForSequenceClassification", "a sequence-classification model"),
}
# What a tokeniser says when it knows of no limit is far above this.
_NO_LIMIT = 10**9


@dataclass(frozen=True)
class Loaded:
    model: Any
    tokenizer: Any
    provenance: Provenance

    @property
    def context(self) -> int:
        """The most tokens that it can read."""
        positions = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        return min(self.tokenizer.model_max_length, positions or _NO_LIMIT, _NO_LIMIT)

    @property
    def ends(self) -> list[int]:
        """The tokens that end a reply. A model's settings often leave out its chat template's."""
        known = self.model.generation_config.eos_token_id
        return sorted(
            {*(known if isinstance(known, list) else [known]), self.tokenizer.eos_token_id} - {None}
        )

    def encode(self, text: str) -> list[int]:
        """For text from the chat template, which has its special tokens already."""
        return self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]

    def chat(self, messages: list[dict[str, str]], *, to_reply: bool = True) -> str:
        from jinja2 import TemplateError

        if not self.tokenizer.chat_template:
            raise InputError(f"{self.provenance.model} has no chat template. Use a model tuned for chat.")
        try:
            return self.tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=to_reply
            )
        except TemplateError as error:
            raise InputError(f"The chat template of {self.provenance.model} failed: {error}") from None

    @contextmanager
    def unrounded(self, tokens: list[int]) -> Iterator[None]:
        """For choosing among these tokens. Bfloat16 rounds a logit of 35 to a quarter, so they would often tie."""
        import torch

        def exactly(head: Any, given: Any, logits: Any) -> Any:
            # In float64, which autocast leaves alone.
            exact = given[0].to(head.weight.device, torch.float64) @ head.weight[tokens].double().T
            if head.bias is not None:
                exact += head.bias[tokens]
            logits = logits.float()
            logits[..., tokens] = exact.to(logits)
            return logits

        head = self.model.get_output_embeddings()
        if isinstance(head, torch.nn.Linear) and head.weight.dtype == torch.bfloat16:
            with head.register_forward_hook(exactly):
                yield
        else:
            yield


def load_model(name: str, head: Head = "causal", revision: str = "", *, half_on_cpu: bool = False) -> Loaded:
    """`name` is from `choose_model`. With a `revision` from an earlier load, the weights must be those."""
    require_extra()
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    folder, found = fetch(name, revision)
    if revision and found != revision:
        raise InputError(
            f"The files in {name} have changed since this run began. Put them back, or cancel it."
        )
    import torch
    import transformers

    class_name, described = _HEADS[head]
    has_gpu = torch.cuda.is_available()
    if has_gpu:
        half = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Without these instructions, bfloat16 is several times slower.
        half = half_on_cpu and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
        model, report = getattr(transformers, class_name).from_pretrained(
            folder,
            use_safetensors=True,
            dtype=torch.bfloat16 if half else torch.float32,
            device_map="auto" if has_gpu else None,
            output_loading_info=True,
            **safely,
        )
    except Exception as error:
        if is_out_of_memory(error):
            if has_gpu:
                raise _too_large_for_gpu(name) from None
            raise
        if "trust_remote_code" in str(error):
            raise InputError(f"{name} needs code of its own, and no remote code is run.") from None
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"{name} could not be loaded as {described}: {cause}") from None
    if missing := sorted(report["missing_keys"]):
        # Transformers would make them up at random, and the figures would look like any others.
        raise InputError(f"{name} is not {described}: it has no weights for {missing[0]}.")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name} has no tokeniser's files. Save its tokeniser beside it.")
    if has_gpu and any(each.device.type != "cuda" for each in model.parameters()):
        # The rest has been left on the CPU or the disk, where it cannot be tuned and is very slow to read.
        raise _too_large_for_gpu(name)
    provenance = Provenance(
        model=name,
        revision=found,
        device=torch.cuda.get_device_name(model.device) if has_gpu else "cpu",
        dtype=str(model.dtype).removeprefix("torch."),
        versions={package: version(package) for package in PACKAGES},
    )
    return Loaded(model.eval().requires_grad_(False), tokenizer, provenance)


def _too_large_for_gpu(name: str) -> InputError:
    return InputError(
        f"{name} does not fit in the GPU memory that is free. Free some and resume, or start the worker "
        "with CUDA_VISIBLE_DEVICES empty to use the CPU."
    )
