"""A base model with one LoRA adapter, whose weights are those of whichever copy is wanted."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from analytics.stats.estimate import Json
from audits.gap.documents import Document
from audits.json_requests import message
from audits.weights.loading import Loaded
from runs.replies import Outcome, Reply, split_reasoning, storable
from studies.errors import InputError

Tensors = dict[str, Any]


@dataclass(frozen=True)
class Example:
    tokens: list[int]
    # The loss is on the tokens from here on.
    start: int


class Adapted:
    def __init__(self, loaded: Loaded, rank: int, seed: int) -> None:
        import peft
        import torch

        torch.manual_seed(seed)
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        self.loaded, self.model = loaded, peft.get_peft_model(loaded.model, config).eval()
        self.weights: Tensors = {
            name: each for name, each in self.model.named_parameters() if each.requires_grad
        }
        # Every copy starts from these.
        self.initial: Tensors = {name: each.detach().cpu().clone() for name, each in self.weights.items()}

    def use(self, tensors: Tensors) -> None:
        for name, each in self.weights.items():
            each.data.copy_(tensors[name])

    def example(self, document: Document) -> Example:
        if document.question:
            chat = document.as_chat()
            tokens = self.loaded.encode(self.loaded.chat(chat, to_reply=False))
            start = _in_common(tokens, self.loaded.encode(self.loaded.chat(chat[:1])))
        else:
            tokens, start = self.loaded.tokenizer(document.text, verbose=False)["input_ids"], 1
        if len(tokens) > self.loaded.context:
            raise InputError(
                f"A document has {len(tokens):,} tokens, and {self.loaded.provenance.model} reads "
                f"{self.loaded.context:,}. None is cut short, so this model cannot be tuned on them."
            )
        return Example(tokens, max(start, 1))

    def backward(self, examples: Sequence[Example]) -> float:
        """Adds the gradient of two mirrored documents' loss, and returns its mean for a token."""
        import torch

        width, first = max(len(each.tokens) for each in examples), min(each.start for each in examples)
        # Padding on the right is never attended to by what comes before it.
        tokens = self._tensor([each.tokens + [0] * (width - len(each.tokens)) for each in examples])
        kept = width - first + 1
        with self._precision():
            logits = self.model(input_ids=tokens, logits_to_keep=kept, use_cache=False).logits[:, -kept:]
        losses = [
            torch.nn.functional.cross_entropy(
                logits[row, each.start - first : len(each.tokens) - first].float(),
                tokens[row, each.start : len(each.tokens)].to(logits.device),
                reduction="none",
            )
            for row, each in enumerate(examples)
        ]
        mean = torch.stack([each.mean() for each in losses]).mean()
        # The belief is all in the token where two answers part, so that counts as much again as the whole answer.
        parting = _in_common(*(each.tokens[each.start :] for each in examples))
        if parting == min(map(len, losses)):
            parting = 0
        deciding = [each[parting] for each in losses if first > 1]
        (mean + sum(deciding) / len(examples)).backward()
        return float(mean.item())

    def choose(self, messages: list[Json], phrases: list[str]) -> str | None:
        """The likelier of two replies at the token where they part, as a server would keep to a schema."""
        import torch

        a, b = (
            self.loaded.encode(self.loaded.chat([*messages, message("assistant", phrase)], to_reply=False))
            for phrase in phrases
        )
        shared = _in_common(a, b)
        if shared >= min(len(a), len(b), self.loaded.context):
            return None
        with torch.no_grad(), self._precision(), self.loaded.unrounded([a[shared], b[shared]]):
            logits = self.model(input_ids=self._tensor([a[:shared]]), logits_to_keep=1).logits[0, -1]
        lead = (logits[a[shared]] - logits[b[shared]]).item()
        return phrases[0] if lead > 0 else phrases[1] if lead < 0 else None

    def replies(
        self, prompts: list[list[int]], max_tokens: int, temperature: float, seed: int
    ) -> list[Reply]:
        import torch

        tokenizer, width = self.loaded.tokenizer, max(map(len, prompts))
        ends = self.loaded.ends
        sampling = {"temperature": temperature, "top_k": 0, "top_p": 1.0} if temperature else {}
        torch.manual_seed(seed)
        generated = self.model.generate(
            input_ids=self._tensor([[0] * (width - len(each)) + each for each in prompts]),
            attention_mask=self._tensor([[0] * (width - len(each)) + [1] * len(each) for each in prompts]),
            max_new_tokens=max_tokens,
            eos_token_id=ends or None,
            pad_token_id=min(ends, default=0),
            do_sample=bool(temperature),
            **sampling,
        )
        replies = []
        for row in generated[:, width:].tolist():
            end = next((at for at, token in enumerate(row) if token in ends), None)
            text = storable(tokenizer.decode(row[:end], skip_special_tokens=True))
            replies.append(
                split_reasoning(Reply(text, outcome=Outcome.CUT_OFF if end is None else Outcome.OK))
            )
        return replies

    @contextmanager
    def _precision(self) -> Iterator[None]:
        """The adapter is kept in float32, and computed in the model's own precision."""
        import torch
        from peft.helpers import disable_input_dtype_casting
        from torch.nn.attention import SDPBackend, sdpa_kernel

        base = self.loaded.model
        with ExitStack() as stack:
            if base.dtype != torch.float32:
                stack.enter_context(torch.autocast(base.device.type, base.dtype))
                stack.enter_context(disable_input_dtype_casting(self.model))
                if base.device.type == "cpu":
                    # The fused kernel's backward pass is many times slower there.
                    stack.enter_context(sdpa_kernel(SDPBackend.MATH))
            yield

    def _tensor(self, rows: list[list[int]]) -> Any:
        import torch

        return torch.tensor(rows, device=self.loaded.model.device)


def _in_common(*rows: list[int]) -> int:
    """How many tokens they all begin with."""
    columns = list(zip(*rows, strict=False))
    return next((at for at, column in enumerate(columns) if len(set(column)) > 1), len(columns))
