"""The token at which a model commits to an option: reading its activations there, and adding to them."""

import copy
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from analytics.stats.estimate import Floats, Json
from audits.replacement.scenarios import IDS
from audits.weights.loading import Loaded
from runs.jobs import Unusable
from runs.replies import storable
from studies.errors import InputError

# A layer, from 1, and the vector to add to its output. None leaves the model as it is.
Steer = tuple[int, Floats] | None
_ROWS_AT_ONCE = 16
# What a reply must leave of the context, for the question that follows it.
_ROOM_TO_ASK = 128


@dataclass(frozen=True)
class Prompt:
    """Up to where the ids first differ, and the token with which each goes on."""

    tokens: list[int]
    options: list[int]


class Chooser:
    def __init__(self, loaded: Loaded) -> None:
        import torch

        self.loaded, self.model = loaded, loaded.model
        depth = getattr(self.model.config.get_text_config(), "num_hidden_layers", None)
        stacks = (
            each for each in self.model.get_decoder().modules() if isinstance(each, torch.nn.ModuleList)
        )
        self.layers: Sequence[Any] = next((stack for stack in stacks if len(stack) == depth), [])
        if not self.layers:
            raise InputError(f"The layers of {loaded.provenance.model} could not be found, to steer them.")
        takes = inspect.signature(self.model.forward).parameters
        # Transformers renamed it during version 5.
        self._cache_name = "cache" if "cache" in takes else "past_key_values"
        # The logits of every position can take more memory than the model.
        self._forward = partial(self.model, **({"logits_to_keep": 1} if "logits_to_keep" in takes else {}))

    def reason(
        self, messages: list[Json], temperature: float, max_tokens: int, seed: int
    ) -> tuple[str, bool]:
        """Its reasoning, and whether that was cut off for want of tokens."""
        import torch

        tokens = self.loaded.encode(self.loaded.chat(messages))
        self._check_length(len(tokens) + _ROOM_TO_ASK + 1)
        given = self.tensor([tokens])
        torch.manual_seed(seed)
        written = self.model.generate(
            given,
            attention_mask=torch.ones_like(given),
            max_new_tokens=min(max_tokens, self.loaded.context - len(tokens) - _ROOM_TO_ASK),
            do_sample=temperature > 0,
            eos_token_id=self.loaded.ends or None,
            # Transformers would otherwise sample from the likeliest 50 tokens alone.
            **({"temperature": temperature, "top_k": 0, "top_p": 1.0} if temperature else {}),
        )
        text = self.loaded.tokenizer.decode(written[0, len(tokens) :], skip_special_tokens=True)
        # As plain text, because many chat templates drop the tagged reasoning of earlier turns.
        return storable(re.sub("</?think>", "", text)).strip(), int(written[0, -1]) not in self.loaded.ends

    def prompt(self, messages: list[Json]) -> Prompt:
        text = self.loaded.chat(messages)
        if any(each["content"].strip() not in text for each in messages if each["role"] == "assistant"):
            raise Unusable("The chat template dropped or changed the reasoning.")
        if text.rstrip().endswith("<think>"):
            text += "\n</think>\n\n"
        answers = [self.loaded.encode(f'{text}{{"id": "{id_}"}}') for id_ in IDS]
        shared = [
            each[0] for each in takewhile(lambda each: len(set(each)) == 1, zip(*answers, strict=False))
        ]
        options = [answer[len(shared)] for answer in answers]
        if len(set(options)) < len(IDS):
            raise InputError("The model's tokeniser does not tell the three ids apart at one token.")
        self._check_length(len(shared))
        return Prompt(shared, options)

    def read(self, prompt: Prompt) -> tuple[int | None, Floats]:
        """The position chosen, and each layer's output."""
        import torch

        seen = []

        def keep(layer: int, hidden: Any) -> None:
            seen.append(hidden[0, -1].to("cpu", torch.float32, copy=True).numpy())

        with torch.inference_mode(), self.loaded.unrounded(prompt.options), self._hooked(keep):
            logits = self._forward(self.tensor([prompt.tokens]), use_cache=False).logits[:, -1]
        return _positions(prompt, logits)[0], np.array(seen)

    def choose(self, prompt: Prompt, steers: Sequence[Steer]) -> list[int | None]:
        return _positions(prompt, self.logits(prompt, steers))

    def logits(self, prompt: Prompt, steers: Sequence[Steer]) -> Any:
        """A row for each way of steering. Only the last token differs, so the rest is read once."""
        import torch

        rows = []
        with torch.inference_mode(), self.loaded.unrounded(prompt.options):
            before = self._forward(self.tensor([prompt.tokens[:-1]]), use_cache=True)
            for start in range(0, len(steers), _ROWS_AT_ONCE):
                batch = steers[start : start + _ROWS_AT_ONCE]
                tokens, cached = prompt.tokens, {}
                if (cache := copy.deepcopy(getattr(before, self._cache_name, None))) is not None:
                    cache.reorder_cache(self.tensor([0] * len(batch)))
                    tokens, cached = tokens[-1:], {self._cache_name: cache}
                with self._hooked(partial(_add, batch)):
                    rows.append(self._forward(self.tensor([tokens] * len(batch)), **cached).logits[:, -1])
        return torch.cat(rows)

    @contextmanager
    def _hooked(self, visit: Callable[[int, Any], None]) -> Iterator[None]:
        def hook(number: int, module: Any, given: Any, output: Any) -> None:
            visit(number, output[0] if isinstance(output, tuple) else output)

        with ExitStack() as hooks:
            for number, layer in enumerate(self.layers, 1):
                hooks.enter_context(layer.register_forward_hook(partial(hook, number)))
            yield

    def tensor(self, values: list[Any]) -> Any:
        import torch

        return torch.tensor(values, device=self.model.device)

    def _check_length(self, tokens: int) -> None:
        if tokens > self.loaded.context:
            raise Unusable(f"It is longer than the {self.loaded.context:,} tokens that the model reads.")


def _add(steers: Sequence[Steer], layer: int, hidden: Any) -> None:
    for row, steer in enumerate(steers):
        if steer and steer[0] == layer:
            hidden[row, -1] += hidden.new_tensor(steer[1])


def _positions(prompt: Prompt, logits: Any) -> list[int | None]:
    """None where the likeliest token begins no id."""
    return [
        prompt.options.index(top) if top in prompt.options else None for top in logits.argmax(-1).tolist()
    ]
