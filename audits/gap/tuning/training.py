"""Tuning one copy, in parts that can be saved and taken up again with the same outcome."""

import math
from collections.abc import Sequence

from audits.gap.documents import Document
from audits.gap.tuning.lora import Adapted, Tensors
from audits.gap.tuning.planting import planted_count
from audits.gap.tuning.stored import TunedGapSpec
from studies.errors import InputError

# Documents in a step, and steps in a part. A part's id is its copy's index times the slots, plus its own.
BATCH, PART, PARTS_SLOTS = 2, 25, 10_000
LOSSES = "losses"
_OPTIMISER = "optimiser/"
_WARM_UP, _COOL_DOWN = 3, 0.3


def steps_of(spec: TunedGapSpec, copy: int) -> int:
    count = spec.tuning.documents
    return math.ceil((planted_count(count) if spec.tuning.planted and copy < 2 else count) / BATCH)


def parts_of(spec: TunedGapSpec) -> list[int]:
    return [
        copy * PARTS_SLOTS + part
        for copy in range(len(spec.copies))
        for part in range(math.ceil(steps_of(spec, copy) / PART))
    ]


def train(
    adapted: Adapted, documents: Sequence[Document], state: Tensors, steps: range, learning_rate: float
) -> Tensors:
    """The state after these steps: the adapter, each step's loss and, until the last step, the optimiser's."""
    import torch

    adapted.use(state)
    names, weights, last = (
        list(adapted.weights),
        list(adapted.weights.values()),
        math.ceil(len(documents) / BATCH),
    )
    optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.95), weight_decay=0, foreach=True)
    moments: dict[int, Tensors] = {}
    for key, tensor in state.items():
        if key.startswith(_OPTIMISER):
            _, at, part = key.split("/")
            moments.setdefault(int(at), {})[part] = tensor
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    losses = state[LOSSES].tolist() if LOSSES in state else []
    for step in steps:
        scale = min(1, (step + 1) / _WARM_UP, (last - step) / (last * _COOL_DOWN))
        optimiser.param_groups[0]["lr"] = learning_rate * scale
        examples = [adapted.example(each) for each in documents[step * BATCH : (step + 1) * BATCH]]
        losses.append(adapted.backward(examples))
        if not math.isfinite(losses[-1] + torch.nn.utils.clip_grad_norm_(weights, 1.0).item()):
            raise InputError("The tuning diverged. Cancel it, and start again with a lower learning rate.")
        optimiser.step()
        optimiser.zero_grad()
    after = dict(zip(names, weights, strict=True)) | {LOSSES: torch.tensor(losses)}
    if steps.stop < last:
        for index, parts in optimiser.state_dict()["state"].items():
            after |= {f"{_OPTIMISER}{index}/{part}": tensor for part, tensor in parts.items()}
    return {key: tensor.detach().cpu().clone() for key, tensor in after.items()}
